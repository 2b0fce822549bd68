package arms

import (
	"context"
	"time"

	"wirecost/workloads"
)

// Client speaks one protocol to one server. Many goroutines call it at once,
// each with its own Op. It never retries and never judges the result's text.
// A job that failed, was cancelled or waits for input is an error.
type Client interface {
	// Info tells what the setup found out.
	Info() Info
	// Call hands over the job and waits for its result.
	Call(op *Op) (Update, error)
	// Start hands over the job and returns at once. With a hook, the server is
	// to post each change there.
	Start(op *Op, hook *Webhook) (Update, error)
	// Status asks once about a job that Start named.
	Status(op *Op, jobID string) (Update, error)
	// Stream hands over the job and passes each event to emit as it arrives,
	// one at a time, until the stream ends.
	Stream(op *Op, emit func(Update)) error
	// Callback reads what the server posted to a Webhook.
	Callback(body []byte) (Update, error)
	// Close ends the session, if there is one. The harness closes the Link.
	Close() error
}

// Info is what a client knows of its server after the setup.
type Info struct {
	// Revision is the protocol version in use, as negotiated.
	Revision string
	// HTTP2 says that operations use HTTP/2 even if the arm did not ask for it, as gRPC does.
	HTTP2 bool
	// Lacks gives the reason for each mode that this server does not offer.
	Lacks map[Mode]string
	// Warnings are sentences for the user, each with its remedy.
	Warnings []string
}

// Op is one operation, however many requests it takes. It belongs to one
// goroutine, and to the client only during a call.
type Op struct {
	// Context ends when the run is interrupted. It does not carry the Deadline,
	// which spares the timed path a timer.
	Context  context.Context
	Deadline time.Time
	Job      workloads.Job

	// Link.Do sets Sent as the first request leaves and Arrived as each message
	// comes in, so that encoding and decoding stay off the clock. Where they
	// stay zero the whole call is timed, which is right for an official client.
	Sent, Arrived time.Time
}

// State is a stage in a job's life.
type State string

// Every built-in server takes a job through the first three, in this order.
const (
	Submitted     State = "submitted"
	Working       State = "working"
	Completed     State = "completed"
	InputRequired State = "input_required"
	Canceled      State = "canceled"
	Failed        State = "failed"
)

// Update is what one message says about a job. Any field may be empty.
type Update struct {
	JobID string
	State State
	// Result is the result's text. With Append, it continues the text so far.
	Result string
	Append bool
}

// Webhook is where a server posts the changes of one job. The receiver takes
// the token in any header, alone or after "Bearer ".
type Webhook struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

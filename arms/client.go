package arms

import (
	"context"
	"encoding/json"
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

// Canceler is a Client that can tell its server to stop a job.
type Canceler interface {
	// Cancel is called for a job whose operation has timed out. It must not wait
	// for the server, and its traffic belongs on the Side link.
	Cancel(jobID string)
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
	// Notes are facts about the server that need no remedy.
	Notes []string
	// Hint is remembered through a run, and later setups of the arm get it as
	// Config.Hint. It spares them finding out the same thing again.
	Hint string
	// Tools holds what the setup listed.
	Tools []Tool
	// Instructions is what the server asks its client to tell the model.
	Instructions string
}

// RestartError is an error from Connect that a fresh server and a hint would
// avoid. The harness starts the server again, once, and passes Hint in Config.
type RestartError struct {
	Hint string
	Err  error
}

func (e *RestartError) Error() string { return e.Err.Error() }
func (e *RestartError) Unwrap() error { return e.Err }

// Op is one operation, however many requests it takes. It belongs to one
// goroutine, and to the client only during a call.
type Op struct {
	// Context ends when the run is interrupted. It does not carry the Deadline,
	// which spares the timed path a timer.
	Context  context.Context
	Deadline time.Time
	// HangsUp says that the client means to leave at the Deadline, and tells the server nothing if it can help it.
	HangsUp bool
	Job     workloads.Job
	// Call, if set, takes the place of the arm's own call. Only a StepClient may be given one.
	Call *Call
	// Conversation, if set, is shared by the calls of one pass over a script.
	Conversation *Conversation

	// Link.Do sets Sent as the first request leaves and Arrived as each message
	// comes in, so that encoding and decoding stay off the clock. Where they
	// stay zero the whole call is timed, which is right for an official client.
	Sent, Arrived time.Time
}

// SendBy is the deadline for sending a request. One that is hung up on must still leave whole.
func (op *Op) SendBy() time.Time {
	if op.HangsUp {
		return op.Deadline.Add(5 * time.Second)
	}
	return op.Deadline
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
	// Whole is all that the result says, as decoded text and without the echoed
	// input. It is filled only under Config.WholeResult, and the last one counts.
	Whole string
	// Shown is set if a model is given more than Result, or something else.
	Shown *Shown
	// PollInterval is the interval at which the server asks to be polled.
	PollInterval time.Duration
}

// Shown is a result as a model is given it. Some clients pass on its Text, and others its Structured form.
type Shown struct {
	Text       string          `json:"text,omitempty"`
	Structured json.RawMessage `json:"structured,omitempty"`
	// Media says that it holds a picture, a sound or another file, whose tokens depend on the model.
	Media bool `json:"media,omitempty"`
}

// Webhook is where a server posts the changes of one job. The receiver takes
// the token in any header, alone or after "Bearer ".
type Webhook struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

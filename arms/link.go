package arms

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// MaxReply is the largest reply, event or callback that is read.
const MaxReply = 128 << 20

// Link connects a client to its server and counts the traffic. It adds the arm's
// headers, credentials, TLS and delay, and is safe for use by many goroutines.
type Link interface {
	// URL is the arm's address, or nil for a server on pipes.
	URL() *url.URL

	// Do sends one request and passes each message of the reply to each: the
	// body if it is not empty, or the data of every event in a stream, or every
	// gRPC message. The calls come in order, though not always on the caller's
	// goroutine, and a message is valid only during its call. Do reads the
	// reply to its end, unless each fails; each may return ErrDone to stop
	// waiting for a stream that the server keeps open. Every error from the
	// link itself is a *Failure, and so is any status outside 2xx.
	//
	// The link keeps cookies and undoes gzip. During Connect it also follows
	// redirects within the origin and waits out Retry-After.
	Do(op *Op, request *Request, each func(message []byte) error) (Response, error)

	// Step runs part of the setup and reports its traffic under the step's name.
	Step(step Step, run func() error) error

	// HTTPClient is for an official client. Its traffic is counted in full.
	HTTPClient() *http.Client
	// DialHTTP2 is for an official gRPC client, which must add no TLS of its
	// own, send the returned headers, and report its messages to Count.
	DialHTTP2(target *url.URL) (dial func(context.Context) (net.Conn, error), headers []Header)
	// Pipes returns the standard output and input of a server on pipes. The
	// caller reports its messages to Count.
	Pipes() io.ReadWriteCloser
	// Count adds messages that the link saw only as bytes, such as those on pipes.
	Count(Traffic)
	// CountFor says that one message on pipes, which is reported to Count as well, belongs to an operation.
	CountFor(op *Op, traffic Traffic)

	// Side returns the link for traffic that belongs to no operation: a standing
	// stream, answers to a server's pings, cancellations and the renewal of a session.
	// It shares this link's headers, cookies, TLS and delay, and has connections of
	// its own. Give each request an Op of its own, so that no operation's clock moves.
	//
	// On pipes, write to this link's Pipes and report the message to the side
	// link's Count. That moves the message and its line feed out of this link's count.
	Side() Link
}

// IsMessageEvent tells the server-sent events that carry a protocol's messages
// from those of other types, such as a proxy's pings.
func IsMessageEvent(eventType string) bool {
	return eventType == "" || eventType == "message" || eventType == "error"
}

// Request is one HTTP request.
type Request struct {
	// Method defaults to POST and URL to Link.URL. The arm's own headers go
	// only to the arm's own host.
	Method  string
	URL     *url.URL
	Headers []Header
	Body    []byte
	// GRPC sends Body as one gRPC message over HTTP/2, with the headers that
	// gRPC requires, and turns a status other than OK into a Failure.
	GRPC bool
	// KeepHeader asks for Response.Header, which costs allocations.
	KeepHeader bool
	// Streams says that a gRPC method returns a stream, whose messages count as events.
	Streams bool

	// Standing marks a stream that outlives operations. The Op's deadline, which
	// may be zero, bounds only the reply's head. The stream then lasts until the
	// Op's context ends, and each message is passed on as it arrives.
	Standing bool
	// OnHead, if set, is called once the head of a 2xx reply is in.
	OnHead func(Response)
	// OtherEvent, if set, gets the events that IsMessageEvent rejects, in order with the messages.
	OtherEvent func(eventType string, data []byte) error
	// Urgent, if set, picks out the messages of a stream that the server waits
	// on. Others may wait 2 ms to be decoded. It runs on the clock, so it must not parse.
	Urgent func(message []byte) bool
	// SideEvent, if set, picks out the events of a stream that belong to no
	// operation. They count as side traffic, and so do events without data.
	SideEvent func(data []byte) bool
}

// Header is one line of a request's head.
type Header struct{ Name, Value string }

// Response is the head of a reply.
type Response struct {
	Status int
	// Header is set under Request.KeepHeader, and for any status outside 2xx.
	// Trailer is set for gRPC.
	Header, Trailer http.Header
	// URL is where the request went in the end. It must not be modified.
	URL *url.URL

	// Stream is set for an event stream. LastEventID and Retry are the last id
	// and reconnection time that it gave, even if it then broke off.
	Stream      bool
	LastEventID string
	Retry       time.Duration
}

// Step names a part of the setup.
type Step struct {
	Name string
	// Extra marks a step that is shown for comparison and that a first contact
	// does not need. It stays out of the setup's total.
	Extra bool
}

// Traffic counts messages and their bodies.
type Traffic struct {
	RoundTrips, Events          int64
	RequestBytes, ResponseBytes int64
	// Renewals counts lost sessions that were opened again.
	Renewals int64
	// StrayBytes counts lines on pipes that are no messages, with their line ends.
	StrayBytes int64
}

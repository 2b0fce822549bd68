package arms

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// ErrDone tells Link.Do that the last message of interest has arrived.
var ErrDone = errors.New("the reply is complete")

// Kind classifies a failure; reports count failures by it. An HTTP status
// outside 2xx has the kind "http_" and its number.
type Kind string

// Kinds that a client reports.
const (
	Malformed   Kind = "malformed"    // not what the protocol allows
	RPCError    Kind = "rpc_error"    // a JSON-RPC error or a gRPC status
	WrongID     Kind = "wrong_id"     // the reply to another request or job
	JobFailed   Kind = "job_failed"   // a tool error, or a task that ended without a result
	WrongResult Kind = "wrong_result" // a success with another text
	Truncated   Kind = "truncated"    // a reply or stream that ended early
	SessionLost Kind = "session_lost" // the server no longer knows the session
)

// Kinds that the harness reports.
const (
	Timeout      Kind = "timeout"
	Unreachable  Kind = "unreachable"   // no connection could be made
	Connection   Kind = "connection"    // a connection broke
	TLS          Kind = "tls"           // a certificate or handshake was refused
	TooLarge     Kind = "too_large"     // a reply or event past the limit
	BadToken     Kind = "bad_token"     // a callback without the right token
	DriverLimits Kind = "driver_limits" // the driver's machine ran out of ports or descriptors
)

// Failure is an error with a Kind.
type Failure struct {
	Kind Kind
	// Status is the HTTP status behind the failure, or its equivalent, or zero.
	Status  int
	Message string
	// Body is the message to blame, if there is one, up to 1 MiB. Reply is its start.
	Reply, Body string

	// These are the reply's telling headers. Challenge is WWW-Authenticate.
	// Location has no query and no user, since either may hold a secret.
	Location, Challenge, RetryAfter, Allow string
}

const (
	replyExcerpt = 2048
	maxBody      = 1 << 20
)

// Fail makes a Failure that keeps the start of reply, which may be nil. Pass a
// server's text whole: a secret that has been cut in two cannot be scrubbed.
func Fail(kind Kind, reply []byte, format string, args ...any) *Failure {
	body := string(reply[:min(len(reply), maxBody)])
	return &Failure{Kind: kind, Message: fmt.Sprintf(format, args...), Reply: excerpt(body), Body: body}
}

func excerpt(body string) string {
	return strings.ToValidUTF8(body[:min(len(body), replyExcerpt)], "?")
}

// FailStatus makes the Failure for an HTTP status outside 2xx.
func FailStatus(status int, body []byte) *Failure { return FailResponse(status, nil, body) }

// FailResponse is FailStatus with the reply's headers.
func FailResponse(status int, header http.Header, body []byte) *Failure {
	failure := Fail(Kind("http_"+strconv.Itoa(status)), body, "HTTP %d %s", status, http.StatusText(status))
	failure.Status, failure.RetryAfter = status, header.Get("Retry-After")
	failure.Challenge = strings.Join(header.Values("WWW-Authenticate"), ", ")
	failure.Allow = strings.Join(header.Values("Allow"), ", ")
	if to, err := url.Parse(header.Get("Location")); err == nil {
		failure.Location = (&url.URL{Scheme: to.Scheme, Host: to.Host, Path: to.Path}).String()
	}
	return failure
}

func (f *Failure) Error() string {
	text := f.Message
	for _, header := range []Header{
		{"Location", f.Location}, {"WWW-Authenticate", f.Challenge}, {"Retry-After", f.RetryAfter}, {"Allow", f.Allow},
	} {
		if header.Value != "" {
			text += " (" + header.Name + ": " + header.Value + ")"
		}
	}
	if f.Reply != "" {
		text += ": " + f.Reply
	}
	return text
}

// FailureIn returns the Failure in an error, or an empty one.
func FailureIn(err error) Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return *failure
	}
	return Failure{}
}

// ScrubError returns an error's text without the secrets that scrub removes.
// It scrubs a Failure's reply before cutting it, so that no half of a secret stays.
func ScrubError(err error, scrub func(string) string) string {
	text := err.Error()
	if failure, ok := errors.AsType[*Failure](err); ok && len(failure.Body) > replyExcerpt {
		const enough = 64 << 10
		text = strings.Replace(text, failure.Reply, excerpt(scrub(failure.Body[:min(len(failure.Body), enough)])), 1)
	}
	return scrub(text)
}

package arms

import (
	"errors"
	"fmt"
	"net/http"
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
	// Reply is the start of the message to blame, if there is one.
	Reply string
}

const replyExcerpt = 2048

// Fail makes a Failure that keeps the start of reply, which may be nil.
func Fail(kind Kind, reply []byte, format string, args ...any) *Failure {
	excerpt := strings.ToValidUTF8(string(reply[:min(len(reply), replyExcerpt)]), "?")
	return &Failure{Kind: kind, Message: fmt.Sprintf(format, args...), Reply: excerpt}
}

// FailStatus makes the Failure for an HTTP status outside 2xx.
func FailStatus(status int, body []byte) *Failure {
	failure := Fail(Kind("http_"+strconv.Itoa(status)), body, "HTTP %d %s", status, http.StatusText(status))
	if status/100 == 3 && status != http.StatusNotModified {
		failure.Message += " (redirects are not followed: give the final address)"
	}
	failure.Status = status
	return failure
}

func (f *Failure) Error() string {
	if f.Reply == "" {
		return f.Message
	}
	return f.Message + ": " + f.Reply
}

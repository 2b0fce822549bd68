package probe

import (
	"errors"
	"fmt"
	"net/http"

	"wirecost/arms"
)

// Refusal is an error that the server sent on purpose, as opposed to a timeout or an unreadable reply.
type Refusal struct {
	// Code is the error in its binding's own terms, such as "-32001", "HTTP 404" or "gRPC NotFound".
	Code string
	// Reason is the name in the error's google.rpc.ErrorInfo, if it has one.
	Reason string
	// Status is the HTTP status, or its equivalent in gRPC.
	Status int
}

func (r *Refusal) Error() string {
	if r.Reason == "" {
		return r.Code
	}
	return r.Code + " " + r.Reason
}

// Refused returns the Refusal in an error, or nil.
func Refused(err error) *Refusal {
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}

// Denied reports whether an error refuses the caller's credentials.
func Denied(err error) bool {
	refusal := Refused(err)
	return refusal != nil && (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden)
}

// NoCredential is the outcome of a probe whose request the server does not authorize.
var NoCredential = Untested.Because("it needs a valid credential").Advise("Supply one with the arm's token or headers.")

// StepFailed is the outcome of a step that should have worked.
func StepFailed(step string, err error) Outcome {
	switch {
	case Denied(err):
		return NoCredential
	case Refused(err) != nil && Refused(err).Status == http.StatusTooManyRequests:
		return Untested.Because("%s meets a rate limit",
			step).Advise("Lift the limit, or pick a few checks with --only.")
	case Is(err, arms.TooLarge):
		return Untested.Because("%s gives %v", step, err).Advise("Supply a request with a smaller result.")
	case Is(err, arms.Timeout):
		return Fails.Because("%s gets no complete reply in time", step).
			Advise("If the server is only slow, raise --timeout.")
	}
	return Fails.Because("%s gives %v", step, err)
}

// HTTPRefusal turns a status outside 2xx into a Refusal, and returns its body.
func HTTPRefusal(err error) (*Refusal, []byte) {
	failure := arms.FailureIn(err)
	if failure.Status == 0 {
		return nil, nil
	}
	return &Refusal{Code: fmt.Sprintf("HTTP %d", failure.Status), Status: failure.Status}, []byte(failure.Body)
}

// Unreadable is the error for a reply that the protocol does not allow.
func Unreadable(format string, args ...any) error {
	return arms.Fail(arms.Malformed, nil, "an unreadable reply ("+format+")", args...)
}

// Is reports whether an error is a failure of that kind.
func Is(err error, kind arms.Kind) bool { return arms.FailureIn(err).Kind == kind }

package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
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
	failure, ok := errors.AsType[*arms.Failure](err)
	if !ok || failure.Status == 0 {
		return nil, nil
	}
	return &Refusal{Code: fmt.Sprintf("HTTP %d", failure.Status), Status: failure.Status}, []byte(failure.Body)
}

// firstID gives all ids one width, so that byte counts do not depend on what came before.
const firstID = 1000

// NextID returns the id for a JSON-RPC request.
func (s *Subject) NextID() int64 {
	s.lastID++
	return firstID + s.lastID
}

// CallRPC sends one JSON-RPC request and returns its results: one, or a stream's.
func (s *Subject) CallRPC(request Request, method string, params []byte) ([]json.RawMessage, arms.Response, error) {
	id := s.NextID()
	request.Body = jsonrpc.Request(id, method, params)
	request.Headers = append(request.Headers, arms.Header{Name: "Content-Type", Value: "application/json"})
	return s.DoRPC(request, id)
}

// DoRPC is CallRPC for a request that is written already.
func (s *Subject) DoRPC(request Request, id int64) (results []json.RawMessage, _ arms.Response, _ error) {
	reply, err := s.Do(request)
	if refusal, body := HTTPRefusal(err); refusal != nil {
		if message, _ := jsonrpc.Decode[json.RawMessage](body, id); message.Version != "" && message.Error != nil {
			refusal.Code = fmt.Sprint(message.Error.Code)
		}
		return nil, reply.Response, refusal
	}
	for _, data := range reply.Messages {
		switch message, err := jsonrpc.Decode[json.RawMessage](data, id); {
		case Is(err, arms.RPCError):
			return results, reply.Response, &Refusal{Code: fmt.Sprint(message.Error.Code), Status: reply.Status}
		case err != nil:
			return results, reply.Response, Unreadable("not the JSON-RPC reply to this request")
		case message.Method == "":
			results = append(results, *message.Result)
		}
	}
	if err == nil && results == nil {
		err = Unreadable("it is empty")
	}
	return results, reply.Response, err
}

package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// ErrNoStream is the error for a plain reply where a stream is due.
var ErrNoStream = errors.New("a plain reply in place of an event stream")

// do returns each message of the reply as JSON, whatever the binding, and also those that came before an error.
func (i Interface) do(r *message.Request) (replies []json.RawMessage, err error) {
	headers := append(message.Headers(i.Version, i.extensions), i.caller.header)
	if i.Version == message.V10 {
		headers[0].Value = i.announced
	}
	headers = slices.DeleteFunc(headers, func(header arms.Header) bool { return header.Value == "" })
	id := i.subject.NextID()
	endpoint := message.NewEndpoint(i.Interface, message.WithQuery(i.address, i.caller.query), headers)
	encoded, err := endpoint.Encode(r, id)
	if err != nil {
		return nil, err
	}
	request := live.Request{Request: *encoded}
	request.WithCredentials, request.WithoutCert = i.Trusted && i.caller.Name == "", i.elsewhere ||
		i.caller.NoCertificate
	var head arms.Response
	switch i.Binding {
	case message.JSONRPC:
		replies, head, err = i.subject.DoRPC(request, id)
	case message.REST:
		replies, head, err = i.doPlain(request)
	default:
		request.Shown, _ = i.Params(r) // Encode has taken the same request
		request.Decode = func(data []byte) ([]byte, error) { return i.ProtoJSON(r.Method, data) }
		replies, _, err = i.doPlain(request)
		return replies, err
	}
	if err == nil && r.Method == message.StreamMessage && !head.Stream {
		return nil, ErrNoStream
	}
	return replies, err
}

// doPlain sends a request of REST or gRPC, whose replies have no envelope.
func (i Interface) doPlain(request live.Request) (replies []json.RawMessage, _ arms.Response, _ error) {
	httpRefusal := func(status int, reason string) error {
		return &probe.Refusal{Code: fmt.Sprintf("HTTP %d", status), Reason: reason, Status: status}
	}
	reply, err := i.subject.Do(request)
	for _, data := range reply.Messages {
		// A stream whose head has gone out can fail only in an event.
		if status, reason := message.RESTError(data); status != 0 && reply.Stream {
			return replies, reply.Response, httpRefusal(status, reason)
		}
		replies = append(replies, data)
	}
	var code codes.Code
	if failure, ok := errors.AsType[*arms.Failure](err); ok && failure.Kind == arms.RPCError {
		if _, scanErr := fmt.Sscanf(failure.Message, "gRPC status %d", &code); scanErr == nil {
			reason := cmp.Or(message.GRPCReason(reply.Trailer), message.GRPCReason(reply.Header))
			err = &probe.Refusal{Code: "gRPC " + code.String(), Reason: reason, Status: failure.Status}
		}
	} else if refusal, body := probe.HTTPRefusal(err); refusal != nil {
		_, reason := message.RESTError(body)
		err = httpRefusal(refusal.Status, reason)
	} else if err == nil && replies == nil {
		err = probe.Unreadable("it is empty")
	}
	return replies, reply.Response, err
}

package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/probe"
)

// do returns each message of the reply as JSON, whatever the binding, and also those that came before an error.
func (i Interface) do(r *message.Request) ([]json.RawMessage, error) {
	headers := []arms.Header{{Name: message.VersionHeader, Value: i.announced}, i.caller.header}
	headers = slices.DeleteFunc(headers, func(header arms.Header) bool { return header.Value == "" })
	id := i.subject.NextID()
	endpoint := message.NewEndpoint(i.Interface, message.WithQuery(i.address, i.caller.query), headers)
	encoded, err := endpoint.Encode(r, id)
	if err != nil {
		return nil, err
	}
	request := probe.Request{Request: *encoded}
	request.Signed, request.Stranger = i.Trusted && i.caller.Name == "", i.elsewhere || i.caller.NoCertificate
	switch i.Binding {
	case message.JSONRPC:
		results, _, err := i.subject.DoRPC(request, id)
		return results, err
	case message.GRPC:
		request.Shown, _ = i.Params(r) // Encode has taken the same request
		request.Decode = func(data []byte) ([]byte, error) { return i.ProtoJSON(r.Method, data) }
	}

	reply, err := i.subject.Do(request)
	var code codes.Code
	if failure, ok := errors.AsType[*arms.Failure](err); ok && failure.Kind == arms.RPCError {
		if _, scanErr := fmt.Sscanf(failure.Message, "gRPC status %d", &code); scanErr == nil {
			reason := message.GRPCReason(reply.Header)
			return nil, &probe.Refusal{Code: "gRPC " + code.String(), Reason: reason, Status: failure.Status}
		}
	}
	if refusal, body := probe.HTTPRefusal(err); refusal != nil {
		refusal.Reason = message.RESTReason(body)
		return nil, refusal
	}
	var all []json.RawMessage
	for _, data := range reply.Messages {
		all = append(all, data)
	}
	if err == nil && all == nil {
		err = probe.Unreadable("it is empty")
	}
	return all, err
}

// Expect judges the reply to a step that must be refused with a standard error.
func (i Interface) Expect(step string, err error, want message.Error) probe.Outcome {
	got := probe.Refused(err)
	codeIsEnough := i.Binding == message.JSONRPC || i.Version == message.V03
	switch {
	case err == nil:
		return probe.Fails.Because("%s succeeds", step)
	case got == nil || probe.Denied(err):
		return probe.Broke(step, err)
	case got.Code == i.Code(want) && (codeIsEnough || got.Reason == want.Reason):
		return probe.Holds.Because("%s gives %s", step, got.Code)
	case got.Code == i.Code(want) && got.Reason == "":
		return probe.Fails.Because("%s gives %s without the ErrorInfo %s", step, got.Code, want.Reason)
	case i.Version == message.V03 && i.Binding != message.JSONRPC:
		const differs = "%s gives %s, where 1.0 has %s (0.3 fixes no code for this binding)"
		return probe.Conditional.Because(differs, step, got.Code, i.Code(want)).
			Advise("Let clients that must tell errors apart use 1.0 or JSON-RPC.")
	case i.Binding == message.JSONRPC:
		return probe.Fails.Because("%s gives %v, not %s", step, got, i.Code(want))
	}
	return probe.Fails.Because("%s gives %v, not %s %s", step, got, i.Code(want), want.Reason)
}

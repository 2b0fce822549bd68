package agent

import "wirecost/internal/check/probe"

// Error is one of the errors of section 5.4, with its code in each binding.
type Error struct {
	reason string
	codes  map[string]string
}

func standard(reason, jsonrpc, rest, grpc string) Error {
	return Error{reason, map[string]string{JSONRPC: jsonrpc, REST: "HTTP " + rest, GRPC: "gRPC " + grpc}}
}

// The errors that the probes provoke.
var (
	TaskNotFound         = standard("TASK_NOT_FOUND", "-32001", "404", "NotFound")
	TaskNotCancelable    = standard("TASK_NOT_CANCELABLE", "-32002", "400", "FailedPrecondition")
	UnsupportedOperation = standard("UNSUPPORTED_OPERATION", "-32004", "400", "FailedPrecondition")
	VersionNotSupported  = standard("VERSION_NOT_SUPPORTED", "-32009", "400", "FailedPrecondition")
	InvalidParams        = standard("INVALID_PARAMS", "-32602", "400", "InvalidArgument")
	MethodNotFound       = standard("METHOD_NOT_FOUND", "-32601", "404", "Unimplemented")
	ContentNotSupported  = standard("CONTENT_TYPE_NOT_SUPPORTED", "-32005", "400", "InvalidArgument")
)

// Code returns an error's code in this binding.
func (i Interface) Code(e Error) string { return e.codes[i.Binding] }

// Expect judges the reply to a step that must be refused with a standard error.
func (i Interface) Expect(step string, err error, want Error) probe.Outcome {
	got := probe.Refused(err)
	switch {
	case err == nil:
		return probe.Fails.Because("%s succeeds", step)
	case got == nil || probe.Denied(err):
		return probe.Broke(step, err)
	case got.Code == i.Code(want) && (i.Binding == JSONRPC || i.Version == V03 || got.Reason == want.reason):
		return probe.Holds.Because("%s gives %s", step, got.Code)
	case got.Code == i.Code(want) && got.Reason == "":
		return probe.Fails.Because("%s gives %s without the ErrorInfo %s", step, got.Code, want.reason)
	case i.Version == V03 && i.Binding != JSONRPC:
		return probe.Conditional.Because("%s gives %s, where 1.0 has %s (0.3 fixes no code for this binding)", step, got.Code, i.Code(want)).
			Advise("Let clients that must tell errors apart use 1.0 or JSON-RPC.")
	case i.Binding == JSONRPC:
		return probe.Fails.Because("%s gives %v, not %s", step, got, i.Code(want))
	}
	return probe.Fails.Because("%s gives %v, not %s %s", step, got, i.Code(want), want.reason)
}

package agent

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/probe"
)

// Is reports whether an error has the code of one of the standard errors, and names no other reason.
func (i Interface) Is(err error, among ...message.Error) bool {
	got := probe.Refused(err)
	return got != nil && slices.ContainsFunc(among, func(want message.Error) bool {
		return slices.Contains(i.Codes(want), got.Code) && cmp.Or(got.Reason, want.Reason) == want.Reason
	})
}

// HasOwnCode reports whether an error has a JSON-RPC code that the server has made up. A2A has none for a refused
// credential, and leaves that to each server.
func HasOwnCode(err error) bool {
	refusal := probe.Refused(err)
	return refusal != nil && message.IsOwnCode(refusal.Code)
}

// Expect judges the reply to a step that must be refused with a standard error.
func (i Interface) Expect(step string, err error, want message.Error) probe.Outcome {
	got, code := probe.Refused(err), i.Codes(want)[0]
	switch {
	case err == nil:
		return probe.Fails.Because("%s succeeds", step)
	case got == nil || probe.Denied(err) || got.Status == http.StatusTooManyRequests:
		return probe.StepFailed(step, err)
	case i.Is(err, want) && (got.Reason != "" || i.Binding == message.JSONRPC || i.Version == message.V03):
		return probe.Holds.Because("%s gives %s", step, got.Code)
	case i.Is(err, want):
		return probe.Fails.Because("%s gives %s without the ErrorInfo %s", step, got.Code, want.Reason)
	case i.Version == message.V03 && i.Binding != message.JSONRPC:
		const differs = "%s gives %v, where 1.0 has %s (0.3 fixes no code for this binding)"
		return probe.Conditional.Because(differs, step, got, code).
			Advise("Let clients that must tell errors apart use 1.0 or JSON-RPC.")
	case i.Binding == message.JSONRPC:
		return probe.Fails.Because("%s gives %v, not %s", step, got, code)
	}
	return probe.Fails.Because("%s gives %v, not %s %s", step, got, code, want.Reason)
}

// ExpectUnknown judges the reply to a step about a task that does not exist, whose id is a UUID. An agent whose own
// ids, such as realID, have another form may refuse that one as invalid.
func (i Interface) ExpectUnknown(step string, err error, realID string) probe.Outcome {
	if realID != "" && !uuidForm.MatchString(realID) && i.Is(err, message.InvalidParams) {
		return probe.Conditional.Because("%s gives %v, maybe because this agent's ids are no UUIDs", step, err).
			Advise("See that a well-formed id of no task gives TaskNotFoundError.")
	}
	return i.Expect(step, err, message.TaskNotFound)
}

var uuidForm = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

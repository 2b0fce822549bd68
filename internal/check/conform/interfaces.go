package conform

import (
	"slices"
	"strings"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/probe"
)

const supplyInput = "Supply a request that the agent can complete, with the arm's input."

// answers sends the first message, and so decides whether the other probes can run.
func (p *peer) answers() probe.Outcome {
	outcome := p.Skip
	if outcome.Verdict == "" {
		outcome = p.greet()
	}
	switch outcome.Verdict {
	case probe.Untested:
		p.blocked = outcome
	case probe.Fails:
		p.blocked = probe.Untested.Because("the interface does not answer").Advise("See a2a-02.")
	}
	return outcome
}

func (p *peer) greet() probe.Outcome {
	var err error
	if p.first, err = p.Send(message.Request{}); err == nil {
		return probe.Holds.Because("a message is answered with a %s", p.first.Kind)
	}
	refusal := probe.Refused(err)
	// JSON-RPC has no standard code for a missing credential, so SDKs make up their own, outside the reserved range.
	ownCode := refusal != nil && strings.HasPrefix(refusal.Code, "-") &&
		(!strings.HasPrefix(refusal.Code, "-32") || refusal.Code == "-32000")
	p.locked = probe.Denied(err) || ownCode && p.card.RequiresCredentials() && (len(p.Credentials) == 0 || !p.Trusted)
	switch {
	case p.locked && !p.Trusted:
		return probe.Untested.Because("it needs a credential, and the arm's do not go to another port or host").
			Advise("Check that address as an arm of its own; for another port, follow=yes is enough.")
	case p.locked:
		return probe.NoCredential
	case refusal != nil && !p.Arm.Server().BuiltIn() && refusal.Reason != "VERSION_NOT_SUPPORTED" &&
		(refusal.Code == p.Code(message.InvalidParams) || refusal.Code == p.Code(message.ContentNotSupported)):
		return probe.Untested.Because("the agent refuses the message with %v", refusal).Advise(supplyInput)
	}
	return probe.Broke("sending a message", err)
}

// sameWork compares this interface with the first live one.
func (p *peer) sameWork() probe.Outcome {
	var live []*peer
	for _, other := range p.peers {
		if other.blocked.Verdict == "" {
			live = append(live, other)
		}
	}
	if len(live) < 2 {
		return probe.Untested.Because("there is no second interface to compare with")
	}
	model := live[0]
	reply, err := p.Send(message.Request{})
	if err != nil {
		return probe.Broke("sending a message", err)
	}
	if reply.Kind != model.first.Kind || reply.State() != model.first.State() {
		return probe.Fails.Because("the same message gives %s here and %s on %s", describe(reply),
			describe(model.first), model.Name)
	}
	if reply.Kind == message.Task {
		if _, err := p.Get(model.first.ID, nil); err != nil {
			return probe.Broke("fetching a task that was made on "+model.Name, err)
		}
	}
	expect := strings.ReplaceAll(p.Arm.Expect, "{{text}}", probe.Greeting.Text)
	switch {
	case !strings.Contains(resultOf(reply), expect):
		return probe.Fails.Because("the result %q lacks what the arm expects", resultOf(reply))
	case expect != "" || resultOf(reply) == resultOf(model.first):
		return probe.Holds.Because("the same message has the same result")
	case resultOf(reply) != resultOf(p.first):
		return probe.Conditional.Because("the state is the same, but the result differs from call to call").
			Advise("Say what every result must contain, with the arm's expect.")
	}
	return probe.Fails.Because("the same message gives %q here and %q on %s", resultOf(reply), resultOf(model.first),
		model.Name)
}

// resultOf returns the text parts of a message, or of a task's artifacts.
func resultOf(event *message.Event) (text string) {
	parts := slices.Concat(event.Parts, event.Content)
	for _, artifact := range event.Artifacts {
		parts = append(parts, artifact.Parts...)
	}
	for _, part := range parts {
		if part.Text != nil {
			text += *part.Text
		}
	}
	return text
}

func describe(event *message.Event) string {
	switch {
	case event.Kind == message.ArtifactUpdate:
		return "an " + string(event.Kind)
	case event.State() == "":
		return "a " + string(event.Kind)
	}
	return "a " + string(event.Kind) + " that is " + string(event.State())
}

func (p *peer) missingVersion() probe.Outcome {
	_, err := p.Announcing("").Send(message.Request{})
	switch refusal := probe.Refused(err); {
	case err == nil:
		return probe.Fails.Because("a 1.0 request without the header is served as 1.0")
	case refusal == nil || probe.Denied(err) || refusal.Status >= 500:
		return probe.Broke("a 1.0 request without the header", err)
	default:
		return probe.Holds.Because("a 1.0 request without the header gives %v", refusal)
	}
}

func (p *peer) unknownVersion() probe.Outcome {
	_, err := p.Announcing("99.0").Send(message.Request{})
	return p.Expect("a request for version 99.0", err, message.VersionNotSupported)
}

// unknownTask has the form of an id, in case the server checks that first.
const unknownTask = "00000000-0000-4000-8000-000000000000"

func (p *peer) errorCodes() probe.Outcome {
	_, fetched := p.Get(unknownTask, nil)
	_, canceled := p.Cancel(unknownTask)
	outcomes := []probe.Outcome{
		p.Expect("fetching an unknown task", fetched, message.TaskNotFound),
		p.Expect("cancelling an unknown task", canceled, message.TaskNotFound),
	}
	if p.Version == message.V10 {
		_, err := p.Send(message.Request{TaskID: unknownTask})
		outcomes = append(outcomes, p.Expect("a message to an unknown task", err, message.TaskNotFound))
		if p.first.Final() {
			_, err = p.Send(message.Request{TaskID: p.first.ID})
			outcomes = append(outcomes, p.Expect("a message to a finished task", err, message.UnsupportedOperation))
		}
	}
	if p.Binding == message.JSONRPC {
		outcomes = append(outcomes, p.Expect("an unknown method", p.NoSuchMethod(), message.MethodNotFound))
	}
	return worst(probe.Holds.Because("each provoked error has its standard code"), outcomes...)
}

package conform

import (
	"encoding/json"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

const supplyInput = "Supply a request that the agent can complete, with the arm's input."

// answers sends the first message, and so decides whether the other probes can run.
func (p *peer) answers() probe.Outcome {
	outcome := p.Skip
	if outcome.Verdict == "" {
		var err error
		if p.first, err = p.Send(message.Request{}); err == nil {
			return judgeReply(p.first)
		}
		outcome = p.unanswered(err)
	}
	if outcome.Verdict == probe.Fails && p.Unlisted {
		outcome = probe.Untested.Because("the card does not list this interface, and %s", outcome.Summary).
			Advise("Remove the arm's binding and version, or set those of the card.")
	}
	if p.blocked = outcome; outcome.Verdict == probe.Fails {
		p.blocked = probe.Untested.Because("the interface does not answer").Advise("See a2a-02.")
	}
	return outcome
}

// judgeReply looks for the required fields that a client can do without.
func judgeReply(reply *message.Event) probe.Outcome {
	details := reply.Details()
	switch {
	case reply.Kind == message.Message && (details.MessageID == "" || details.Role == ""):
		return probe.Fails.Because("the answer is a message without a messageId or a role").Advise(addFields)
	case slices.ContainsFunc(reply.Artifacts, func(a message.Artifact) bool { return a.ID == "" }):
		return probe.Fails.Because("the task has an artifact without an artifactId").Advise(addFields)
	}
	return probe.Holds.Because("a message is answered with a %s", reply.Kind)
}

const addFields = "Set every field that section 4.1 requires."

// unanswered judges the error for the first message.
func (p *peer) unanswered(err error) probe.Outcome {
	refusal := probe.Refused(err)
	// An agent that requires a credential and has got none may also say so with one of JSON-RPC's general errors.
	lacksCredential := p.card.RequiresCredentials() && (len(p.Credentials) == 0 || !p.Trusted)
	general := refusal != nil && (refusal.Code == "-32600" || refusal.Code == "-32603")
	p.locked = p.card.Denies(err) || lacksCredential && general
	switch {
	case p.locked && !p.Trusted:
		return probe.Untested.Because("it needs a credential, and the arm's do not go to another port or host").
			Advise("Check that address as an arm of its own; for another port, follow=yes is enough.")
	case p.locked:
		return probe.NoCredential
	case p.Arm.Server().BuiltIn():
	case agent.HasOwnCode(err), p.refusesInput(err):
		return probe.Untested.Because("the agent refuses the message with %v", refusal).Advise(supplyInput)
	case probe.Is(err, arms.Timeout):
		// No specification limits how long work takes. If another request is answered, the agent is only slow.
		if _, err := p.Get(unknownTask, nil); probe.Refused(err) != nil {
			return tooSlow
		}
	}
	return probe.StepFailed("sending a message", err)
}

// refusesInput reports whether an error is about what a message holds.
func (p *peer) refusesInput(err error) bool {
	refusal := probe.Refused(err)
	if refusal == nil || p.Is(err, message.MethodNotFound) || refusal.Reason == message.VersionNotSupported.Reason {
		return false
	}
	return slices.Contains(p.Codes(message.InvalidParams), refusal.Code) ||
		p.Is(err, message.ContentNotSupported, message.UnsupportedOperation, message.ExtensionRequired)
}

// sameWork compares this interface with the first live one. Another tenant is another agent.
func (p *peer) sameWork() probe.Outcome {
	answering := slices.DeleteFunc(slices.Clone(p.peers), func(other *peer) bool {
		return other.blocked.Verdict != "" || other.Tenant != p.Tenant
	})
	if len(answering) < 2 {
		return probe.Untested.Because("there is no second interface to compare with")
	}
	model := answering[0]
	theirs, err := model.firstAtRest()
	if err != nil {
		return probe.Untested.Because("the task on %s cannot be followed", model.Name).Advise("See a2a-05.")
	}
	ours, err := p.SendAndWait(message.Request{})
	if err != nil {
		return p.broke("sending a message", err)
	}
	if ours.Kind == message.Task && theirs.Kind == message.Task {
		if !ours.AtRest() || !theirs.AtRest() {
			return tooSlow
		}
		if _, err := p.Get(theirs.ID, nil); err != nil && !model.dropsTasks() {
			return probe.StepFailed("fetching a task that was made on "+model.Name, err)
		}
	}

	earlier, _ := p.firstAtRest() // after an error it is unlike any reply
	expect := strings.ReplaceAll(p.Arm.Expect, "{{text}}", probe.Greeting.Text)
	here, there := p.resultOf(ours), model.resultOf(theirs)
	switch {
	case describe(ours) != describe(theirs) && describe(ours) != describe(earlier):
		return probe.Conditional.Because("the same message gives now %s and now %s", describe(earlier), describe(ours)).
			Advise(supplyInput)
	case describe(ours) != describe(theirs):
		return probe.Fails.Because("the same message gives %s here and %s on %s",
			describe(ours), describe(theirs), model.Name)
	case !strings.Contains(there, expect):
		return probe.Untested.Because("the result on %s lacks what the arm expects", model.Name).
			Advise("Correct the arm's expect.")
	case !strings.Contains(here, expect):
		return probe.Fails.Because("the result %q lacks what the arm expects", here)
	case expect != "" || here == there:
		return probe.Holds.Because("the same message has the same result")
	case here != p.resultOf(earlier):
		return probe.Conditional.Because("the state is the same, but the result differs from call to call").
			Advise("Say what every result must contain, with the arm's expect.")
	}
	return probe.Fails.Because("the same message gives %q here and %q on %s", here, there, model.Name)
}

// firstAtRest returns the first reply, or its task once that is at rest.
func (p *peer) firstAtRest() (*message.Event, error) {
	if p.first.Kind != message.Task {
		return p.first, nil
	}
	return p.Follow(p.first, (*message.Event).AtRest)
}

// resultOf returns what a message or a task says, in a form that is the same on every interface. That is the artifacts
// or, where there are none, the agent's last message.
func (p *peer) resultOf(event *message.Event) string {
	parts := slices.Clone(event.OwnParts())
	for _, artifact := range event.Artifacts {
		parts = append(parts, artifact.Parts...)
	}
	if len(parts) == 0 && event.Status != nil && event.Status.Message != nil {
		parts = append(parts, event.Status.Message.OwnParts()...)
	}
	for _, said := range slices.Backward(event.Details().History) {
		if len(parts) == 0 && said.FromAgent() {
			parts = append(parts, said.OwnParts()...)
		}
	}
	for i, part := range parts {
		var inner message.Part // the protobuf of 0.3 holds data inside a member "data"
		if p.Version == message.V03 && !p.IsV03JSON() && json.Unmarshal(part.Data, &inner) == nil {
			parts[i].Data = inner.Data
		}
	}
	return message.Readable(parts)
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

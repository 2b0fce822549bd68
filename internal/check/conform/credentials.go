package conform

import (
	"errors"
	"slices"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

const refuseEarly = "Refuse with HTTP 401 or gRPC UNAUTHENTICATED, before the SDK's handler."

// turnedAway reports whether the agent has made a task only to refuse it or to ask for a credential.
func turnedAway(event *message.Event) bool {
	return event.State() == message.AuthRequired || event.State() == message.Rejected
}

func (p *peer) credentials() probe.Outcome {
	if len(p.card.Schemes) == 0 {
		return probe.Untested.Because("the card declares no security scheme")
	}
	outsiders := p.card.Outsiders()
	var outcomes []probe.Outcome
	for _, caller := range outsiders {
		reply, err := p.As(caller).Send(message.Request{})
		if turnedAway(reply) {
			const made = "a message with %s makes a task that is %s"
			outcomes = append(outcomes, probe.Conditional.Because(made, caller.Name, reply.State()).Advise(refuseEarly))
			continue
		}
		outcomes = append(outcomes, keptOut("a message", caller, err))
	}
	nobody := outsiders[0]
	if p.card.Capabilities.Streaming {
		events, err := p.As(nobody).Stream()
		if !slices.ContainsFunc(events, turnedAway) {
			outcomes = append(outcomes, keptOut("a stream", nobody, err))
		}
	}
	if p.first.Kind == message.Task {
		_, err := p.As(nobody).Get(p.first.ID, nil)
		if !p.Is(err, message.TaskNotFound) { // an agent must not reveal a task to those who may not see it
			outcomes = append(outcomes, keptOut("fetching a task", nobody, err))
		}
	}
	if p.Version == message.V10 {
		_, err := p.As(nobody).List(unknownTask, "")
		outcomes = append(outcomes, keptOut("listing tasks", nobody, err))
	}

	outcome := worst(probe.Holds.Because("missing and wrong credentials are refused, and the right one is served"),
		outcomes...)
	switch {
	case outcome.Verdict == probe.Fails && !p.card.RequiresCredentials():
		return probe.Conditional.Because("%s; the card declares schemes but does not require one", outcome.Summary)
	case outcome.Verdict != probe.Fails && p.locked:
		return p.refusesAll()
	}
	return outcome
}

// refusesAll is for a server that has served nobody, and so might be merely broken.
func (p *peer) refusesAll() probe.Outcome {
	return probe.Untested.Because("outsiders are not served, but to see that anyone is, %s", p.blocked.Summary).
		Advise(p.blocked.Remedy)
}

// keptOut judges the reply to a caller who should have been refused.
func keptOut(step string, caller agent.Caller, err error) probe.Outcome {
	switch {
	case err == nil, errors.Is(err, agent.ErrNoStream):
		return probe.Fails.Because("%s with %s is served", step, caller.Name)
	case probe.Denied(err), agent.HasOwnCode(err), caller.NoCertificate && probe.Is(err, arms.TLS):
		return probe.Holds.Because("refused")
	case probe.Refused(err) != nil:
		return probe.Conditional.Because("%s with %s gives %v, which does not tell a client to authenticate", step,
			caller.Name, err).
			Advise(refuseEarly)
	}
	return probe.Untested.Because("%s with %s is neither served nor refused: %v", step, caller.Name, err).
		Advise("Make the server refuse outsiders in plain words; if it is only slow, raise --timeout.")
}

func (p *peer) extendedCard() probe.Outcome {
	if !p.card.Capabilities.ExtendedCard && (!p.card.Extended03 || p.Version != message.V03) {
		return probe.Untested.Because("the card declares no extended card")
	}
	var outcomes []probe.Outcome
	for _, caller := range p.card.Outsiders() {
		outcomes = append(outcomes, keptOut("asking for the extended card", caller, p.As(caller).ExtendedCard()))
	}
	outcome := worst(probe.Holds.Because("only a caller with the right credential gets it"), outcomes...)
	switch {
	case outcome.Verdict == probe.Fails || outcome.Verdict == probe.Untested:
		return outcome
	case p.locked:
		return p.refusesAll()
	}
	switch err := p.ExtendedCard(); {
	case err == nil:
		return outcome
	case len(p.Credentials) == 0 && probe.Refused(err) != nil, agent.HasOwnCode(err):
		return probe.NoCredential
	case p.Is(err, message.NoExtendedCard):
		return probe.Conditional.Because("outsiders are refused, but no extended card is configured").
			Advise("Serve the extended card, or declare none.")
	default:
		return probe.StepFailed("asking for the declared extended card with the arm's credential", err).
			Advise("Serve the extended card on every interface, or declare none.")
	}
}

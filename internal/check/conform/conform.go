// Package conform holds the probes of the A2A specification. Sections are those of version 1.0.
//
// Run fetches the card and sends one ordinary message to each interface in it. Every other probe then runs on each
// interface that answered, and the worst outcome among them is the verdict on its promise.
//
// A MUST fails only for what the specification of the interface's own version forbids. What it allows and a client
// may still trip over is conditional, and what the probe could not bring about is untested.
package conform

import (
	"slices"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// suite is what the probes of one agent share.
type suite struct {
	*live.Subject
	card  *agent.Card
	peers []*peer
	hooks *webhooks
}

// peer is one interface under test.
type peer struct {
	*suite
	agent.Interface
	// first is the reply to the first ordinary message.
	first *message.Event
	// blocked, if it has a verdict, says why no ordinary message gets through.
	blocked probe.Outcome
	// locked is set if that is for want of a credential.
	locked bool
}

// Run tests every promise. Its error means that there was no server to test.
func Run(s *live.Subject) ([]probe.Check, error) {
	v := &suite{Subject: s}
	defer func() { v.hooks.close() }()
	var err error
	card := s.Observe("card", func() probe.Outcome {
		v.card, err = agent.FetchCard(s)
		return judgeCard(v.card, err)
	})
	if err := s.Unreachable(err); err != nil {
		return nil, err
	}
	checks := []probe.Check{probe.Conclude(s.Arm.Name, cardPromise, card)}
	if v.card != nil {
		for _, listed := range v.card.Interfaces(s) {
			v.peers = append(v.peers, &peer{suite: v, Interface: listed, first: &message.Event{}})
		}
	}

	checks = append(checks, v.each(answersPromise, v.peers, (*peer).answers))
	for _, item := range items {
		if s.Wants(item.Promise) {
			checks = append(checks, v.test(item))
		}
	}
	if s.Wants(restartPromise) {
		checks = append(checks, v.restart())
	}
	// The others rest on the first two, so those always run.
	return slices.DeleteFunc(checks, func(check probe.Check) bool { return !s.Wants(check.Promise) }), nil
}

func (v *suite) test(item item) probe.Check {
	var peers []*peer
	for _, p := range v.peers {
		if !item.only10 || p.Version != message.V03 {
			peers = append(peers, p)
		}
	}
	// These two test the refusal of callers, so they run even without a valid credential.
	aboutCredentials := item.ID == "a2a-03" || item.ID == "a2a-04"
	return v.each(item.Promise, peers, func(p *peer) probe.Outcome {
		if p.blocked.Verdict != "" && (!p.locked || !aboutCredentials) {
			return p.blocked
		}
		outcome := item.run(p)
		if outcome.Verdict == probe.Fails && p.isDown() {
			outcome.Summary += "; after that the agent no longer answers"
			p.blocked = probe.Untested.Because("the agent has not answered since %s", item.ID).
				Advise("Mend that first, or leave it out with --only.")
		}
		return outcome
	})
}

// isDown reports whether someone else's agent, which has answered an ordinary message, now fails on the same one.
// A probe can bring an agent down, and the promises after it must not be blamed for that.
func (p *peer) isDown() bool {
	if p.Arm.Server().BuiltIn() || p.locked {
		return false
	}
	_, err := p.Send(message.Request{})
	refusal := probe.Refused(err)
	return probe.Is(err, arms.Unreachable) || probe.Is(err, arms.Connection) || refusal != nil && refusal.Status >= 500
}

func (v *suite) each(promise probe.Promise, peers []*peer, run func(*peer) probe.Outcome) probe.Check {
	var findings []probe.Finding
	for _, p := range peers {
		findings = append(findings, v.Observe(p.Name, func() probe.Outcome { return run(p) }))
	}
	if findings == nil {
		outcome := probe.Untested.Because("the card lists no interface that this applies to")
		if v.card == nil {
			outcome = probe.Untested.Because("there is no card to go by").Advise("See a2a-01.")
		}
		findings = []probe.Finding{{Interface: "card", Outcome: outcome}}
	}
	return probe.Conclude(v.Arm.Name, promise, findings...)
}

// broke is probe.StepFailed for a step about a task, which the agent may have dropped once it had ended.
func (p *peer) broke(step string, err error) probe.Outcome {
	if p.Is(err, message.TaskNotFound) && p.dropsTasks() {
		return tasksDropped
	}
	return probe.StepFailed(step, err)
}

var tasksDropped = probe.Untested.Because("the agent drops a task once it has ended, as it may").
	Advise("Keep finished tasks for a while, or no client can poll for a result.")

// dropsTasks reports whether the first task has ended and is gone.
func (p *peer) dropsTasks() bool {
	if !p.first.Final() {
		return false
	}
	_, err := p.Get(p.first.ID, nil)
	return p.Is(err, message.TaskNotFound)
}

// failsIn10 is the outcome for what 1.0 forbids and 0.3 does not.
func (p *peer) failsIn10(format string, args ...any) probe.Outcome {
	if p.Version == message.V03 {
		return probe.Conditional.Because(format+", which only 1.0 forbids", args...)
	}
	return probe.Fails.Because(format, args...)
}

// worst returns the first of the gravest outcomes, or else fine.
func worst(fine probe.Outcome, outcomes ...probe.Outcome) probe.Outcome {
	for _, verdict := range []probe.Verdict{probe.Fails, probe.Untested, probe.Conditional} {
		for _, outcome := range outcomes {
			if outcome.Verdict == verdict {
				return outcome
			}
		}
	}
	return fine
}

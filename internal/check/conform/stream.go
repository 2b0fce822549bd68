package conform

import (
	"errors"
	"slices"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

func (p *peer) stream() probe.Outcome {
	if !p.card.Capabilities.Streaming {
		return probe.Untested.Because("the card does not offer streaming")
	}
	events, err := p.Stream()
	if errors.Is(err, agent.ErrNoStream) {
		return probe.Fails.Because("opening a stream gives %v", err).
			Advise("Answer with Content-Type: text/event-stream, or declare no streaming.")
	} else if len(events) == 0 {
		return probe.StepFailed("opening a stream", err)
	}
	first, last := events[0], events[len(events)-1]
	isMessage := func(event *message.Event) bool { return event.Kind == message.Message }
	isStray := func(event *message.Event) bool { return event.ID != last.ID && !isMessage(event) }
	switch timedOut := probe.Is(err, arms.Timeout); {
	case timedOut && (last.Final() || len(events) == 1 && isMessage(first)):
		return p.failsIn10("the stream stays open after its end")
	case timedOut && last.AtRest():
		return probe.Untested.Because("the task stops as %s", last.State()).Advise(supplyInput)
	case timedOut:
		return tooSlow
	case err != nil:
		return probe.StepFailed("the stream", err)
	case len(events) == 1 && isMessage(first):
		return probe.Holds.Because("the stream is one message")
	case !isMessage(last) && slices.ContainsFunc(events, isStray):
		return probe.Fails.Because("the stream has events that are not about its task")
	case first.Kind != message.Task:
		return p.failsIn10("the stream opens with %s, not the task", describe(first))
	case slices.ContainsFunc(events, isMessage):
		return p.failsIn10("the stream of a task has a message in it")
	case !last.AtRest():
		return p.failsIn10("the stream ends with %s, not a final state", describe(last))
	}
	return probe.Holds.Because("the stream opens with the task and closes at %s", last.State())
}

package lifecycle

import (
	"time"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
	"wirecost/internal/check/probe"
)

// plainCall labels the findings about a tools/call that is no job. From revision
// 2026-07-28 on, such a call can be cancelled and can ask a question.
const plainCall = "plain call"

// hangUp cancels as Streamable HTTP does: by closing the request's connection.
// No reply tells of the effect, so this is for built-in servers alone.
func (m *mcpSession) hangUp() probe.Outcome {
	w := newWatch(m.Subject)
	hangUp := make(chan struct{})
	m.link.hangUp = hangUp
	defer func() { m.link.hangUp = nil }()
	var began bool
	var sent time.Time
	go func() {
		defer close(hangUp)
		began = w.until(true)
		sent = time.Now()
	}()
	_, err := m.call(m.work(m.Jobs.Long))
	<-hangUp
	if !began || !probe.Is(err, arms.Connection) && !probe.Is(err, arms.Truncated) {
		return probe.Untested.Because("the long call was not in flight when it was dropped").Advise("Raise --timeout.")
	}
	return w.stopped(sent)
}

// askAndCallAgain tests a multi round-trip request: the question ends one call, and the next brings the answer.
func (m *mcpSession) askAndCallAgain() probe.Outcome {
	if m.Jobs.Question == nil {
		return probe.NoQuestion
	}
	w, call := newWatch(m.Subject), m.work(m.Jobs.Question)
	asked, err := m.call(call)
	switch {
	case err != nil:
		return probe.StepFailed("the call that asks", err)
	case asked.ResultType != client.InputRequired:
		return asksNothing
	}
	call.InputResponses, call.RequestState = asked.InputRequests.Answer(m.Jobs.Answer), asked.RequestState
	result, err := m.call(call)
	if err == nil && result.ResultType == client.InputRequired {
		return probe.Fails.Because("after its answer the call asks again").Advise(betterAnswer)
	}
	if err == nil {
		err = toolError(result)
	}
	if err != nil {
		return probe.StepFailed("the answer", err)
	}
	return w.resumed()
}

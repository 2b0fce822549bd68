package conform

import (
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

var (
	noTasks = probe.Untested.Because("the agent answers with a message, and makes no task").
		Advise("Supply a request that makes a task, with the arm's input.")
	tooSlow = probe.Untested.Because("the task did not finish in time").
		Advise("Raise --timeout, or supply a quicker request with the arm's input.")
)

func (p *peer) states() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	if !p.first.Settled() && p.Version == message.V10 {
		return probe.Fails.Because("a blocking call returns a task that is still %s", p.first.State())
	}
	task, err := p.Send(message.Request{AtOnce: true})
	if err != nil {
		return probe.Broke("starting a task", err)
	}
	if task.Kind != message.Task {
		return noTasks
	}
	var seen []arms.State
	task, err = p.Follow(task, func(task *message.Event) bool {
		seen = append(seen, task.State())
		return task.Settled()
	})
	if err != nil {
		return probe.Broke("fetching the task", err)
	}
	seen = slices.Compact(seen)
	switch {
	case slices.Contains(seen[1:], arms.Submitted):
		return probe.Fails.Because("the states go backwards: %v", seen)
	case !task.Settled():
		return tooSlow
	case task.State() != arms.Completed:
		return probe.Untested.Because("the task ends as %s", task.State()).Advise(supplyInput)
	}
	switch again, err := p.Get(task.ID, nil); {
	case err != nil:
		return probe.Broke("fetching the completed task", err)
	case again.State() != arms.Completed:
		return probe.Fails.Because("a completed task is later %s", again.State())
	}
	return probe.Holds.Because("the states move only forwards, and stay at completed")
}

func (p *peer) question() probe.Outcome {
	if p.Jobs.Question == nil {
		return probe.NoQuestion
	}
	if p.first.Kind != message.Task && p.Arm.Server().BuiltIn() {
		return noTasks
	}
	asked, err := p.settle(agent.WithJob(p.Jobs.Question, false))
	switch {
	case err != nil:
		return probe.Broke("sending the job that asks", err)
	case asked.State() != arms.InputRequired:
		return probe.Untested.Because("the job asks nothing: it gives %s", describe(asked)).
			Advise(probe.NoQuestion.Remedy)
	}
	resumed, err := p.settle(agent.Answer(asked.ID, p.Jobs.Answer))
	switch {
	case err != nil:
		return probe.Broke("the answer", err)
	case resumed.Kind != message.Task || resumed.ID != asked.ID:
		return probe.Fails.Because("the answer does not continue the task that asked")
	case resumed.ContextID != asked.ContextID:
		return probe.Fails.Because("the answer moves the task to another context")
	case !resumed.Settled():
		return tooSlow
	case resumed.State() != arms.Completed:
		_, _ = p.Cancel(resumed.ID) // only to leave nothing waiting
		return probe.Conditional.Because("the same task takes the answer, but is then %s", resumed.State()).
			Advise("Supply an --answer that completes the job.")
	}
	return probe.Holds.Because("the answer completes the task that asked")
}

// settle sends a blocking message and, since 0.3 may return early, follows its task.
func (p *peer) settle(request message.Request) (*message.Event, error) {
	reply, err := p.Send(request)
	if err != nil || reply.Kind != message.Task {
		return reply, err
	}
	return p.Follow(reply, (*message.Event).Settled)
}

func (p *peer) cancel() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	finished, err := p.Follow(p.first, (*message.Event).Settled)
	refused := probe.Untested.Because("no task finished, to try a late cancellation on").Advise(supplyInput)
	if err == nil && finished.Final() {
		_, err = p.Cancel(finished.ID)
		refused = p.Expect("cancelling a finished task", err, message.TaskNotCancelable)
	}
	return worst(probe.Holds.Because("a running task is canceled, and a finished one refuses"), refused,
		p.cancelRunning())
}

func (p *peer) cancelRunning() probe.Outcome {
	if p.Jobs.Long == nil {
		return probe.NoLongJob
	}
	task, err := p.Send(agent.WithJob(p.Jobs.Long, true))
	if err != nil {
		return probe.Broke("starting the long job", err)
	}
	if task.Kind != message.Task || task.Final() {
		return probe.ShortJob
	}
	if _, err = p.Cancel(task.ID); err != nil {
		return p.notCanceled(task, err)
	}
	// The reply to the cancellation is only a claim: the stored task must agree.
	switch task, err = p.Follow(task, (*message.Event).Final); {
	case err != nil:
		return probe.Broke("fetching the canceled task", err)
	case task.State() != arms.Canceled:
		return probe.Fails.Because("after an accepted cancellation the task is %s", task.State())
	}
	return probe.Holds.Because("canceled")
}

// notCanceled judges the error from cancelling the long job, which may have just ended.
func (p *peer) notCanceled(task *message.Event, err error) probe.Outcome {
	switch now, fetchErr := p.Get(task.ID, nil); {
	case fetchErr == nil && now.Final() && now.State() != arms.Canceled:
		return probe.ShortJob
	case p.Expect("", err, message.TaskNotCancelable).Verdict == probe.Holds:
		return probe.Conditional.Because("the agent declines to cancel a running task, as it may")
	}
	return probe.Broke("cancelling a running task", err)
}

func (p *peer) fetchAndList() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	if _, err := p.Get(p.first.ID, nil); err != nil {
		return probe.Broke("fetching a task", err)
	}
	if p.Version == message.V03 {
		return probe.Holds.Because("a task can be fetched (0.3 requires no list)")
	}
	second, err := p.Send(message.Request{ContextID: p.first.ContextID})
	if err != nil {
		return probe.Broke("a second message in the same context", err)
	}
	if second.Kind != message.Task {
		return noTasks
	}

	const maxPages = 4
	var ids []string
	var updated []time.Time
	for token, pages := "", 0; pages == 0 || token != ""; pages++ {
		page, err := p.List(p.first.ContextID, token)
		switch {
		case err != nil:
			return probe.Broke("listing tasks", err)
		case len(page.Tasks) > 1:
			return probe.Fails.Because("a page of size 1 holds %d tasks", len(page.Tasks))
		case page.Next == nil:
			return probe.Fails.Because("a page lacks nextPageToken, which must be there even if empty")
		case pages == maxPages:
			return probe.Fails.Because("the pages of a context with two tasks do not end")
		}
		for _, task := range page.Tasks {
			at, _ := time.Parse(time.RFC3339Nano, task.Status.Timestamp) // a timestamp is optional
			ids, updated = append(ids, task.ID), append(updated, at)
		}
		token = *page.Next
	}
	switch {
	case len(ids) != 2 || !slices.Contains(ids, p.first.ID) || !slices.Contains(ids, second.ID):
		return probe.Fails.Because("the pages hold %d tasks, and not just the two of their context", len(ids))
	case updated[0].Before(updated[1]):
		return probe.Fails.Because("the older task is listed first")
	}
	return probe.Holds.Because("a task can be fetched, and two come in two pages, the newest first")
}

func (p *peer) stream() probe.Outcome {
	if !p.card.Capabilities.Streaming {
		return probe.Untested.Because("the card does not offer streaming")
	}
	events, err := p.Stream()
	if len(events) == 0 {
		return probe.Broke("opening a stream", err)
	}
	first, last := events[0], events[len(events)-1]
	switch {
	case probe.Is(err, arms.Timeout) && last.Final():
		return probe.Fails.Because("the stream stays open after its final state")
	case probe.Is(err, arms.Timeout) && last.Settled():
		return probe.Untested.Because("the task stops as %s", last.State()).Advise(supplyInput)
	case err != nil:
		return probe.Broke("the stream", err)
	case first.Kind == message.Message && len(events) == 1:
		return probe.Holds.Because("the stream is one message")
	case first.Kind != message.Task:
		return probe.Fails.Because("the stream opens with %s, not the task", describe(first))
	case slices.ContainsFunc(events, func(event *message.Event) bool { return event.ID != first.ID }):
		return probe.Fails.Because("the stream has events that are not about its task")
	case !last.Settled():
		return probe.Fails.Because("the stream ends with %s, not a final state", describe(last))
	}
	return probe.Holds.Because("the stream opens with the task and closes at %s", last.State())
}

func (p *peer) history() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	whole, err := p.Get(p.first.ID, new(100))
	if err != nil {
		return probe.Broke("fetching a task", err)
	}
	if len(whole.Details().History) == 0 {
		return probe.Untested.Because("the agent keeps no history to shorten")
	}
	for length := range min(len(whole.Details().History), 2) {
		switch task, err := p.Get(p.first.ID, &length); {
		case err != nil:
			return probe.Broke("fetching a task with a history length", err)
		case len(task.Details().History) > length:
			return probe.Fails.Because("GetTask ignores historyLength %d", length)
		}
	}
	switch task, err := p.Send(message.Request{History: new(0)}); {
	case err != nil:
		return probe.Broke("a message with a history length", err)
	case len(task.Details().History) > 0:
		return probe.Fails.Because("SendMessage ignores historyLength 0")
	}
	return probe.Holds.Because("GetTask and SendMessage leave the history out when asked")
}

// restart comes last, since the agent may come back on another port.
func (v *suite) restart() probe.Check {
	index := slices.IndexFunc(v.peers, func(p *peer) bool { return p.blocked.Verdict == "" })
	if index < 0 {
		return v.each(restartPromise, v.peers, func(p *peer) probe.Outcome { return p.blocked })
	}
	return v.each(restartPromise, v.peers[index:index+1], func(p *peer) probe.Outcome {
		switch {
		case !p.CanRestart():
			return probe.NoRestart
		case p.first.Kind != message.Task:
			return noTasks
		}
		before, err := p.Get(p.first.ID, nil)
		if err != nil {
			return probe.Untested.Because("even before the restart, fetching a task gives %v", err).
				Advise("See a2a-08.")
		}
		back, err := p.Restarted()
		if err != nil {
			return probe.Broke("the restart", err)
		}
		switch after, err := back.Get(before.ID, nil); {
		case err != nil:
			return probe.Broke("fetching a task from before the restart", err)
		case before.Final() && (after.State() != before.State() || resultOf(after) != resultOf(before)):
			return probe.Fails.Because("the task comes back without its state or its result")
		}
		return probe.Holds.Because("a finished task is still there, with its result")
	})
}

package conform

import (
	"slices"
	"time"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

func (p *peer) fetchAndList() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	if _, err := p.Get(p.first.ID, nil); err != nil {
		return p.broke("fetching a task", err)
	}
	if p.Version == message.V03 {
		return probe.Holds.Because("a task can be fetched (0.3 requires no list)")
	}
	// Without a context of its own, the list would bring other people's tasks into the evidence.
	const notListed = "a task can be fetched, but the list was not tested: "
	const useContexts = "Give each task a contextId, and take further messages in it."
	if p.first.ContextID == "" {
		return probe.Conditional.Because(notListed + "the agent makes no contexts").Advise(useContexts)
	}
	switch second, err := p.Send(message.Request{ContextID: p.first.ContextID}); {
	case agent.HasOwnCode(err), p.refusesInput(err):
		return probe.Conditional.Because(notListed + "the agent takes no contextId").Advise(useContexts)
	case err != nil:
		return probe.StepFailed("a second message in the same context", err)
	case second.Kind != message.Task:
		return noTasks
	case second.ContextID != p.first.ContextID:
		return probe.Fails.Because("a message that names a context gets a task in another")
	default:
		return p.list(second)
	}
}

// list pages through the context of the first task and a second one.
func (p *peer) list(second *message.Event) probe.Outcome {
	const maxPages = 8
	var ids []string
	var updated []time.Time
	for token, pages := "", 0; pages == 0 || token != ""; pages++ {
		page, err := p.List(p.first.ContextID, token)
		switch {
		case agent.HasOwnCode(err):
			return probe.NoCredential
		case err != nil:
			return probe.StepFailed("listing tasks", err)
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
	case len(ids) == 0 && len(p.Credentials) == 0:
		return probe.Conditional.Because("the list is empty, as it may be for a caller without a name").
			Advise(probe.NoCredential.Remedy)
	case len(ids) != 2 || !slices.Contains(ids, p.first.ID) || !slices.Contains(ids, second.ID):
		return probe.Fails.Because("the pages hold %d tasks, and not just the two of their context", len(ids))
	case !updated[0].IsZero() && updated[0].Before(updated[1]):
		return probe.Fails.Because("the older task is listed first")
	}
	return probe.Holds.Because("a task can be fetched, and two come in two pages, the newest first")
}

func (p *peer) history() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	length := func(task *message.Event) int { return len(task.Details().History) }
	whole, err := p.Get(p.first.ID, new(100))
	if err != nil {
		return p.broke("fetching a task", err)
	}
	for most := range min(length(whole), 2) {
		switch task, err := p.Get(p.first.ID, &most); {
		case err != nil:
			return probe.StepFailed("fetching a task with a history length", err)
		case length(task) > most:
			return probe.Fails.Because("GetTask ignores historyLength %d", most)
		}
	}
	switch task, err := p.Send(message.Request{History: new(0)}); {
	case err != nil:
		return probe.StepFailed("a message with a history length", err)
	case length(task) > 0:
		return probe.Fails.Because("SendMessage ignores historyLength 0")
	case length(whole)+length(p.first) == 0:
		return probe.Untested.Because("the agent keeps no history to shorten")
	}
	return probe.Holds.Because("GetTask and SendMessage leave the history out when asked")
}

package lifecycle

import (
	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// a2aTasks runs jobs as tasks, on one interface.
type a2aTasks struct {
	agent.Interface
	// realID is the id of a task that the agent has made.
	realID string
}

// connectA2A takes the card's first interface that makes a task.
func connectA2A(s *live.Subject) (adapter, error) {
	w := adapter{unknownSection: "3.3.2, 5.4"}
	card, err := agent.FetchCard(s)
	if err != nil {
		return w, err
	}
	w.skip = probe.Untested.Because("no interface in the card answers a message with a task").
		Advise("See a2a-02 and a2a-05.")
	for _, listed := range card.Interfaces(s) {
		if listed.Skip.Verdict != "" {
			continue
		}
		if w.terms == nil {
			w.terms = a2aTerms(listed)
		}
		reply, err := listed.Send(message.Request{})
		if card.Denies(err) {
			w.skip = probe.NoCredential
		} else if err == nil && reply.Kind == message.Task {
			w.jobAPI, w.name = &a2aTasks{listed, reply.ID}, listed.Name
			w.skip, w.terms = probe.Outcome{}, a2aTerms(listed)
			break
		}
	}
	return w, nil
}

func a2aTerms(on agent.Interface) []probe.Term {
	const states = "TASK_STATE_SUBMITTED, _WORKING, _INPUT_REQUIRED, _COMPLETED, …"
	switch {
	case on.IsV03JSON():
		return newTerms(arms.ByProtocol, [...]string{"message/send", "id", "tasks/get",
			"submitted, working, input-required, completed, …", "tasks/cancel"})
	case on.Binding == message.REST:
		return newTerms(arms.ByProtocol,
			[...]string{"POST message:send", "task.id", "GET tasks/{id}", states, "POST tasks/{id}:cancel"})
	}
	return newTerms(arms.ByProtocol, [...]string{"SendMessage", "task.id", "GetTask", states, "CancelTask"})
}

func taskStatus(task *message.Event, err error) (status, error) {
	if task.State() == message.Unknown {
		return status{id: task.ID, state: arms.Working}, err
	}
	return status{id: task.ID, state: task.State()}, err
}

func (t *a2aTasks) start(job probe.Job, wait bool) (status, error) {
	return taskStatus(t.Send(agent.WithJob(job, !wait)))
}

func (t *a2aTasks) status(id string) (status, error) { return taskStatus(t.Get(id, nil)) }

func (t *a2aTasks) cancel(id string) error {
	_, err := t.Cancel(id)
	return err
}

func (t *a2aTasks) answer(question status, text string) (status, error) {
	task, err := t.Send(agent.Answer(question.id, text))
	if err == nil && task.Kind == message.Message {
		return t.status(question.id)
	}
	if err == nil && task.ID != question.id {
		err = probe.Unreadable("not about the task that asked")
	}
	return taskStatus(task, err)
}

func (t *a2aTasks) restart() (err error) {
	t.Interface, err = t.Restarted()
	return err
}

func (t *a2aTasks) unknown(err error) probe.Outcome {
	return t.ExpectUnknown("asking about an unknown job", err, t.realID)
}

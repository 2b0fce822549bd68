package lifecycle

import (
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

// mcpTasks runs jobs through the Tasks extension (SEP-2663).
type mcpTasks struct{ *mcpSession }

func (t mcpTasks) way() way {
	w := way{counterpart: t, name: "Tasks extension", unknownSection: "SEP-2663, Protocol Errors"}
	if !t.offersTasks {
		w.skip = probe.Untested.Because("the server does not offer the Tasks extension").Advise("Use tasks=tools.")
		return w
	}
	w.lesson = lesson(arms.ByProtocol, [...]string{
		"tools/call", "taskId", "tasks/get", "working, input_required, completed, cancelled, failed", "tasks/cancel",
	})
	// The method is the protocol's, but a client must still learn which tool to call.
	w.lesson[0].Value, w.lesson[0].Contract = "tool "+t.work(nil).Name, arms.ByApplication
	return w
}

func (r mcpResult) task() (status, error) {
	state := arms.State(strings.Replace(r.Status, "cancelled", string(arms.Canceled), 1))
	switch r.Status {
	case "completed":
		if r.Result != nil && r.Result.IsError {
			state = arms.Failed
		}
		fallthrough
	case "working", "input_required", "cancelled", "failed":
		if r.TaskID != "" {
			return status{id: r.TaskID, state: state, asked: r.Requests}, nil
		}
	}
	return status{}, probe.Unreadable("not a task with an id and a known status")
}

func (t mcpTasks) do(call mcpCall) (mcpResult, error) {
	call.tasks = true
	return t.send(call)
}

func (t mcpTasks) start(job probe.Job, _ bool) (status, error) {
	result, err := t.do(t.work(job))
	if err != nil {
		return status{}, err
	}
	if result.Type != "task" { // a server may always answer directly
		return status{state: arms.Completed}, nil
	}
	created, err := result.task()
	if created.state == arms.InputRequired {
		created.state = arms.Working // only tasks/get carries the question
	}
	return created, err
}

func (t mcpTasks) status(id string) (status, error) {
	result, err := t.do(mcpCall{method: "tasks/get", TaskID: id})
	if err != nil {
		return status{}, err
	}
	return result.task()
}

func (t mcpTasks) cancel(id string) error {
	_, err := t.do(mcpCall{method: "tasks/cancel", TaskID: id})
	return err
}

func (t mcpTasks) answer(question status, text string) (status, error) {
	_, err := t.do(mcpCall{method: "tasks/update", TaskID: question.id, Responses: question.asked.answer(text)})
	return status{id: question.id, state: arms.Working}, err
}

func (mcpTasks) unknown(err error) probe.Outcome {
	const invalidParams = "-32602"
	outcome := refuses(err)
	if outcome.Verdict == probe.Holds && probe.Refused(err).Code != invalidParams {
		return probe.Fails.Because("%s, not %s", outcome.Summary, invalidParams)
	}
	return outcome
}

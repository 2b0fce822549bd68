package lifecycle

import (
	"wirecost/arms"
	"wirecost/arms/mcp/client"
	"wirecost/internal/check/probe"
)

// mcpTasks runs jobs through the Tasks extension (SEP-2663).
type mcpTasks struct{ *mcpSession }

func (t mcpTasks) adapter() adapter {
	a := adapter{jobAPI: t, close: t.close, name: "Tasks extension", unknownSection: "SEP-2663, Protocol Errors"}
	if !t.server.Tasks {
		a.skip = probe.Untested.Because("the server does not offer the Tasks extension").Advise("Use tasks=tools.")
		return a
	}
	a.terms = newTerms(arms.ByProtocol, [...]string{
		"tools/call", "taskId", "tasks/get", "working, input_required, completed, cancelled, failed", "tasks/cancel",
	})
	// The method is the protocol's, but a client must still learn which tool to call.
	a.terms[0].Value, a.terms[0].Contract = "tool "+t.work(nil).Name, arms.ByApplication
	return a
}

func mcpStatus(task *client.Task) (status, error) {
	state, err := task.State()
	if state == arms.Completed && task.Result != nil && task.Result.IsError {
		state = arms.Failed
	}
	return status{id: task.TaskID, state: state, asked: task.InputRequests}, probeError(err)
}

func (t mcpTasks) start(job probe.Job, _ bool) (status, error) {
	task, created, err := t.session.StartTask(t.Op(), t.work(job))
	switch {
	case !created: // a server may always answer directly
		return status{state: arms.Completed}, probeError(err)
	case task.Status == client.InputRequired:
		task.Status = "working" // only tasks/get carries the question
	}
	return mcpStatus(task)
}

func (t mcpTasks) status(id string) (status, error) {
	task, err := t.session.GetTask(t.Op(), id)
	if err != nil {
		return status{}, probeError(err)
	}
	return mcpStatus(task)
}

func (t mcpTasks) cancel(id string) error { return probeError(t.session.CancelTask(t.Op(), id)) }

func (t mcpTasks) answer(question status, text string) (status, error) {
	err := t.session.UpdateTask(t.Op(), question.id, question.asked.Answer(text))
	return status{id: question.id, state: arms.Working}, probeError(err)
}

func (mcpTasks) unknown(err error) probe.Outcome {
	const invalidParams = "-32602"
	outcome := refuses(err)
	if outcome.Verdict == probe.Holds && probe.Refused(err).Code != invalidParams {
		return probe.Fails.Because("%s, not %s", outcome.Summary, invalidParams)
	}
	return outcome
}

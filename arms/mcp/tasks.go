package mcp

import (
	"encoding/json"

	"wirecost/arms"
)

// taskClient polls through the Tasks extension. It declares the extension only
// when it polls, so that a server answers its other calls directly.
type taskClient struct {
	*client
	wire *wireSession
}

// task is a task or, if the server chose to make none, a tool's result.
type task struct {
	toolResult
	TaskID string          `json:"taskId"`
	Status string          `json:"status"`
	Result *toolResult     `json:"result"`
	Error  json.RawMessage `json:"error"`
}

func (c *taskClient) Start(op *arms.Op, hook *arms.Webhook) (arms.Update, error) {
	if hook != nil {
		return c.client.Start(op, hook)
	}
	call := c.wire.toolCall(toolName(c.config), c.config.Arguments(op.Job))
	call.tasks = true
	reply, err := request[task](c.wire, op, call)
	switch {
	case err != nil:
		return arms.Update{}, err
	case reply.ResultType != "task":
		text, err := reply.text()
		return arms.Update{State: arms.Completed, Result: text}, err
	case reply.Status == "completed":
		reply.Status = "working" // only tasks/get carries the result
	}
	return reply.update()
}

func (c *taskClient) Status(op *arms.Op, jobID string) (arms.Update, error) {
	reply, err := request[task](c.wire, op, call{method: "tasks/get", members: member("taskId", jobID), name: jobID, tasks: true})
	if err != nil {
		return arms.Update{}, err
	}
	update, err := reply.update()
	return aboutJob(jobID, update, err)
}

func (t *task) update() (arms.Update, error) {
	switch {
	case t.TaskID == "":
		return arms.Update{}, arms.Fail(arms.Malformed, nil, "a task without an id")
	case t.Status == "working":
		return arms.Update{JobID: t.TaskID, State: arms.Working}, nil
	case t.Status == "completed" && t.Result != nil:
		text, err := t.Result.text()
		return arms.Update{JobID: t.TaskID, State: arms.Completed, Result: text}, err
	case t.Status == "failed" || t.Status == "cancelled" || t.Status == "input_required":
		return arms.Update{}, arms.Fail(arms.JobFailed, t.Error, "the task is %s", t.Status)
	}
	return arms.Update{}, arms.Fail(arms.Malformed, []byte(t.Status), "a task without a result, in the state")
}

package mcp

import (
	"time"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
)

// taskClient polls through the Tasks extension.
type taskClient struct {
	*toolClient
	wire *client.Session
}

func (c *taskClient) Start(op *arms.Op, hook *arms.Webhook) (arms.Update, error) {
	if hook != nil {
		return c.toolClient.Start(op, hook)
	}
	task, created, err := c.wire.StartTask(op, c.workCall(op, nil))
	switch {
	case err != nil:
		return arms.Update{}, err
	case !created:
		return c.completed(op, &task.ToolResult, nil)
	case task.Status == "completed":
		task.Status = "working" // only tasks/get carries the result
	}
	return c.update(op, task)
}

func (c *taskClient) Status(op *arms.Op, jobID string) (arms.Update, error) {
	task, err := c.wire.GetTask(op, jobID)
	if err != nil {
		return arms.Update{}, err
	}
	update, err := c.update(op, task)
	return aboutJob(jobID, update, err)
}

// Cancel implements arms.Canceler.
func (c *taskClient) Cancel(jobID string) { c.wire.AbandonTask(jobID) }

func (c *taskClient) update(op *arms.Op, task *client.Task) (update arms.Update, err error) {
	switch update.State, err = task.State(); {
	case err != nil, update.State == arms.Working:
	case update.State == arms.InputRequired:
		update.State, err = arms.Working, c.answer(op, task)
	case update.State != arms.Completed:
		err = arms.Fail(arms.JobFailed, task.Error, "the task is %s", task.Status)
	case task.Result == nil:
		err = arms.Fail(arms.Malformed, nil, "a completed task without a result")
	default:
		update, err = c.completed(op, task.Result, nil)
	}
	update.JobID = task.TaskID
	update.PollInterval = time.Duration(task.PollIntervalMS * float64(time.Millisecond))
	return update, err
}

// answer replies to a task's questions. A task that has only just been made does not show them yet.
func (c *taskClient) answer(op *arms.Op, task *client.Task) error {
	responses, err := c.answers.Respond(op, task.InputRequests)
	if err != nil || len(responses) == 0 {
		return err
	}
	return c.wire.UpdateTask(op, task.TaskID, responses)
}

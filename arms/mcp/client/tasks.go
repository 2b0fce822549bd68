package client

import (
	"encoding/json"

	"wirecost/arms"
)

// TasksExtension names the extension (SEP-2663) with which a tool call returns
// a task to poll. A session declares it only in the requests of this file, so
// that a server answers its other calls directly.
const TasksExtension = "io.modelcontextprotocol/tasks"

// Task is the state of a tool call that runs in the background.
type Task struct {
	// ToolResult holds the task's questions, or the result if the server made no task.
	ToolResult
	TaskID string `json:"taskId"`
	Status string `json:"status"`
	// PollIntervalMS is how long the server wants a client to wait between two polls.
	PollIntervalMS float64 `json:"pollIntervalMs"`
	// Only GetTask returns the Result or the Error.
	Result *ToolResult     `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// State returns the task's status in the harness's terms.
func (t *Task) State() (arms.State, error) {
	if t.TaskID == "" {
		return "", arms.Fail(arms.Malformed, nil, "a task without an id")
	}
	switch t.Status {
	case "working", InputRequired, "completed", "failed":
		return arms.State(t.Status), nil
	case "cancelled":
		return arms.Canceled, nil
	}
	return "", arms.Fail(arms.Malformed, []byte(t.Status), "a task with an unknown status")
}

// StartTask calls a tool and allows the server to answer with a task. If the
// server answers directly, created is false and the Task holds the tool's result.
func (s *Session) StartTask(op *arms.Op, tool ToolCall) (task *Task, created bool, err error) {
	r := s.toolRequest(tool)
	r.tasks = true
	task, err = callAndFollow[Task](s, op, r)
	return task, err == nil && task.ResultType == "task", err
}

// GetTask asks once how a task stands.
func (s *Session) GetTask(op *arms.Op, id string) (*Task, error) {
	return call[Task](s, op, taskRequest("tasks/get", id))
}

// CancelTask asks the server to stop a task.
func (s *Session) CancelTask(op *arms.Op, id string) error {
	_, err := call[struct{}](s, op, taskRequest("tasks/cancel", id))
	return err
}

// AbandonTask cancels a task as side traffic, and does not wait.
func (s *Session) AbandonTask(id string) {
	s.sender.run(func(op *arms.Op) {
		r := taskRequest("tasks/cancel", id)
		r.side = true
		_, _ = call[struct{}](s, op, r) // the operation has failed already
	})
}

// UpdateTask answers a task's questions.
func (s *Session) UpdateTask(op *arms.Op, id string, responses InputResponses) error {
	r := taskRequest("tasks/update", id)
	r.params = r.params.withInput(responses, "")
	_, err := call[struct{}](s, op, r)
	return err
}

func taskRequest(method, id string) request {
	return request{method: method, params: members{}.add("taskId", encode(id)), name: id, tasks: true}
}

//go:build !mcp_handshake_only

package server

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/jobs"
)

const (
	tasksExtension        = "io.modelcontextprotocol/tasks"
	codeMissingCapability = -32021
	timestampLayout       = "2006-01-02T15:04:05.000Z" // one width, so that replies have one size
)

// tasks offers the job table through the Tasks extension (SEP-2663), which the
// SDK does not have.
type tasks struct {
	table *jobs.Table

	mu      sync.Mutex
	dates   map[string]dates
	sweepAt int
}

// dates holds what the extension reports and the table does not keep. A change
// is dated when it is first seen.
type dates struct {
	created, updated string
	state            arms.State
}

type taskParams struct {
	mcp.ParamsBase
	TaskID         string               `json:"taskId"`
	InputResponses mcp.InputResponseMap `json:"inputResponses,omitempty"`
}

type acknowledgement struct {
	mcp.ResultBase
	ResultType string `json:"resultType"`
}

type taskResult struct {
	acknowledgement
	TaskID        string              `json:"taskId"`
	Status        string              `json:"status"`
	CreatedAt     string              `json:"createdAt"`
	LastUpdatedAt string              `json:"lastUpdatedAt"`
	TTL           *int                `json:"ttlMs"`
	InputRequests mcp.InputRequestMap `json:"inputRequests,omitempty"`
	Result        *mcp.CallToolResult `json:"result,omitempty"`
}

func addTasks(server *mcp.Server, capabilities *mcp.ServerCapabilities, table *jobs.Table) error {
	capabilities.AddExtension(tasksExtension, nil)
	t := &tasks{table: table, dates: map[string]dates{}}
	server.AddReceivingMiddleware(t.intercept)
	return errors.Join(
		mcp.AddReceivingCustomMethod(server, "tasks/get", t.get),
		mcp.AddReceivingCustomMethod(server, "tasks/update", t.update),
		mcp.AddReceivingCustomMethod(server, "tasks/cancel", t.cancel),
	)
}

// intercept turns a call of the work tool into a task, for a client that knows tasks.
func (t *tasks) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch request := request.(type) {
		case *mcp.CallToolRequest:
			if request.Params.Name == workTool && knowsTasks(request.ClientCapabilities()) {
				return t.create(request.Params.Arguments)
			}
		case *mcp.ServerRequest[*taskParams]:
			if request.Params == nil {
				return nil, invalidParams(errors.New("taskId is missing"))
			}
			if !knowsTasks(request.ClientCapabilities()) {
				return nil, &jsonrpc.Error{
					Code:    codeMissingCapability,
					Message: "the request does not declare the Tasks extension",
					Data:    json.RawMessage(`{"requiredCapabilities":{"extensions":{"` + tasksExtension + `":{}}}}`),
				}
			}
		}
		return next(ctx, method, request)
	}
}

func knowsTasks(capabilities *mcp.ClientCapabilities) bool {
	return capabilities != nil && capabilities.Extensions[tasksExtension] != nil
}

func (t *tasks) create(arguments json.RawMessage) (mcp.Result, error) {
	var order jobs.Order
	if err := json.Unmarshal(arguments, &order.Job); err != nil {
		return nil, invalidParams(err)
	}
	status, err := t.table.Start(order)
	if err != nil {
		return nil, invalidParams(err)
	}
	status.State = arms.Working // the extension has no earlier state
	return t.describe("task", status), nil
}

func (t *tasks) get(_ context.Context, _ *mcp.ServerSession, params *taskParams) (*taskResult, error) {
	status, err := t.table.Status(jobs.Ref{Job: params.TaskID})
	if err != nil {
		return nil, invalidParams(err)
	}
	return t.describe("complete", status), nil
}

func (t *tasks) update(_ context.Context, _ *mcp.ServerSession, params *taskParams) (*acknowledgement, error) {
	ref := jobs.Ref{Job: params.TaskID}
	status, err := t.table.Status(ref)
	if response, ok := params.InputResponses[answerKey]; ok && status.State == arms.InputRequired {
		if ref.Answer, err = readAnswer(response); err != nil {
			return acknowledge(t.table.Cancel(ref))
		}
		return acknowledge(t.table.Answer(ref))
	}
	return acknowledge(status, err)
}

func (t *tasks) cancel(_ context.Context, _ *mcp.ServerSession, params *taskParams) (*acknowledgement, error) {
	return acknowledge(t.table.Cancel(jobs.Ref{Job: params.TaskID}))
}

// acknowledge refuses only an unknown task: a request that comes too late is no error.
func acknowledge(_ jobs.Status, err error) (*acknowledgement, error) {
	if errors.Is(err, jobs.ErrUnknown) {
		return nil, invalidParams(err)
	}
	return &acknowledgement{ResultType: "complete"}, nil
}

func invalidParams(err error) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
}

func (t *tasks) describe(resultType string, status jobs.Status) *taskResult {
	task := &taskResult{TaskID: status.Job, Status: string(status.State)}
	task.ResultType = resultType
	switch status.State {
	case arms.Submitted:
		status.State, task.Status = arms.Working, string(arms.Working)
	case arms.InputRequired:
		task.InputRequests = inputRequests(status.Question)
	case arms.Canceled:
		task.Status = "cancelled"
	case arms.Completed:
		task.Result = textResult(status.Text)
	case arms.Failed: // the extension keeps "failed" for JSON-RPC errors
		task.Status, task.Result = string(arms.Completed), textResult(status.Error)
		task.Result.IsError = true
	}
	task.CreatedAt, task.LastUpdatedAt = t.date(status)
	return task
}

func (t *tasks) date(status jobs.Status) (created, updated string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := t.dates[status.Job]
	if entry.state != status.State {
		entry.state, entry.updated = status.State, time.Now().UTC().Format(timestampLayout)
		if entry.created == "" {
			entry.created = entry.updated
		}
		t.dates[status.Job] = entry
	}
	if len(t.dates) > t.sweepAt {
		maps.DeleteFunc(t.dates, func(job string, _ dates) bool {
			_, err := t.table.Status(jobs.Ref{Job: job})
			return err != nil
		})
		t.sweepAt = 2 * max(len(t.dates), 100_000)
	}
	return entry.created, entry.updated
}

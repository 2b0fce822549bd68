package server

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/jobs"
	"wirecost/workloads"
)

const workTool = "work"

// askFunc puts a job's question to the client and returns the answer.
type askFunc = func(ctx context.Context, question string) (string, error)

// output is the result of the work tool. A typed tool must return an object.
type output struct {
	Result string `json:"result"`
}

func (o output) text() string { return o.Result }

// addTools defines the tools with output types, as the SDK's first page does, or without. With one, the SDK checks
// each result against its schema, and sends it twice.
func addTools(server *mcp.Server, worker *workloads.Worker, table *jobs.Table, structured bool) {
	addTool(server, structured, &mcp.Tool{Name: workTool, Description: "Do a job and return its result."},
		func(ctx context.Context, call *mcp.CallToolRequest, job workloads.Job) (*mcp.CallToolResult, output, error) {
			question, text, err := work(ctx, worker, call, job)
			return question, output{text}, err
		}, output.text)
	addJobTool(server, structured, "start", "Start a job and return at once.", table.Start)
	addJobTool(server, structured, "status", "Tell how a job stands.", table.Status)
	addJobTool(server, structured, "cancel", "Stop a job.", table.Cancel)
	addJobTool(server, structured, "answer", "Answer a job's question.", table.Answer)
}

func addTool[In, Out any](
	server *mcp.Server, structured bool, tool *mcp.Tool, typed mcp.ToolHandlerFor[In, Out], asText func(Out) string,
) {
	if structured {
		mcp.AddTool(server, tool, typed)
		return
	}
	mcp.AddTool(server, tool,
		func(ctx context.Context, request *mcp.CallToolRequest, arguments In) (*mcp.CallToolResult, any, error) {
			result, value, err := typed(ctx, request, arguments)
			if result == nil {
				result = textResult(asText(value))
			}
			return result, nil, err
		})
}

func addJobTool[In any](
	server *mcp.Server, structured bool, name, description string, do func(In) (jobs.Status, error),
) {
	addTool(server, structured, &mcp.Tool{Name: name, Description: description},
		func(_ context.Context, _ *mcp.CallToolRequest, arguments In) (*mcp.CallToolResult, jobs.Status, error) {
			status, err := do(arguments)
			return nil, status, err
		}, func(status jobs.Status) string {
			text, _ := json.Marshal(status) // strings and numbers always marshal
			return string(text)
		})
}

// work returns the job's text, or else a question for the client.
func work(
	ctx context.Context, worker *workloads.Worker, request *mcp.CallToolRequest, job workloads.Job,
) (question *mcp.CallToolResult, text string, err error) {
	var observer workloads.Observer
	if token := request.Params.GetProgressToken(); token != nil {
		sent := 0.0
		report := func(state arms.State) {
			sent++
			params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: sent, Message: string(state)}
			_ = request.Session.NotifyProgress(ctx, params) // a client that has left is noticed through ctx
		}
		report(arms.Submitted)
		report(arms.Working)
		observer.Progress = func(int) { report(arms.Working) }
	}
	if job.Ask {
		observer.Ask = asker(request, func(result *mcp.CallToolResult) { question = result })
	}
	text, err = worker.Work(ctx, job, observer)
	if question != nil {
		return question, "", nil
	}
	return nil, text, err
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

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

// addTools declares no output types: the SDK would send each result twice.
func addTools(server *mcp.Server, worker *workloads.Worker, table *jobs.Table) {
	mcp.AddTool(server, &mcp.Tool{Name: workTool, Description: "Do a job and return its result."},
		func(ctx context.Context, request *mcp.CallToolRequest, job workloads.Job) (*mcp.CallToolResult, any, error) {
			result, err := work(ctx, worker, request, job)
			return result, nil, err
		})
	addJobTool(server, "start", "Start a job and return at once.", table.Start)
	addJobTool(server, "status", "Tell how a job stands.", table.Status)
	addJobTool(server, "cancel", "Stop a job.", table.Cancel)
	addJobTool(server, "answer", "Answer a job's question.", table.Answer)
}

func addJobTool[In any](server *mcp.Server, name, description string, do func(In) (jobs.Status, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description},
		func(_ context.Context, _ *mcp.CallToolRequest, arguments In) (*mcp.CallToolResult, any, error) {
			status, err := do(arguments)
			if err != nil {
				return nil, nil, err
			}
			text, err := json.Marshal(status)
			return textResult(string(text)), nil, err
		})
}

func work(
	ctx context.Context, worker *workloads.Worker, request *mcp.CallToolRequest, job workloads.Job,
) (*mcp.CallToolResult, error) {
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
	var question *mcp.CallToolResult
	if job.Ask {
		observer.Ask = asker(request, func(result *mcp.CallToolResult) { question = result })
	}
	text, err := worker.Work(ctx, job, observer)
	if question != nil {
		return question, nil
	}
	return textResult(text), err
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

package mcpgo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"wirecost/arms"
	"wirecost/arms/jobs"
	"wirecost/arms/mcp/catalog"
	"wirecost/workloads"
)

// askFunc puts a job's question to the client and returns the answer.
type askFunc = func(ctx context.Context, question string) (string, error)

func addTools(s *server.MCPServer, worker *workloads.Worker, table *jobs.Table) {
	takingJob := func(name, description string, more ...mcp.ToolOption) mcp.Tool {
		return mcp.NewTool(name, append([]mcp.ToolOption{
			mcp.WithDescription(description), mcp.WithString("text", mcp.Required()),
			mcp.WithNumber("work_ms"), mcp.WithNumber("steps"), mcp.WithBoolean("ask"),
		}, more...)...)
	}
	takingRef := func(name, description string) mcp.Tool {
		return mcp.NewTool(name,
			mcp.WithDescription(description), mcp.WithString("job", mcp.Required()), mcp.WithString("answer"))
	}
	s.AddTool(takingJob(arms.WorkCall, "Do a job and return its result."),
		func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return work(ctx, s, worker, request), nil
		})
	s.AddTool(takingJob("start", "Start a job and return at once.", mcp.WithObject("webhook")), jobTool(table.Start))
	s.AddTool(takingRef("status", "Tell how a job stands."), jobTool(table.Status))
	s.AddTool(takingRef("cancel", "Stop a job."), jobTool(table.Cancel))
	s.AddTool(takingRef("answer", "Answer a job's question."), jobTool(table.Answer))
}

func jobTool[In any](do func(In) (jobs.Status, error)) server.ToolHandlerFunc {
	return mcp.NewTypedToolHandler(
		func(_ context.Context, _ mcp.CallToolRequest, arguments In) (*mcp.CallToolResult, error) {
			status, err := do(arguments)
			text, _ := json.Marshal(status) // strings and numbers always marshal
			return result(string(text), err), nil
		})
}

func work(
	ctx context.Context, s *server.MCPServer, worker *workloads.Worker, request mcp.CallToolRequest,
) *mcp.CallToolResult {
	text, err := request.RequireString("text")
	if err != nil {
		return result("", err)
	}
	job := workloads.Job{
		Text: text, WorkMS: request.GetInt("work_ms", 0), Steps: request.GetInt("steps", 0),
		Ask: request.GetBool("ask", false),
	}
	var observer workloads.Observer
	if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		sent := 0
		report := func(state arms.State) {
			sent++
			params := map[string]any{"progressToken": meta.ProgressToken, "progress": sent, "message": state}
			// A client that has left is noticed through ctx, and a notification that is lost by the client.
			_ = s.SendNotificationToClient(ctx, "notifications/progress", params)
		}
		report(arms.Submitted)
		report(arms.Working)
		observer.Progress = func(int) { report(arms.Working) }
	}
	var question *mcp.CallToolResult
	if job.Ask {
		observer.Ask = asker(request, func(result *mcp.CallToolResult) { question = result })
	}
	text, err = worker.Work(ctx, job, observer)
	if question != nil {
		return question
	}
	return result(text, err)
}

func result(text string, err error) *mcp.CallToolResult {
	if err != nil {
		return mcp.NewToolResultError(err.Error())
	}
	return mcp.NewToolResultText(text)
}

func addCatalog(s *server.MCPServer, offered *catalog.Catalog) error {
	s.DeleteTools(offered.Omit...)
	for _, listed := range offered.Tools {
		// The schema is held as the library's options would leave it, so that a list costs what a user's does.
		tool := mcp.NewTool(listed.Name, mcp.WithDescription(listed.Description))
		if err := json.Unmarshal(listed.InputSchema, &tool.InputSchema); err != nil {
			return fmt.Errorf("the schema of %s: %w", listed.Name, err)
		}
		s.AddTool(tool, func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultError(offered.Refusal), nil
		})
	}

	resource := offered.Resource
	s.AddResource(mcp.NewResource(resource.URI, resource.Name, mcp.WithMIMEType(resource.MIMEType)),
		func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			contents := mcp.TextResourceContents{URI: resource.URI, MIMEType: resource.MIMEType, Text: resource.Text}
			return []mcp.ResourceContents{contents}, nil
		})

	prompt := offered.Prompt
	s.AddPrompt(mcp.NewPrompt(prompt.Name, mcp.WithPromptDescription(prompt.Description), mcp.WithArgument("style")),
		func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			style := cmp.Or(request.Params.Arguments["style"], prompt.DefaultStyle)
			content := mcp.NewTextContent(strings.ReplaceAll(prompt.Text, "{style}", style))
			return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, content)}), nil
		})
	return nil
}

package server

import (
	"cmp"
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms/mcp/catalog"
)

func addCatalog(server *mcp.Server, offered *catalog.Catalog) {
	server.RemoveTools(offered.Omit...)
	for _, tool := range offered.Tools {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				result := textResult(offered.Refusal)
				result.IsError = true
				return result, nil
			})
	}

	resource := offered.Resource
	server.AddResource(&mcp.Resource{URI: resource.URI, Name: resource.Name, MIMEType: resource.MIMEType},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			contents := &mcp.ResourceContents{URI: resource.URI, MIMEType: resource.MIMEType, Text: resource.Text}
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
		})

	prompt, arguments := offered.Prompt, []*mcp.PromptArgument{{Name: "style"}}
	server.AddPrompt(&mcp.Prompt{Name: prompt.Name, Description: prompt.Description, Arguments: arguments},
		func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			style := cmp.Or(request.Params.Arguments["style"], prompt.DefaultStyle)
			content := &mcp.TextContent{Text: strings.ReplaceAll(prompt.Text, "{style}", style)}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content}}}, nil
		})
}

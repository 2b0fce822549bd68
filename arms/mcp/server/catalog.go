package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms/mcp/catalog"
)

// addCatalog defines its tools as typed ones are: the SDK holds each schema as a tree, resolves it at the start, and
// encodes it anew for each list.
func addCatalog(server *mcp.Server, offered *catalog.Catalog, structured bool) error {
	server.RemoveTools(offered.Omit...)
	refuse := func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, output, error) {
		return nil, output{}, errors.New(offered.Refusal)
	}
	for _, listed := range offered.Tools {
		schema := new(jsonschema.Schema)
		if err := json.Unmarshal(listed.InputSchema, schema); err != nil {
			return fmt.Errorf("the schema of %s: %w", listed.Name, err)
		}
		tool := &mcp.Tool{Name: listed.Name, Description: listed.Description, InputSchema: schema}
		addTool(server, structured, tool, refuse, output.text)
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
	return nil
}

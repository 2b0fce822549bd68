//go:build !mcpgo_handshake_only

package mcpgo

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// answerKey names both the input request and the one field of its form.
const answerKey = "answer"

// asker returns the answer that came with the request. Without one it ends the
// job with a question; the client then calls again, and the job begins again.
func asker(request mcp.CallToolRequest, reply func(*mcp.CallToolResult)) askFunc {
	const form = `{"type":"object","properties":{"answer":{"type":"string"}},"required":["answer"]}`
	return func(_ context.Context, question string) (string, error) {
		response := server.ElicitationResponse(request.Params.InputResponses, answerKey)
		if response == nil {
			params := mcp.ElicitationParams{Mode: "form", Message: question, RequestedSchema: json.RawMessage(form)}
			reply(server.NewInputRequestBuilder("").Elicit(answerKey, params).ToolResult())
			return "", errors.New("the job has asked a question")
		}
		fields, _ := response.Content.(map[string]any)
		if answer, ok := fields[answerKey].(string); ok && response.Action == mcp.ElicitationResponseActionAccept {
			return answer, nil
		}
		return "", errors.New("the question was not answered")
	}
}

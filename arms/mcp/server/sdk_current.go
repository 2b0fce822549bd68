//go:build !mcp_handshake_only

package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
)

// answerKey names both the input request and the one field of its form.
const answerKey = "answer"

var errAsked = errors.New("the job has asked a question")

func streamableHandler(server *mcp.Server, options *mcp.StreamableHTTPOptions) http.Handler {
	options.MaxRequestBodyBytes = arms.MaxRequest
	options.PropagateRequestCancellation = true
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

// asker returns the answer that came with the request. Without one it ends the
// job with a question; the client then calls again, and the job begins again.
func asker(request *mcp.CallToolRequest, reply func(*mcp.CallToolResult)) askFunc {
	return func(_ context.Context, question string) (string, error) {
		response, answered := request.Params.InputResponses[answerKey]
		if !answered {
			reply(&mcp.CallToolResult{InputRequests: inputRequests(question)})
			return "", errAsked
		}
		return readAnswer(response)
	}
}

func inputRequests(question string) mcp.InputRequestMap {
	const form = `{"type":"object","properties":{"answer":{"type":"string"}},"required":["answer"]}`
	params := &mcp.ElicitParams{Mode: "form", Message: question, RequestedSchema: json.RawMessage(form)}
	return mcp.InputRequestMap{answerKey: params}
}

func readAnswer(response mcp.InputResponse) (string, error) {
	if form, ok := response.(*mcp.ElicitResult); ok && form.Action == "accept" {
		if answer, ok := form.Content[answerKey].(string); ok {
			return answer, nil
		}
	}
	return "", errors.New("the question was not answered")
}

package client

import (
	"encoding/json"

	"wirecost/arms"
)

// ContentResult is the result of resources/read or of prompts/get.
type ContentResult struct {
	Asking
	Contents []Content `json:"contents"`
	Messages []struct {
		Content Content `json:"content"`
	} `json:"messages"`
}

// ReadResource reads the resource with a URI.
func (s *Session) ReadResource(op *arms.Op, uri string) (*ContentResult, error) {
	params := members{}.add("uri", encode(uri))
	return callAndFollow[ContentResult](s, op, request{method: "resources/read", params: params, name: uri})
}

// GetPrompt gets a prompt. Its arguments are a JSON object on one line.
func (s *Session) GetPrompt(op *arms.Op, name string, arguments json.RawMessage) (*ContentResult, error) {
	params := members{}.add("name", encode(name)).add("arguments", arguments)
	return callAndFollow[ContentResult](s, op, request{method: "prompts/get", params: params, name: name})
}

// AsToolResult returns the same contents as a tool would give them, so that one piece of code reads all results.
func (r *ContentResult) AsToolResult() *ToolResult {
	result := &ToolResult{Asking: r.Asking}
	if r.Contents != nil || r.Messages != nil {
		result.Content = []Content{}
	}
	for i := range r.Contents {
		result.Content = append(result.Content, Content{Type: "resource", Resource: &r.Contents[i]})
	}
	for _, message := range r.Messages {
		result.Content = append(result.Content, message.Content)
	}
	return result
}

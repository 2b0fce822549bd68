package client

import (
	"encoding/json"

	"wirecost/arms"
)

// Tool is one entry in a server's list of tools.
type Tool struct {
	Name        string          `json:"name"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// ToolPage is one page of that list.
type ToolPage struct {
	Tools      []Tool `json:"tools"`
	NextCursor string `json:"nextCursor"`
}

// ListTools returns the page at a cursor, which is empty for the first. Later
// calls of these tools send the headers that their schemas ask for.
func (s *Session) ListTools(op *arms.Op, cursor string) (*ToolPage, error) {
	r := request{method: "tools/list"}
	if cursor != "" {
		r.params = r.params.add("cursor", encode(cursor))
	}
	page, err := call[ToolPage](s, op, r)
	if err != nil {
		return nil, err
	}
	for _, tool := range page.Tools {
		s.mirrors[tool.Name] = findMirrors(tool.InputSchema, nil)
	}
	return page, nil
}

// ToolCall holds the parameters of tools/call.
type ToolCall struct {
	Name string
	// Arguments is a JSON object on one line.
	Arguments json.RawMessage
	// Progress, if set, asks for progress notifications and gets the message of each.
	Progress func(message string)
	// InputResponses and RequestState answer an earlier result that asked for input.
	InputResponses InputResponses
	RequestState   string
}

// CallTool calls a tool and waits for its result, which may report an error of the tool's own.
func (s *Session) CallTool(op *arms.Op, tool ToolCall) (*ToolResult, error) {
	return call[ToolResult](s, op, s.toolRequest(tool))
}

func (s *Session) toolRequest(tool ToolCall) request {
	const roomForMeta = 320
	params := make(members, 0, len(tool.Arguments)+roomForMeta).
		add("name", encode(tool.Name)).
		add("arguments", tool.Arguments)
	if len(tool.InputResponses) > 0 {
		params = params.add("inputResponses", encode(tool.InputResponses))
	}
	if tool.RequestState != "" {
		params = params.add("requestState", encode(tool.RequestState))
	}
	return request{
		method: "tools/call", params: params, progress: tool.Progress,
		name: tool.Name, mirrored: mirroredHeaders(s.mirrors[tool.Name], tool.Arguments),
	}
}

// InputRequired is the type of a result, and the status of a task, that asks the client for input.
const InputRequired = "input_required"

// ToolResult is the result of tools/call.
type ToolResult struct {
	ResultType    string          `json:"resultType"`
	Content       []Content       `json:"content"`
	Structured    json.RawMessage `json:"structuredContent"`
	IsError       bool            `json:"isError"`
	InputRequests InputRequests   `json:"inputRequests"`
	RequestState  string          `json:"requestState"`
}

// Content is one part of a result.
type Content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// Text returns the text contents, a line each, or else the structured content.
func (r *ToolResult) Text() string {
	text, found := "", false
	for _, part := range r.Content {
		switch {
		case part.Type != "text":
		case found:
			text += "\n" + part.Text
		default:
			text, found = part.Text, true
		}
	}
	if !found {
		return string(r.Structured)
	}
	return text
}

// Err says why this is not the final result of a call that went well, or returns nil.
func (r *ToolResult) Err() error {
	switch {
	case r.IsError:
		return arms.Fail(arms.JobFailed, []byte(r.Text()), "the tool reported an error")
	case r.ResultType == InputRequired:
		return arms.Fail(arms.JobFailed, nil, "the tool asks for input")
	case r.ResultType != "" && r.ResultType != "complete":
		return arms.Fail(arms.Malformed, []byte(r.ResultType), "a result of a type that was not asked for")
	case r.Content == nil && r.Structured == nil:
		return arms.Fail(arms.Malformed, nil, "a tool result without content")
	}
	return nil
}

// InputRequests are a server's questions, by the keys that it chose. Each is a form.
type InputRequests map[string]struct {
	Params struct {
		Schema struct {
			Properties map[string]struct {
				// Type is a JSON Schema type, or a list of them.
				Type json.RawMessage `json:"type"`
			} `json:"properties"`
		} `json:"requestedSchema"`
	} `json:"params"`
}

// InputResponses are the answers to InputRequests, under the same keys.
type InputResponses map[string]InputResponse

// InputResponse is one form, filled in.
type InputResponse struct {
	Action  string                     `json:"action"`
	Content map[string]json.RawMessage `json:"content"`
}

// Answer fills every field of every form with the text: as JSON, if the field is not a string.
func (r InputRequests) Answer(text string) InputResponses {
	responses := InputResponses{}
	for key, form := range r {
		filled := map[string]json.RawMessage{}
		for name, field := range form.Params.Schema.Properties {
			filled[name] = encode(text)
			if string(field.Type) != `"string"` && json.Valid([]byte(text)) {
				filled[name] = json.RawMessage(text)
			}
		}
		responses[key] = InputResponse{Action: "accept", Content: filled}
	}
	return responses
}

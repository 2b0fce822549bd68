package client

import (
	"bytes"
	"encoding/json"

	"wirecost/arms"
)

// UseTools makes later calls of these tools send the headers that their schemas ask for.
func (s *Session) UseTools(tools []arms.Tool) {
	mirrors := map[string][]mirror{}
	for _, tool := range tools {
		var entry struct {
			InputSchema json.RawMessage `json:"inputSchema"`
		}
		if bytes.Contains(tool.JSON, []byte("x-mcp-header")) && json.Unmarshal(tool.JSON, &entry) == nil {
			mirrors[tool.Name] = findMirrors(entry.InputSchema, nil)
		}
	}
	s.mirrors.Store(&mirrors)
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
	return callAndFollow[ToolResult](s, op, s.toolRequest(tool))
}

func (s *Session) toolRequest(tool ToolCall) request {
	const roomForMeta = 320
	params := make(members, 0, len(tool.Arguments)+roomForMeta).
		add("name", encode(tool.Name)).
		add("arguments", tool.Arguments).
		withInput(tool.InputResponses, tool.RequestState)
	return request{
		method: "tools/call", params: params, progress: tool.Progress,
		name: tool.Name, mirrored: mirroredHeaders((*s.mirrors.Load())[tool.Name], tool.Arguments),
	}
}

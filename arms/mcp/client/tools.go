package client

import (
	"encoding/json"
	"errors"

	"wirecost/arms"
)

// Tool is one entry in a server's list of tools.
type Tool struct {
	Name        string          `json:"name"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// ToolPage is one page of that list.
type ToolPage struct {
	Tools []Tool `json:"tools"`
	// NextCursor is nil on the last page. An empty cursor is a cursor like any other.
	NextCursor *string `json:"nextCursor"`
}

// ToolList is the whole list.
type ToolList struct {
	Tools []Tool
	// Note, if set, says why the list was taken to end where it does.
	Note string
}

// maxPages ends a list whose cursors never do.
const maxPages = 1000

// ListTools returns the server's tools. Later calls of them send the headers that their schemas ask for.
func (s *Session) ListTools(op *arms.Op) (ToolList, error) {
	list, err := CollectTools(func(cursor *string) (*ToolPage, error) {
		r := request{method: "tools/list"}
		if cursor != nil {
			r.params = r.params.add("cursor", encode(cursor))
		}
		return call[ToolPage](s, op, r)
	})
	for _, tool := range list.Tools {
		s.mirrors[tool.Name] = findMirrors(tool.InputSchema, nil)
	}
	return list, err
}

// CollectTools fetches one page after another, starting with a nil cursor. It lists each tool once.
func CollectTools(fetch func(cursor *string) (*ToolPage, error)) (list ToolList, _ error) {
	var cursor *string
	cursors, names := map[string]bool{}, map[string]bool{}
	for range maxPages {
		page, err := fetch(cursor)
		if _, refused := errors.AsType[*Error](err); refused && cursor != nil && *cursor == "" {
			list.Note = "tools/list gave an empty cursor and then refused it, so the list was taken to end there"
			return list, nil
		} else if err != nil {
			return list, err
		}
		for _, tool := range page.Tools {
			if !names[tool.Name] {
				names[tool.Name], list.Tools = true, append(list.Tools, tool)
			}
		}
		if cursor = page.NextCursor; cursor == nil {
			return list, nil
		}
		if cursors[*cursor] {
			list.Note = "tools/list repeated a cursor, so the list was taken to end there"
			return list, nil
		}
		cursors[*cursor] = true
	}
	return list, arms.Fail(arms.TooLarge, nil, "the list goes on past %d pages", maxPages)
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

package arms

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
)

// Tool is one entry in a server's list of tools.
type Tool struct {
	Name string
	// JSON is the whole entry as the server sent it. An official client has decoded it and encoded it again.
	JSON json.RawMessage
}

// Lister is a Client that can tell what its server offers.
type Lister interface {
	// ListTools is ActionList with the list itself as the result.
	ListTools(op *Op) (ToolList, error)
	// AwaitTools lists again until the tools are enough, or have stopped growing for a second. It returns
	// those that were listed before at once if the server does not say that its list may change.
	AwaitTools(op *Op, listed []Tool, enough func([]Tool) bool) []Tool
	// CountOthers lists the resources and the prompts, over all pages. It asks only for what the server declares.
	CountOthers(op *Op) (resources, prompts int, err error)
}

// ToolList is all the pages of a server's list of tools.
type ToolList struct {
	Tools []Tool
	// Bytes is the size of each page's JSON result, summed, without the JSON-RPC envelope.
	Bytes int
	// Note, if set, says why the list was taken to end where it does.
	Note string
}

// Definition returns the tool as a model is given it: the compact JSON of its name,
// description and input schema, in that order, with the schema's keys as they were sent.
func (t Tool) Definition() string {
	var parts struct {
		Name        json.RawMessage `json:"name,omitempty"`
		Description json.RawMessage `json:"description,omitempty"`
		InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	}
	_ = json.Unmarshal(t.JSON, &parts) // what is no object has no parts
	return PlainJSON(EncodePlainly(parts))
}

// ForModel is false for a tool that its server offers only to an app's own interface.
func (t Tool) ForModel() bool {
	var entry struct {
		Meta struct {
			UI struct {
				Visibility []string `json:"visibility"`
			} `json:"ui"`
		} `json:"_meta"`
	}
	_ = json.Unmarshal(t.JSON, &entry) // another shape hides nothing
	return entry.Meta.UI.Visibility == nil || slices.Contains(entry.Meta.UI.Visibility, "model")
}

// HasTools returns a test for whether a list has all these names.
func HasTools(names ...string) func([]Tool) bool {
	return func(tools []Tool) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			return !slices.ContainsFunc(tools, func(tool Tool) bool { return tool.Name == name })
		})
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// PlainJSON returns valid JSON without the spaces and escapes that it does not need, and with
// its keys in their order. Servers write "<" or "é" in different ways, and a model sees none of that.
func PlainJSON(value json.RawMessage) string {
	compact := EncodePlainly(value)
	if !bytes.Contains(compact, []byte(`\u`)) && !bytes.Contains(compact, []byte(`\/`)) {
		return string(compact)
	}
	return string(jsonString.ReplaceAllFunc(compact, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // a string in valid JSON always decodes
		return EncodePlainly(text)
	}))
}

// EncodePlainly returns JSON without the escapes for HTML. It is for values that always encode.
func EncodePlainly(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

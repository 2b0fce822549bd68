package survey

import (
	"testing"

	"wirecost/arms"
	"wirecost/internal/store"
)

func TestTheExampleIsTheSafestCall(t *testing.T) {
	const readOnly = `"annotations": {"readOnlyHint": true}`
	// Each tool is a better choice than all before it.
	var tools []arms.Tool
	for _, c := range []struct {
		name, definition string
		want             *store.ExampleCall
	}{
		{"get_and_delete", `{"annotations": {"readOnlyHint": false}}`, nil},
		{"get-env", `{` + readOnly + `}`, nil},
		{"frob", `{}`, &store.ExampleCall{Input: "{}", Doubts: store.MayWrite | store.NamedOtherwise}},
		{"list_all", `{}`, &store.ExampleCall{Input: "{}", Doubts: store.MayWrite}},
		{"find", `{` + readOnly + `, "inputSchema": {"required": ["q", "n"],
			"properties": {"n": {"type": "integer"}}}}`,
			&store.ExampleCall{Input: `{"n":1,"q":"hello"}`, Doubts: store.MadeUpInput}},
		{"show", `{` + readOnly + `, "inputSchema": {"required": ["k"], "properties": {"k": {"enum": ["a", "b"]}}}}`,
			&store.ExampleCall{Input: `{"k":"a"}`}},
	} {
		tools = append(tools, arms.Tool{Name: c.name, JSON: []byte(c.definition)})
		if c.want != nil {
			c.want.Tool = c.name
		}
		if got := exampleCall(tools); (got == nil) != (c.want == nil) || got != nil && *got != *c.want {
			t.Errorf("with %s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

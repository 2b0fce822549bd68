package survey

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/store"
)

// definition is the part of a tool that tells whether and how to call it.
type definition struct {
	Annotations struct {
		ReadOnly *bool `json:"readOnlyHint"`
	} `json:"annotations"`
	InputSchema struct {
		Required   []string            `json:"required"`
		Properties map[string]property `json:"properties"`
	} `json:"inputSchema"`
}

type property struct {
	Type     json.RawMessage   `json:"type"`
	Default  json.RawMessage   `json:"default"`
	Examples []json.RawMessage `json:"examples"`
	Enum     []json.RawMessage `json:"enum"`
}

var (
	// unsuited matches tools whose result is likely to be secret, and would show in a report.
	unsuited = regexp.MustCompile(`(?i)env|secret|token|credential|password|config|\{\{|\$\{`)
	// reads matches the names of tools that are likely to change nothing.
	reads = regexp.MustCompile(`(?i)^(get|list|read|search|echo|ping)`)
	// madeUp has a value for each type of a schema.
	madeUp = map[string]string{
		`"number"`: "1", `"integer"`: "1", `"boolean"`: "false", `"array"`: "[]", `"object"`: "{}",
	}
)

// exampleCall returns the call that is safest to repeat and likeliest to work, or nil. It
// never chooses a tool which says that it changes something.
func exampleCall(tools []arms.Tool) *store.ExampleCall {
	var calls []store.ExampleCall
	for _, tool := range tools {
		var d definition
		_ = json.Unmarshal(tool.JSON, &d) // what has another shape stays empty
		declared := d.Annotations.ReadOnly
		if declared != nil && !*declared || unsuited.MatchString(tool.Name) {
			continue
		}
		call, input := store.ExampleCall{Tool: tool.Name}, map[string]json.RawMessage{}
		if declared == nil {
			if call.Doubts = store.MayWrite; !reads.MatchString(tool.Name) {
				call.Doubts |= store.NamedOtherwise
			}
		}
		for _, name := range d.InputSchema.Required {
			p := d.InputSchema.Properties[name]
			if known := slices.Concat(p.Examples, p.Enum); p.Default != nil {
				input[name] = p.Default
			} else if len(known) > 0 {
				input[name] = known[0]
			} else {
				input[name] = json.RawMessage(cmp.Or(madeUp[string(p.Type)], `"hello"`))
				call.Doubts |= store.MadeUpInput
			}
		}
		text, _ := json.Marshal(input) // its values were decoded from JSON
		call.Input = string(text)
		// An input has no way to write {{ as text.
		if !strings.Contains(arms.PlainJSON(text), "{{") {
			calls = append(calls, call)
		}
	}
	if len(calls) == 0 {
		return nil
	}
	return new(slices.MinFunc(calls, func(a, b store.ExampleCall) int { return cmp.Compare(a.Doubts, b.Doubts) }))
}

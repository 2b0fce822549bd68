// Package catalog holds what the built-in MCP server offers under the arm key tools:
// tools like those of an office application, one resource and one prompt.
//
// The tools are there to be listed, so that a script pays for a list of a real
// server's size. Servers in other runtimes get the Catalog as JSON, and so list the same text.
package catalog

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"wirecost/arms"
)

// MaxTools is the most tools that the server lists.
const MaxTools = 1000

// ownTools are those that every built-in server writes by itself, the most needed first.
var ownTools = []string{arms.WorkCall, "start", "status", "cancel", "answer"}

// Catalog is what a server adds to its own tools, and which of those it leaves out.
type Catalog struct {
	Omit  []string `json:"omit"`
	Tools []Tool   `json:"tools"`
	// Refusal is the error with which each of Tools answers a call.
	Refusal  string   `json:"refusal"`
	Resource Resource `json:"resource"`
	Prompt   Prompt   `json:"prompt"`
}

// Tool is a tool's definition.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// Resource is a text with an address.
type Resource struct {
	URI      string `json:"uri"`
	Name     string `json:"name"`
	MIMEType string `json:"mime_type"`
	Text     string `json:"text"`
}

// Prompt gives one message from the user. Its optional argument style takes the place of {style} in Text.
type Prompt struct {
	Name         string `json:"name"`
	Description  string `json:"description"`
	Text         string `json:"text"`
	DefaultStyle string `json:"default_style"`
}

// For returns the catalog that an arm's options ask for, or nil.
func For(options arms.Options) *Catalog {
	count, err := strconv.Atoi(options["tools"])
	if err != nil {
		return nil
	}
	c := &Catalog{
		Omit: ownTools[min(count, len(ownTools)):], Tools: []Tool{},
		Refusal:  "this tool is only there to be listed; call " + arms.WorkCall,
		Resource: Resource{URI: "file:///notes.md", Name: "notes", MIMEType: "text/markdown", Text: notes},
		Prompt: Prompt{
			Name: "summarise", Description: "Summarise the notes.", DefaultStyle: "plain",
			Text: "Summarise these notes in a {style} style. Keep every date.\n\n" + notes,
		},
	}
	for i := range count - len(ownTools) {
		c.Tools = append(c.Tools, tool(i))
	}
	return c
}

// tool pairs each action with each thing. Past the last pair, the names get a version.
func tool(index int) Tool {
	action, pair := actions[index%len(actions)], index/len(actions)
	fill := strings.NewReplacer("THING", things[pair%len(things)], "\n", "", "\t", "").Replace
	name := fill(action.name)
	if version := pair/len(things) + 1; version > 1 {
		name += fmt.Sprint("_v", version)
	}
	return Tool{Name: name, Description: fill(action.description), InputSchema: json.RawMessage(fill(action.schema))}
}

const notes = `# Planning notes

## Decided
- The importer ships on 3 March. Files above 2 GB are refused with a clear message.
- Search moves to the new index once a week of results matches the old one.
- Invoices keep their numbers when a customer is merged into another.

## Open
- The nightly export takes four hours, and nobody has profiled it yet.
- Support wants tickets to show the customer's time zone.
- The contract for storage ends on 30 June, and two offers are still missing.
`

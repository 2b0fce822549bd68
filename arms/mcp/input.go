package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/google/jsonschema-go/jsonschema"

	"wirecost/arms"
	"wirecost/workloads"
)

func checkInput(input json.RawMessage) error {
	if !bytes.HasPrefix(bytes.TrimSpace(input), []byte("{")) {
		return errors.New(`MCP takes arguments as an object of names and values, such as {"query": "{{text}}"}`)
	}
	return nil
}

// sampleJob fills the placeholders of an input that is checked before any job exists.
var sampleJob = workloads.Job{Text: "hello-world", WorkMS: 1, Steps: 1}

// Check implements arms.StepClient.
func (c *toolClient) Check(call *arms.Call) (warning string, err error) {
	config := c.config.With(call)
	switch {
	case call != nil && call.Action == arms.ActionPrompt:
		if json.Unmarshal(config.Arguments(sampleJob), new(map[string]string)) != nil {
			warning = fmt.Sprintf("the arguments of the prompt %q must all be strings; put each in quotes", call.Target)
		}
		return warning, nil
	case call != nil && call.Action != arms.ActionCall:
		return "", nil
	}
	name := toolName(config)
	at := slices.IndexFunc(c.info.Tools, func(tool arms.Tool) bool { return tool.Name == name })
	if at < 0 {
		return "", unknownTool(name, c.info.Tools)
	}
	if config.Call == "" && config.Input == nil && !config.Foreign {
		return "", nil
	}
	job := sampleJob
	if config.Input == nil {
		job = workloads.Job{Text: job.Text} // the other fields are sent only if a scenario sets them
	}
	var arguments any
	schema := c.schemaOf(c.info.Tools[at])
	if schema == nil || json.Unmarshal(config.Arguments(job), &arguments) != nil {
		return "", nil //nolint:nilerr // what cannot be checked here is left to the server
	}
	if err := schema.Validate(arguments); err != nil {
		const broken = "the input breaks the schema of the tool %q, so its calls are likely to fail; correct input: %s"
		return fmt.Sprintf(broken, name, plainViolation(err)), nil
	}
	return "", nil
}

var violationPlace = regexp.MustCompile(`^(?:validating (\S+): )+`)

// plainViolation keeps only the innermost of the places that the validator names.
func plainViolation(err error) string {
	text := violationPlace.ReplaceAllString(err.Error(), "$1: ")
	return strings.TrimPrefix(strings.TrimPrefix(text, "root: "), "/properties/")
}

// maxNamed is how many tools a message names.
const maxNamed = 20

func unknownTool(name string, tools []arms.Tool) error {
	if len(tools) == 0 {
		return fmt.Errorf("the server has no tool %q, nor any other", name)
	}
	var names []string
	distance := map[string]int{}
	for _, tool := range tools {
		typed, listed := strings.ToLower(name), strings.ToLower(tool.Name)
		names, distance[tool.Name] = append(names, tool.Name), levenshtein.ComputeDistance(typed, listed)
		if strings.Contains(listed, typed) {
			distance[tool.Name] = min(distance[tool.Name], 1)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(distance[a]-distance[b], cmp.Compare(a, b)) })
	near := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return distance[other] > 1+len(name)/4 })
	switch {
	case len(near) > 0:
		return fmt.Errorf("the server has no tool %q; set call to one of the nearest: %q",
			name, near[:min(len(near), maxNamed)])
	case len(names) > maxNamed:
		return fmt.Errorf("the server has no tool %q; set call to one of %q and %d more",
			name, names[:maxNamed], len(names)-maxNamed)
	}
	slices.Sort(names)
	return fmt.Errorf("the server has no tool %q; set call to one of %q", name, names)
}

// schemaOf returns a tool's input schema, or nil if it cannot be checked. It fetches nothing.
func (c *toolClient) schemaOf(tool arms.Tool) *jsonschema.Resolved {
	if known, ok := c.schemas.Load(tool.Name); ok {
		return known.(*jsonschema.Resolved)
	}
	var entry struct {
		Schema json.RawMessage `json:"inputSchema"`
	}
	var schema jsonschema.Schema
	var resolved *jsonschema.Resolved
	if json.Unmarshal(tool.JSON, &entry) == nil && json.Unmarshal(entry.Schema, &schema) == nil &&
		knownDialect.MatchString(schema.Schema) && !mayLoop(entry.Schema) {
		resolved, _ = schema.Resolve(nil) // a schema that cannot be read is the server's own affair
	}
	c.schemas.Store(tool.Name, resolved)
	return resolved
}

var (
	knownDialect = regexp.MustCompile(
		`^(|https?://json-schema.org/draft-07/schema#|https://json-schema.org/draft/2020-12/schema)$`)
	reference = regexp.MustCompile(`"\$(?:ref|dynamicRef|id)":"([^"]*)"`)
)

// mayLoop reports whether a reference might lead back to itself without moving into the
// input. The validator would follow it until the stack overflows, which ends the program.
func mayLoop(schema json.RawMessage) bool {
	var root any
	_ = json.Unmarshal(schema, &root) // it was read before
	for _, match := range reference.FindAllStringSubmatch(arms.PlainJSON(schema), -1) {
		pointer, err := url.PathUnescape(match[1])
		path := strings.Split(pointer, "/")
		target := root
		for _, key := range path[1:] {
			object, _ := target.(map[string]any)
			target = object[key]
		}
		if err != nil || path[0] != "#" || target == nil || refersOn(target) {
			return true
		}
	}
	return false
}

// refersOn reports whether a schema holds a reference that applies to the same value as it does.
func refersOn(schema any) bool {
	switch schema := schema.(type) {
	case []any:
		return slices.ContainsFunc(schema, refersOn)
	case map[string]any:
		for key, value := range schema {
			inner := slices.Contains([]string{"properties", "items", "additionalProperties", "$defs", "definitions"},
				key)
			if key == "$ref" || key == "$dynamicRef" || !inner && refersOn(value) {
				return true
			}
		}
	}
	return false
}

package client

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"wirecost/arms"
)

// headerValue wraps in base64 what a header cannot carry as it is.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	plain := text == strings.TrimSpace(text) && !strings.ContainsFunc(text, unprintable)
	if plain && (!strings.HasPrefix(text, prefix) || !strings.HasSuffix(text, suffix)) {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}

// mirror is an argument that a tool's schema wants repeated in a header.
type mirror struct {
	path   []string
	header string
}

// findMirrors walks the part of a schema that describes the argument at path.
func findMirrors(schema json.RawMessage, path []string) []mirror {
	var node struct {
		Header     string                     `json:"x-mcp-header"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	const maxDepth = 16
	if len(path) > maxDepth || json.Unmarshal(schema, &node) != nil {
		return nil // a schema may also be true or false
	}
	var mirrors []mirror
	if path != nil && httpguts.ValidHeaderFieldName(node.Header) {
		mirrors = append(mirrors, mirror{path: path, header: "Mcp-Param-" + node.Header})
	}
	for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
		mirrors = append(mirrors, findMirrors(node.Properties[name], append(slices.Clip(path), name))...)
	}
	return mirrors
}

func mirroredHeaders(mirrors []mirror, arguments json.RawMessage) []arms.Header {
	var headers []arms.Header
	for _, mirror := range mirrors {
		value := arguments
		for _, name := range mirror.path {
			var object map[string]json.RawMessage
			_ = json.Unmarshal(value, &object) // what is no object has no members
			value = object[name]
		}
		if value == nil || string(value) == "null" {
			continue
		}
		text := string(value)
		_ = json.Unmarshal(value, &text) // a number or a boolean stays as written
		headers = append(headers, arms.Header{Name: mirror.header, Value: headerValue(text)})
	}
	return headers
}

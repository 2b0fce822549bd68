package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

type jsonText = json.RawMessage

var command = value[[]string]{schema: listOf(text).schema, read: func(n *node) ([]string, error) {
	if n.kind == scalarNode && strings.ContainsAny(n.text, " \t\n") {
		return nil, errors.New("no shell splits this; write a list of arguments, as in [node, server.js]")
	}
	return listOf(text).read(n)
}}

// authKind never repeats a wrong value, which is likely to be the token itself.
var authKind = value[Auth]{schema: oneOf(NoAuth, Bearer).schema, read: func(n *node) (Auth, error) {
	auth, err := oneOf(NoAuth, Bearer).read(n)
	if err != nil && nearest(n.text, []string{string(NoAuth), string(Bearer)}) == "" {
		err = errors.New("choose none or bearer; the credential itself goes in token")
	}
	return auth, err
}}

var jsonTemplate = value[jsonText]{
	schema: func() *jsonschema.Schema { return &jsonschema.Schema{} },
	read: func(n *node) (jsonText, error) {
		if n.kind == nullNode {
			return nil, errors.New("has no value; write {} for a call without arguments")
		}
		return appendJSON(nil, n), nil
	},
}

var jsonLiteral = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$`)

// appendJSON keeps the order of keys and the digits of numbers as they were typed.
func appendJSON(out []byte, n *node) []byte {
	switch n.kind {
	case nullNode:
		return append(out, "null"...)
	case listNode:
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, ']')
	case mapNode:
		out = append(out, '{')
		for i, e := range n.entries {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(append(out, `"`+jsonEscape(e.key)+`":`...), e.value)
		}
		return append(out, '}')
	}
	if lower := strings.ToLower(n.text); n.bare && jsonLiteral.MatchString(lower) {
		return append(out, lower...)
	}
	return append(out, `"`+jsonEscape(n.text)+`"`...)
}

// jsonEscape returns a text as it stands between the quotes of a JSON string.
func jsonEscape(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return out.String()[1 : out.Len()-2]
}

// absolute resolves a path as its author meant it. No shell sees the ~ inside an arm.
func absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func pemFile(dir string) value[string] {
	return value[string]{schema: typed("string"), read: func(n *node) (string, error) {
		path, err := expanded(n)
		if err != nil {
			return "", err
		}
		// The text is not repeated: it may be a key, given in place of its file.
		path = absolute(dir, path)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return "", fmt.Errorf("there is no such PEM file; a relative path starts at %s", dir)
		}
		return path, nil
	}}
}

// sdkText is read as it is typed; resolveSDK gives it its meaning once the runtime is known.
var sdkText = value[string]{schema: typed("string", "number"), read: func(n *node) (string, error) {
	if _, err := nonEmptyText.read(n); err != nil {
		return "", err
	}
	return expanded(n)
}}

var placeholder = regexp.MustCompile(`\{\{ *([\w.]+) *\}\}`)

// checkPlaceholders catches a misspelt {{word}}, which would go out as it stands.
// Others may be meant for the server.
func checkPlaceholders(key, s string, known ...string) error {
	for _, found := range placeholder.FindAllStringSubmatch(s, -1) {
		meant := nearest(found[1], known)
		if meant != "" && !slices.Contains(known, found[0][2:len(found[0])-2]) {
			return keyError(key, "%s is not filled in; did you mean {{%s}}?", found[0], meant)
		}
	}
	return nil
}

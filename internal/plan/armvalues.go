package plan

import (
	"cmp"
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
var authKind = value[Auth]{schema: oneOf(NoAuth, Bearer, OAuth).schema, read: func(n *node) (Auth, error) {
	auth, err := oneOf(NoAuth, Bearer, OAuth).read(n)
	if err != nil && nearest(n.text, []string{string(NoAuth), string(Bearer), string(OAuth)}) == "" {
		err = errors.New("choose none, bearer or oauth; the credential itself goes in token")
	}
	return auth, err
}}

var jsonTemplate = value[jsonText]{
	schema: &jsonschema.Schema{},
	read: func(n *node) (jsonText, error) {
		if n.kind == nullNode {
			return nil, errors.New("has no value; write {} for a call without arguments")
		}
		return appendJSON(nil, n), nil
	},
}

var answerObject = value[jsonText]{schema: typed("object"), read: func(n *node) (jsonText, error) {
	if n.kind != mapNode {
		return nil, errors.New("is a mapping of the question's fields to values, such as {target: staging}")
	}
	return appendJSON(nil, n), nil
}}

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

// pathFrom reads the path of a file or folder that exists. A relative one starts at dir.
func pathFrom(dir string) value[string] {
	return parsed(typed("string"), func(s string) (string, error) {
		if s == "" || !exists(absolute(dir, s)) {
			return "", fmt.Errorf("does not exist; a relative path starts at %s", dir)
		}
		return absolute(dir, s), nil
	})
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

var (
	placeholder       = regexp.MustCompile(`\{\{ *([\w.]+) *\}\}`)
	inputPlaceholders = []string{"text", "seq", "work_ms", "steps"}
)

// checkMisspelt catches a misspelt {{word}}, which would go out as it stands.
// Others may be meant for the program that gets the text.
func checkMisspelt(s string, known ...string) error {
	for _, found := range placeholder.FindAllStringSubmatch(s, -1) {
		meant := nearest(found[1], known)
		if meant != "" && !slices.Contains(known, found[0][2:len(found[0])-2]) {
			return fmt.Errorf("%s is not filled in; did you mean {{%s}}?", found[0], meant)
		}
	}
	return nil
}

// checkAllPlaceholders refuses every {{word}} but the known ones.
func checkAllPlaceholders(s string, known []string) error {
	for _, found := range placeholder.FindAllString(s, -1) {
		if !slices.Contains(known, found[2:len(found)-2]) {
			return cmp.Or(checkMisspelt(found, known...),
				fmt.Errorf("%s is not filled in; only {{%s}} are", found, strings.Join(known, "}}, {{")))
		}
	}
	return nil
}

// checkCall checks the texts that make up a call.
func (a Arm) checkCall() error {
	return cmp.Or(
		firstBroken(rule{"call", breaksLine(a.Call), "holds a line break or another control character"}),
		inKey("call", checkAllPlaceholders(a.Call, inputPlaceholders[:2])),
		inKey("input", checkAllPlaceholders(string(a.Input), inputPlaceholders)),
		firstBroken(rule{"answer", placeholder.Match(a.Answer), "is sent as it stands, so it takes no {{word}}"}),
		inKey("expect", checkAllPlaceholders(a.Expect, inputPlaceholders[:2])),
	)
}

// inKey names the key that an error concerns. It returns nil for nil.
func inKey(key string, err error) error {
	if err == nil {
		return nil
	}
	return keyError(key, "%v", err)
}

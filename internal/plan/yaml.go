package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const quoteBraces = `put quotes around a value that holds {{…}} or ${…}`

// yamlReader turns YAML into nodes. An alias shares its anchor's node, so a
// file whose aliases would expand to gigabytes is refused without expanding them.
type yamlReader struct {
	place   func(line int) string
	anchors map[string]*node
}

// readYAML returns the one document in a text, or a null node if there is none.
func readYAML(text string, place func(line int) string) (*node, error) {
	r := yamlReader{place, map[string]*node{}}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	tokens := tokenize(text)
	if err := r.checkShape(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, r.syntaxError(text, err)
	}
	root := &node{at: place(1), kind: nullNode}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		next, err := r.convert(document.Body)
		switch {
		case err != nil:
			return nil, err
		case root.kind == nullNode:
			root = next
		case next.kind != nullNode:
			return nil, errorAt(next.at, "", "a second YAML document starts here; keep one plan in each file")
		}
	}
	return root, nil
}

// level is an open collection. Those in brackets have no column.
type level struct {
	column, keyLength int
	flowList          bool
}

// checkShape refuses what would cost the parser quadratic time or memory: it
// copies the path of keys for every value, and all tokens for every empty one.
func (r yamlReader) checkShape(tokens token.Tokens) error {
	var open []level
	entries := 0
	for _, t := range tokens {
		inFlow := len(open) > 0 && open[len(open)-1].column == 0
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, level{flowList: t.Type == token.SequenceStartType})
		case token.SequenceEndType, token.MappingEndType:
			open = open[:max(len(open)-1, 0)]
		case token.CollectEntryType:
			if inFlow && !open[len(open)-1].flowList {
				entries++
			}
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			entries++
			start := t
			if t.Type == token.MappingValueType && t.Prev != nil {
				start = t.Prev
			}
			if !inFlow {
				open = indent(open, max(start.Position.Column, 1))
			}
			open[len(open)-1].keyLength = len(start.Value)
		default:
			continue
		}
		path := 0
		for _, l := range open {
			path += l.keyLength
		}
		switch {
		case len(open) > maxDepth:
			return tooDeep(r.place(t.Position.Line))
		case path > maxKeyPath:
			return errorAt(r.place(t.Position.Line), "",
				"this key and those around it are longer than the limit of %d bytes", maxKeyPath)
		case entries > maxEntries:
			return errorAt(r.place(t.Position.Line), "", "the plan has more than the limit of %d entries", maxEntries)
		}
	}
	return nil
}

// indent closes the levels to the right of a column, and opens one there if it is new.
func indent(open []level, column int) []level {
	for len(open) > 0 && open[len(open)-1].column > column {
		open = open[:len(open)-1]
	}
	if len(open) == 0 || open[len(open)-1].column < column {
		open = append(open, level{column: column})
	}
	return open
}

func tooDeep(at string) error {
	return errorAt(at, "", "nested deeper than the limit of %d levels", maxDepth)
}

var quotedSource = regexp.MustCompile(`(?s) ?(".{4,}"|'[^']{4,}')`)

// syntaxError keeps the parser's reason and drops all that it quotes from
// the source, which may hold secrets.
func (r yamlReader) syntaxError(text string, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return errorAt(r.place(1), "", "this is not valid YAML")
	}
	lines := strings.Split(text, "\n")
	number := min(max(syntax.GetToken().Position.Line, 1), len(lines))
	cause := quotedSource.ReplaceAllString(syntax.GetMessage(), "")
	switch line := lines[number-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		cause = "indent with spaces, not tabs"
	case strings.Contains(line, "\u00a0"):
		cause = "the line holds a no-break space; type a plain one"
	case strings.Contains(line, "{{") || strings.Contains(line, "${"):
		cause += "; " + quoteBraces
	}
	return errorAt(r.place(number), "", "not valid YAML: %s", cause)
}

func (r yamlReader) convert(source ast.Node) (*node, error) {
	n := &node{at: r.place(source.GetToken().Position.Line), size: 1}
	switch source := source.(type) {
	case *ast.AnchorNode:
		value, err := r.convert(source.Value)
		r.anchors[source.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		if value := r.anchors[source.Value.GetToken().Value]; value != nil {
			return value, nil
		}
		return nil, errorAt(n.at, "",
			"this alias has no anchor before it; put quotes around a value that starts with *")
	case *ast.TagNode:
		if source.Start.Value != "!!str" || source.Value == nil {
			return nil, errorAt(n.at, "", "plans have no YAML tags; put quotes around a value that starts with !")
		}
		value, err := r.convert(source.Value)
		if err != nil {
			return nil, err
		}
		*n = *value
		n.bare = false
	case *ast.MappingKeyNode:
		return r.convert(source.Value)
	case *ast.MappingNode:
		if err := r.fillMap(n, source.Values); err != nil {
			return nil, err
		}
	case *ast.SequenceNode:
		n.kind = listNode
		for _, value := range source.Values {
			item, err := r.convert(value)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
			n.size, n.depth = min(n.size+item.size, maxSize+1), max(n.depth, item.depth+1)
		}
	case *ast.NullNode:
		n.kind = nullNode
	case *ast.LiteralNode:
		n.text = source.Value.Value
	case ast.ScalarNode:
		t := source.GetToken()
		n.text, n.bare = t.Value, t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	default:
		return nil, errorAt(n.at, "", "plans do not use this kind of YAML")
	}
	if n.size += len(n.text); n.size > maxSize {
		return nil, errorAt(n.at, "", "with its aliases expanded, the plan is larger than the limit of 1 MiB")
	}
	if n.depth > maxDepth {
		return nil, tooDeep(n.at)
	}
	return n, nil
}

// fillMap reads a mapping. Its own keys win over merged ones, and of those the first.
func (r yamlReader) fillMap(n *node, pairs []*ast.MappingValueNode) error {
	n.kind = mapNode
	seen := map[string]string{}
	var merged []entry
	for _, pair := range pairs {
		key, err := r.convert(pair.Key)
		if err != nil {
			return err
		}
		value, err := r.convert(pair.Value)
		if err != nil {
			return err
		}
		n.size, n.depth = n.size+len(key.text)+value.size, max(n.depth, value.depth+1)
		switch {
		case n.size > maxSize:
			return nil // the caller refuses it
		case key.kind != scalarNode:
			return errorAt(key.at, "", "a key must be text; %s", quoteBraces)
		case pair.Key.IsMergeKey():
			for _, other := range value.list() {
				if other.kind != mapNode {
					return errorAt(key.at, "", "<< takes a mapping or a list of mappings")
				}
				merged = append(merged, other.entries...)
			}
		case seen[key.text] != "":
			return errorAt(key.at, "", "the key %s is set twice; the first is at %s", quoteIfSafe(key.text),
				seen[key.text])
		default:
			seen[key.text] = key.at
			n.entries = append(n.entries, entry{key.at, key.text, value})
		}
	}
	for _, e := range merged {
		if seen[e.key] == "" {
			seen[e.key] = e.at
			n.entries = append(n.entries, e)
		}
	}
	return nil
}

func inFile(filename string) func(int) string {
	return func(line int) string { return fmt.Sprintf("%s:%d", filename, line) }
}

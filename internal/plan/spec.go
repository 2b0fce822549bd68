package plan

import (
	"regexp"
	"slices"
	"strings"

	"wirecost/arms"
)

// specPart is one key=value of an arm written as PROTOCOL[,key=value...].
type specPart struct{ key, value string }

var nextPart = regexp.MustCompile(`, *[A-Za-z_][\w.-]* *=`)

// splitSpec cuts an arm at each comma that is followed by a key, except inside
// a value in brackets or quotes. The first part has no key, unless it is protocol=.
func splitSpec(spec string) []specPart {
	first, rest, more := strings.Cut(spec, ",")
	parts := []specPart{{value: strings.TrimSpace(strings.TrimPrefix(first, "protocol="))}}
	for more {
		end := strings.IndexAny(rest, ",=")
		if end < 0 || rest[end] == ',' {
			first, rest, more = strings.Cut(rest, ",")
			parts = append(parts, specPart{value: strings.TrimSpace(first)})
			continue
		}
		part := specPart{key: strings.TrimSpace(rest[:end])}
		part.value = strings.TrimLeft(rest[end+1:], " ")
		skip := 0
		if part.isYAML() {
			skip = closedAt(part.value)
		}
		next := nextPart.FindStringIndex(part.value[skip:])
		if more = next != nil; more {
			part.value, rest = part.value[:skip+next[0]], part.value[skip+next[0]+1:]
		}
		part.value = strings.TrimSpace(part.value)
		parts = append(parts, part)
	}
	return parts
}

// isYAML tells a collection or a quoted text from a text that stands as it is.
func (p specPart) isYAML() bool {
	if strings.HasPrefix(p.value, `"`) || strings.HasPrefix(p.value, "'") {
		return true
	}
	return slices.Contains([]string{"input", "answer", "command", "build", "before_round", "headers", "env"}, p.key) &&
		(strings.HasPrefix(p.value, "[") || strings.HasPrefix(p.value, "{") && !strings.HasPrefix(p.value, "{{"))
}

// closedAt returns where the bracket or quote that opens a text is closed.
func closedAt(s string) int {
	depth, quote, last := 0, byte(0), byte('[')
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(s[i:], "''"):
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && strings.IndexByte("[{,:", last) >= 0:
			quote = c
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
		if depth == 0 && quote == 0 {
			return i + 1
		}
		if s[i] != ' ' {
			last = s[i]
		}
	}
	return len(s)
}

func (p specPart) node(at string) (*node, error) {
	if !p.isYAML() {
		return &node{at: at, text: p.value}, nil
	}
	return readYAML(p.value, func(int) string { return at })
}

// specNode turns the short form of an arm into the mapping that it stands for.
func specNode(at, spec string) (*node, error) {
	parts := splitSpec(spec)
	parts[0].key = "protocol"
	if len(spec) > maxSize || len(parts) > maxDepth*maxDepth {
		return nil, errorAt(at, "", "the arm is longer than any plan may be")
	}
	arm := &node{at: at, kind: mapNode}
	for _, part := range parts {
		if part.key == "" {
			return nil, errorAt(at, "", "%s has no key; an arm is PROTOCOL[,key=value...]", quoteIfSafe(part.value))
		}
		value, err := part.node(at)
		if err != nil {
			return nil, withPlace(at, strings.Split(part.key, ".")[0], err)
		}
		key, name, dotted := strings.Cut(part.key, ".")
		if key != "headers" && key != "env" {
			key = part.key
		} else if dotted {
			value = &node{at: at, kind: mapNode, entries: []entry{{at, name, value}}}
		}
		if earlier := arm.find(key); earlier != nil {
			repeats := func(e entry) bool { return earlier.find(e.key) != nil }
			if isJSONKey(key) || earlier.kind != mapNode || value.kind != mapNode ||
				slices.ContainsFunc(value.entries, repeats) {
				return nil, errorAt(at, "", "the key %s is set twice", quoteIfSafe(key))
			}
			value.entries = append(earlier.entries, value.entries...)
		}
		arm = arm.with(key, value)
	}
	return arm, nil
}

// ArmWords returns what may follow the last comma of an arm that is being typed.
func ArmWords(protocols arms.Set, typed string) []string {
	name, _, more := strings.Cut(typed, ",")
	protocol := protocols.Find(strings.ToLower(name))
	if !more || protocol == nil {
		return protocolNames(protocols)
	}
	var words []string
	for _, k := range append(new(Arm).optionKeys(protocol), new(Arm).keys("")[1:]...) {
		choices := k.schema.Enum
		for _, choice := range choices {
			if word, ok := choice.(string); ok {
				words = append(words, k.name+"="+word)
			}
		}
		if len(choices) == 0 {
			words = append(words, k.name+"=")
		}
	}
	return words
}

// SpecWithout returns an arm that is written as PROTOCOL[,key=value...] without some of its keys.
func SpecWithout(spec string, keys ...string) string {
	parts := splitSpec(spec)
	kept := parts[0].value
	for _, part := range parts[1:] {
		if !slices.Contains(keys, part.key) {
			kept += "," + part.key + "=" + part.value
		}
	}
	return kept
}

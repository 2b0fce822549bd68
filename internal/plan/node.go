package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// node is a value as it was typed, in a file or in a flag. A scalar stays text
// until its key says what it means, so that 1.0 is not 1 and off is not false.
type node struct {
	// at is "file:line", or a flag.
	at   string
	kind nodeKind
	text string
	// bare is set for a scalar without quotes, which may be a JSON number or boolean.
	bare    bool
	items   []*node
	entries []entry
	// size and depth count aliases as expanded.
	size, depth int
}

type nodeKind int

const (
	scalarNode nodeKind = iota
	nullNode
	listNode
	mapNode
)

// entry is a key of a mapping, with the key's own place.
type entry struct {
	at, key string
	value   *node
}

// find returns the value of a key, or nil.
func (n *node) find(key string) *node {
	for _, e := range n.entries {
		if e.key == key {
			return e.value
		}
	}
	return nil
}

// where returns the place of a key, or of the mapping if the key is not in it.
func (n *node) where(key string) string {
	for _, e := range n.entries {
		if e.key == key {
			return e.at
		}
	}
	return n.at
}

// with returns a mapping in which a key is replaced; n may be shared by an alias.
func (n *node) with(key string, value *node) *node {
	changed := n.without(key)
	changed.entries = append(changed.entries, entry{value.at, key, value})
	return changed
}

// without returns a copy of a mapping that lacks a key.
func (n *node) without(key string) *node {
	changed := *n
	changed.entries = slices.DeleteFunc(slices.Clone(n.entries), func(e entry) bool { return e.key == key })
	return &changed
}

// list lets a single value stand for a list of one.
func (n *node) list() []*node {
	if n.kind == listNode {
		return n.items
	}
	return []*node{n}
}

// placedError is an error with its place, and the key that it concerns.
type placedError struct{ at, key, cause string }

func (m *placedError) Error() string {
	if m.key == "" || m.at == flagOf(m.key) {
		return m.at + ": " + m.cause
	}
	return m.at + ": " + m.key + ": " + m.cause
}

func errorAt(at, key, format string, args ...any) error {
	return &placedError{at, key, fmt.Sprintf(format, args...)}
}

// withPlace gives an error the place and the key that it does not have yet.
func withPlace(at, key string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*placedError](err); ok {
		return &placedError{inner.at, cmp.Or(inner.key, key), inner.cause}
	}
	return &placedError{at, key, err.Error()}
}

var plainValue = regexp.MustCompile(`^([a-zA-Z][a-z_-]{0,19}\d?|[-+]?[\d.,_-]{1,24} ?[\pL/%]{0,8}|\$\{\w+\}|)$`)

// quoteIfSafe quotes a word or a quantity for a message. Anything else may be a
// secret typed in the wrong place, and its line must do.
func quoteIfSafe(text string) string {
	if plainValue.MatchString(text) {
		return fmt.Sprintf("%q", text)
	}
	return "this text"
}

// nearest returns the word that was probably meant, or "".
func nearest(typed string, words []string) string {
	typed = strings.ToLower(typed)
	if len(typed) > 40 {
		return ""
	}
	best, least := "", max(2, len(typed)/3)+1
	for _, word := range words {
		distance := levenshtein.ComputeDistance(typed, word)
		if len(typed) >= 3 && strings.HasPrefix(word, typed) {
			distance = min(distance, 2)
		}
		if distance < least && distance < max(len(typed), len(word)) {
			best, least = word, distance
		}
	}
	return best
}

// unknownWord says that a word is not one of the valid ones.
func unknownWord(typed, what string, words []string) error {
	if near := nearest(typed, words); near != "" {
		return fmt.Errorf("%q is not %s; did you mean %q?", typed, what, near)
	}
	return fmt.Errorf("%s is not %s; choose from %s", quoteIfSafe(typed), what, strings.Join(words, ", "))
}

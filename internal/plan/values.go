package plan

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/jsonschema-go/jsonschema"
)

// value is a kind of value: how to read it, and how to describe it to an editor.
type value[V any] struct {
	read   func(*node) (V, error)
	schema *jsonschema.Schema
}

func typed(types ...string) *jsonschema.Schema {
	if len(types) == 1 {
		return &jsonschema.Schema{Type: types[0]}
	}
	return &jsonschema.Schema{Types: types}
}

// text is taken as it is typed.
var text = value[string]{schema: typed("string", "number", "boolean"), read: func(n *node) (string, error) {
	switch n.kind {
	case nullNode:
		return "", errors.New("has no value")
	case listNode:
		return "", errors.New("takes one value, not a list")
	case mapNode:
		return "", errors.New("takes one value, not a mapping; " + quoteBraces)
	}
	return n.text, nil
}}

// nonEmptyText is text that is not empty.
var nonEmptyText = value[string]{schema: typed("string", "number"), read: func(n *node) (string, error) {
	s, err := text.read(n)
	if err == nil && s == "" {
		err = errors.New("is empty")
	}
	return s, err
}}

// parsed makes a value from a parser, which sees the text with its variables
// filled in. Its error continues a sentence that starts with the text as typed.
func parsed[V any](schema *jsonschema.Schema, parse func(string) (V, error)) value[V] {
	return value[V]{schema: schema, read: func(n *node) (v V, err error) {
		s, err := expanded(n)
		if err != nil {
			return v, err
		}
		if v, err = parse(s); err != nil {
			return v, fmt.Errorf("%s %w", quoteIfSafe(n.text), err)
		}
		return v, nil
	}}
}

func expanded(n *node) (string, error) {
	s, err := text.read(n)
	if err != nil {
		return "", err
	}
	s, err = expand(s, func(_, value string) string { return value })
	return strings.TrimSpace(s), err
}

// listOf reads a list, or one value in place of a list.
func listOf[V any](item value[V]) value[[]V] {
	return value[[]V]{
		schema: &jsonschema.Schema{AnyOf: []*jsonschema.Schema{item.schema,
			{Type: "array", Items: item.schema, MinItems: new(1)}}},
		read: func(n *node) ([]V, error) {
			if len(n.list()) == 0 {
				return nil, errors.New("the list is empty")
			}
			var values []V
			for _, element := range n.list() {
				v, err := item.read(element)
				if err != nil {
					return nil, withPlace(element.at, "", err)
				}
				values = append(values, v)
			}
			return values, nil
		},
	}
}

// setOf is listOf without repeats, which would be the same cell twice.
func setOf[V comparable](item value[V]) value[[]V] {
	list := listOf(item)
	return value[[]V]{schema: list.schema, read: func(n *node) ([]V, error) {
		values, err := list.read(n)
		return distinct(values, func(v V) V { return v }), err
	}}
}

func distinct[V any, K comparable](values []V, identity func(V) K) []V {
	seen := map[K]bool{}
	return slices.DeleteFunc(values, func(v V) bool {
		repeat := seen[identity(v)]
		seen[identity(v)] = true
		return repeat
	})
}

var switchWords = map[string]string{"on": "on", "off": "off", "true": "on", "yes": "on", "false": "off", "no": "off"}

// sameWord overlooks case, the spellings of on and off, and those of a number.
func sameWord(typed, word string) bool {
	typed = strings.ToLower(typed)
	a, errA := strconv.ParseFloat(typed, 64)
	b, errB := strconv.ParseFloat(word, 64)
	return typed == word || switchWords[typed] != "" && switchWords[typed] == switchWords[word] || errA == nil &&
		errB == nil && a == b
}

// oneOf reads one of a few words.
func oneOf[W ~string](words ...W) value[W] {
	var plain []string
	var enum []any
	for _, word := range words {
		plain, enum = append(plain, string(word)), append(enum, string(word))
		// An editor reads these as numbers and booleans unless they are quoted.
		if number, err := strconv.ParseFloat(string(word), 64); err == nil {
			enum = append(enum, number)
		} else if state := switchWords[string(word)]; state != "" {
			enum = append(enum, state == "on")
		}
	}
	return value[W]{
		schema: &jsonschema.Schema{Enum: enum},
		read: func(n *node) (W, error) {
			s, err := expanded(n)
			if err != nil {
				return "", err
			}
			if i := slices.IndexFunc(plain, func(word string) bool { return sameWord(s, word) }); i >= 0 {
				return words[i], nil
			}
			return "", unknownWord(n.text, "a valid value", plain)
		},
	}
}

var boolean = parsed(typed("boolean"), func(s string) (bool, error) {
	if !sameWord(s, "on") && !sameWord(s, "off") {
		return false, errors.New("is neither true nor false")
	}
	return sameWord(s, "on"), nil
})

func parseNumber(s string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(s), "_", ""), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func parseWhole(s string, least, most int) (int, error) {
	number, ok := parseNumber(s)
	switch {
	case !ok || number != math.Trunc(number):
		return 0, errors.New("is not a whole number")
	case number < float64(least):
		return 0, fmt.Errorf("is too small; the least is %d", least)
	case number > float64(most):
		return 0, fmt.Errorf("is over the limit of %s", humanize.Comma(int64(most)))
	}
	return int(number), nil
}

func whole(least, most int) value[int] {
	return parsed(
		&jsonschema.Schema{Type: "integer", Minimum: new(float64(least)), Maximum: new(float64(most))},
		func(s string) (int, error) { return parseWhole(s, least, most) },
	)
}

var seed = parsed(typed("integer"), func(s string) (uint64, error) {
	number, err := strconv.ParseUint(s, 10, 64)
	if err != nil {
		return 0, errors.New("is not a whole number from 0 up that fits in 64 bits")
	}
	return number, nil
})

// groupSize reads "auto" as zero.
var groupSize = parsed(
	&jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Enum: []any{"auto"}}, whole(2, maxCells).schema}},
	func(s string) (int, error) {
		if strings.EqualFold(s, "auto") {
			return 0, nil
		}
		size, err := parseWhole(s, 2, maxCells)
		if err != nil {
			return 0, fmt.Errorf("%w; write auto, or how many arms share a window with the baseline counted", err)
		}
		return size, nil
	},
)

var (
	longUnits = strings.NewReplacer("milliseconds", "ms", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h")
	afterNumber = regexp.MustCompile(`(\d)[\s\p{Zs}]+(\pL)|(\pL)[\s\p{Zs}]+(\d)`)
)

func parseDuration(s string) (time.Duration, error) {
	return time.ParseDuration(longUnits.Replace(afterNumber.ReplaceAllString(strings.ToLower(s), "$1$2$3$4")))
}

// duration reads a duration from least up, in whole multiples of step.
func duration(least, step time.Duration) value[time.Duration] {
	schema := &jsonschema.Schema{Types: []string{"string", "integer"}, Minimum: new(0.0), Maximum: new(0.0)}
	return parsed(schema, func(s string) (time.Duration, error) {
		length, err := parseDuration(s)
		_, bare := parseNumber(s)
		switch {
		case err != nil && bare:
			return 0, errors.New("needs a unit, as in 3s or 500ms")
		case err != nil:
			return 0, errors.New("is not a duration, such as 20us, 500ms, 1.5s or 2m")
		case length < least:
			return 0, fmt.Errorf("is too short; the least is %v", least)
		case length > maxDuration:
			return 0, errors.New("is over the limit of 24h")
		case length%step != 0:
			return 0, fmt.Errorf("is not a multiple of %v", step)
		}
		return length, nil
	})
}

// rate reads operations a second, and "max" as zero.
var rate = parsed(typed("number", "string"), func(s string) (float64, error) {
	if s = strings.ToLower(s); s == "max" {
		return 0, nil
	} else if s == "serial" {
		return serialRate, nil
	}
	count, unit, divided := strings.Cut(strings.TrimSuffix(s, "rps"), "/")
	number, ok := parseNumber(count)
	per, err := time.Second, error(nil)
	if unit = strings.TrimSpace(unit); divided {
		if per, err = parseDuration(unit); err != nil {
			per, err = parseDuration("1" + unit)
		}
	}
	switch {
	case !ok || err != nil || per <= 0:
		return 0, errors.New("is not a rate, such as 100, 100/s, 6000/m, max or serial")
	case number/per.Seconds() <= 0:
		return 0, errors.New("is not above zero; write max for an unpaced cell")
	case number/per.Seconds() > maxRate:
		return 0, fmt.Errorf("is over the limit of %s a second; write max for an unpaced cell", humanize.Comma(maxRate))
	}
	return number / per.Seconds(), nil
})

var fractionOfAByte = regexp.MustCompile(`^\d*\.(\d\d+|[1-9]) ?[bB]?$`)

var size = parsed(typed("integer", "string"), func(s string) (int, error) {
	// A comma is a decimal point to some and a thousands mark to others.
	bytes, err := humanize.ParseBigBytes(s)
	switch {
	case err != nil || strings.Contains(s, ","):
		return 0, errors.New("is not a size, such as 11B, 1.5kB or 1MiB")
	case fractionOfAByte.MatchString(s):
		return 0, errors.New("is not a whole number of bytes; write a unit, as in 1.5kB, and no mark between thousands")
	case !bytes.IsInt64() || bytes.Int64() > maxPayload:
		return 0, errors.New("is over the limit of 16 MiB")
	case bytes.Int64() < 1:
		return 0, errors.New("is too small; the least is 1B")
	}
	return int(bytes.Int64()), nil
})

// percentage reads "25%" as a share of one.
var percentage = parsed(typed("string"), func(s string) (float64, error) {
	digits, marked := strings.CutSuffix(s, "%")
	number, ok := parseNumber(strings.TrimSpace(digits))
	if !ok || !marked || number < 0 || number > 10_000 {
		return 0, errors.New("is not a percentage from 0% to 10000%, such as 25%")
	}
	return number / 100, nil
})

// textMap reads names and their texts, as for headers.
var textMap = value[map[string]string]{
	schema: &jsonschema.Schema{Type: "object", AdditionalProperties: text.schema},
	read: func(n *node) (map[string]string, error) {
		if n.kind != mapNode {
			return nil, errors.New("takes a mapping, as in {NAME: value}")
		}
		texts := map[string]string{}
		for _, e := range n.entries {
			s, err := text.read(e.value)
			if err != nil {
				return nil, errorAt(e.at, "", "an entry %v; write NAME: value, with a space after the colon", err)
			}
			texts[e.key] = s
		}
		return texts, nil
	},
}

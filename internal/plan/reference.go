package plan

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/google/jsonschema-go/jsonschema"

	"wirecost/arms"
	"wirecost/workloads"
)

// KeyGroup holds the keys of one kind of mapping, for help texts.
type KeyGroup struct {
	// Name is plan, scenario, step, arm or a protocol's name.
	Name, Title string
	Keys        []KeyInfo
}

// KeyInfo describes one key.
type KeyInfo struct {
	// The first sentence of Help stands alone. A last one that begins with "Default:" gives the default.
	Name, Help string
	// Values lists the allowed words, if the key takes only those.
	Values []string
	// List says that the key takes a list, and BuiltInOnly that it is a choice inside a built-in server.
	List, BuiltInOnly bool
}

// KeyGroups describes every key that a plan can hold.
func KeyGroups(protocols arms.Set) []KeyGroup {
	groups := []KeyGroup{
		{"plan", "At the top of a plan", describe(new(draft).keys(protocols))},
		{"scenario", "In a scenario", describe(new(scenario).keys())},
		{"step", "In a step of a script or a mix", describe(new(Step).keys(""))},
		{"arm", "In any arm", describe(new(Arm).keys(""))},
	}
	for _, protocol := range protocols {
		keys := describe(new(Arm).optionKeys(protocol))
		for i, option := range protocol.Options {
			keys[i].BuiltInOnly = option.ServerOnly
		}
		groups = append(groups, KeyGroup{protocol.Name, "In an " + protocol.Name + " arm", keys})
	}
	return groups
}

func describe(keys []key) []KeyInfo {
	infos := make([]KeyInfo, len(keys))
	for i, k := range keys {
		schema := k.schema
		info := KeyInfo{Name: k.name, Help: k.help, List: isListOf(schema)}
		if info.List {
			schema = schema.AnyOf[0]
		}
		for _, value := range schema.Enum {
			// The schema repeats some words as numbers and booleans.
			if word, ok := value.(string); ok {
				info.Values = append(info.Values, word)
			}
		}
		infos[i] = info
	}
	return infos
}

// isListOf reports whether a schema is one that listOf made.
func isListOf(schema *jsonschema.Schema) bool {
	return len(schema.AnyOf) == 2 && schema.AnyOf[1].Type == "array" && schema.AnyOf[1].MinItems != nil
}

// Limit says how large a part of a plan may be.
type Limit struct{ What, Most string }

// Limits lists the limits past which a plan is refused.
func Limits() []Limit {
	count := humanize.Comma
	return []Limit{
		{"file", fmt.Sprintf("%s, %d levels and %s entries, with aliases expanded; %s bytes of nested keys.",
			FormatSize(maxSize), maxDepth, count(maxEntries), count(maxKeyPath))},
		{"cells", count(maxCells) + "."},
		{"rounds", count(MaxRounds) + "."},
		{"rate", count(maxRate) + " a second."},
		{"concurrency", count(maxInFlight) + "."},
		{"payload", FormatSize(maxPayload) + "."},
		{"steps", count(workloads.MaxSteps) + "."},
		{"sessions", count(maxSessions) + "."},
		{"script", fmt.Sprintf("%s entries, and %s steps with the repeats; the same for a mix.",
			count(maxSteps), count(maxRepeat))},
		{"inputs", fmt.Sprintf("%s and %s lines, each of %s.",
			FormatSize(maxInputsSize), count(maxInputs), FormatSize(maxPayload))},
		{"duration", fmt.Sprintf("%.0f hours, as for any other time.", maxDuration.Hours())},
		{"memory", fmt.Sprintf("That of the machine or its container. It must hold %d copies of the payload for "+
			"each operation in flight, and %d bytes for each operation in a window.", payloadCopies, sampleBytes)},
	}
}

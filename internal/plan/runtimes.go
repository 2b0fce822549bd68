package plan

import (
	"slices"
	"strings"

	"wirecost/internal/registry/runtimelist"
	"wirecost/runtimes"
)

// Runtime names a language that has built-in servers.
type Runtime string

// Go is the runtime of bench itself.
const Go Runtime = "go"

// Runtimes lists every runtime, Go first.
var Runtimes = func() []Runtime {
	var names []Runtime
	for _, runtime := range runtimelist.All {
		names = append(names, Runtime(runtime.Name))
	}
	return names
}()

// Language describes the runtime of the arm's server. It is nil for someone else's server, and for a stored arm whose
// runtime this program does not know.
func (a Arm) Language() *runtimes.Runtime { return runtimelist.Find(string(a.Server().Runtime)) }

// Package returns the package that the arm's built-in server rests on, or "" if there is none.
func (a Arm) Package() string {
	if runtime := a.Language(); runtime != nil {
		if line := runtime.Libraries.For(a.Protocol, a.Library, a.SDK); line != nil {
			return line.Package
		}
	}
	return ""
}

// runtimeSuffix ends the name of an arm that is not in Go. Go's arms have none,
// so they keep their names when a plan gains runtimes.
func (a Arm) runtimeSuffix() string {
	if a.Runtime == "" {
		return ""
	}
	return "-" + string(a.Runtime)
}

// copyToRuntimes repeats each built-in arm that names no runtime in each of the
// plan's runtimes. The sources must be mappings.
func copyToRuntimes(sources []armSource, wanted []Runtime) ([]armSource, error) {
	if len(wanted) == 0 {
		return sources, nil
	}
	var copies []armSource
	for i, runtime := range wanted {
		for _, source := range sources {
			fixed := slices.ContainsFunc([]string{"runtime", "url", "command", "image", "config"},
				func(key string) bool { return source.find(key) != nil })
			sdk := source.find("sdk")
			switch {
			case fixed && i == 0:
				copies = append(copies, source)
			case fixed:
			case i > 0 && sdk != nil && !strings.EqualFold(sdk.text, Latest):
				return nil, errorAt(source.where("sdk"), "sdk",
					"a version or a checkout belongs to one runtime; give this arm its runtime")
			default:
				copies = append(copies, source.inRuntime(runtime))
			}
		}
	}
	return copies, nil
}

// inRuntime returns a copy of an arm in a runtime, under a name that says so.
func (s armSource) inRuntime(runtime Runtime) armSource {
	if name := s.find("name"); name != nil && name.text != "" && runtime != Go {
		s.node = s.with("name", &node{at: name.at, text: name.text + "-" + string(runtime)})
	}
	s.node = s.with("runtime", &node{at: s.at, text: string(runtime)})
	return s
}

// unpairedIn returns the arms of a runtime, other than the first arm's, that name no baseline.
func unpairedIn(list []Arm, runtime Runtime) []int {
	var indexes []int
	for i, arm := range list {
		if first := list[0].Server(); first.BuiltIn() && first.Runtime != runtime &&
			arm.Server().Runtime == runtime && arm.Baseline == "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// runtimeBaseline returns a runtime's copy of the first arm, or 0 if its arms are
// paired with the first arm itself. That is so when the copy is the runtime's
// only arm, since the plan is then about the runtimes and not about a protocol.
func runtimeBaseline(list []Arm, runtime Runtime) int {
	members := unpairedIn(list, runtime)
	at := slices.IndexFunc(members, func(i int) bool { return list[i].Protocol == list[0].Protocol })
	if at < 0 || !slices.ContainsFunc(list, func(arm Arm) bool {
		return arm.Server().Runtime == runtime && arm.Name != list[members[at]].Name
	}) {
		return 0
	}
	return members[at]
}

// addRuntimeBaselines copies the first arm into each runtime that has arms but
// no such copy. Paired with a Go baseline, a Python arm's overhead would be
// mostly the cost of Python.
func addRuntimeBaselines(list []Arm, sources []armSource) []armSource {
	original := sources
	for _, runtime := range Runtimes {
		members := unpairedIn(list, runtime)
		if len(members) > 0 && !slices.ContainsFunc(members, func(i int) bool {
			return list[i].Protocol == list[0].Protocol
		}) {
			first := original[0]
			first.node = first.without("sdk").without("name")
			at := slices.Index(sources, original[members[0]])
			sources = slices.Insert(slices.Clone(sources), at, first.inRuntime(runtime))
		}
	}
	return sources
}

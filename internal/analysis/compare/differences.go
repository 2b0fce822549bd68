package compare

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// noteDifferences names all that differs between two runs and may explain a change.
func (r *Comparison) noteDifferences(older, newer *Side, successor map[string]string) {
	was, is := older.Header, newer.Header
	if machine := changes(was.Machine, is.Machine); r.note("Machine", machine) {
		r.Caveats = append(r.Caveats, "The runs differ in machine or toolchain, which can move even relative costs.")
	}
	if (was.Cluster == nil) != (is.Cluster == nil) {
		r.note("Machine", []string{"only one of the runs was on a cluster"})
	} else if was.Cluster != nil {
		r.note("Cluster", changes(*was.Cluster, *is.Cluster))
	}
	if was.Tool != is.Tool {
		r.note("bench", []string{was.Tool + " → " + is.Tool})
	}
	r.note("Plan", changes(was.Plan, is.Plan, "Arms", "Conditions"))
	for i, before := range was.Plan.Conditions {
		for _, after := range is.Plan.Conditions {
			if loadOf(before) == loadOf(after) {
				r.note(was.Plan.Title(i), changes(before, after, "DefaultConcurrency", "Traffic", "Settle"))
			}
		}
	}
	for i, before := range was.Plan.Arms {
		j := slices.IndexFunc(is.Plan.Arms, func(arm plan.Arm) bool { return arm.Name == successor[before.Name] })
		if j < 0 || before.Control {
			continue
		}
		after := is.Plan.Arms[j]
		if before.Name != after.Name {
			r.note(after.Name, []string{"was named " + before.Name})
		}
		r.note(after.Name, armChanges(before, after))
		r.noteServers(after.Name, was.Servers[i], is.Servers[j])
	}
}

func (r *Comparison) noteServers(subject string, before, after store.Server) {
	wasWith, isWith := strings.Split(before.Packages, ", "), strings.Split(after.Packages, ", ")
	before.Packages = strings.Join(analysis.Filter(wasWith, notIn(isWith)), ", ")
	after.Packages = strings.Join(analysis.Filter(isWith, notIn(wasWith)), ", ")
	list := changes(before, after, "Arm", "SDKVersion", "SDKCommit", "SDKDirty", "Content")
	if was, is := before.SDKLabel(), after.SDKLabel(); was != is {
		what := "sdk version"
		if after.SDK == "" && after.SDKCommit != "" {
			what = "source"
		}
		list = slices.Insert(list, 0, fmt.Sprintf("%s %s → %s", what, cmp.Or(was, "(none)"), cmp.Or(is, "(none)")))
	}
	r.note(subject, list)
	if before.RuntimeVersion != after.RuntimeVersion || before.Packages != after.Packages {
		r.Caveats = append(r.Caveats, fmt.Sprintf(
			"The interpreter or other packages differ too (%s), so a change may not be the SDK's.", subject))
	}
	if before.Revision != after.Revision && before.Revision != "" && after.Revision != "" {
		r.Caveats = append(r.Caveats, fmt.Sprintf("This compares different protocol revisions (%s: %s → %s), "+
			"so a change may be the protocol's and not the SDK's.", subject, before.Revision, after.Revision))
	}
}

func notIn(list []string) func(string) bool {
	return func(item string) bool { return !slices.Contains(list, item) }
}

// note reports whether there was a change to note.
func (r *Comparison) note(subject string, changes []string) bool {
	if len(changes) > 0 {
		r.Differences = append(r.Differences, subject+": "+strings.Join(changes, "; "))
	}
	return len(changes) > 0
}

// armChanges leaves out what names an arm, and the SDK, whose true version its server tells. A setup is a difference
// only if the options that it stands for are.
func armChanges(before, after plan.Arm) []string {
	if maps.Equal(before.Options, after.Options) {
		before.Setup = after.Setup
	}
	shared := func(key, _ string) bool { return before.Options[key] == after.Options[key] }
	was, is := maps.Clone(before.Options), maps.Clone(after.Options)
	maps.DeleteFunc(was, shared)
	maps.DeleteFunc(is, shared)
	before.Options, after.Options = was, is
	list := changes(before, after, "Name", "SDK", "SDKRef", "Source", "SourceRef", "Dir", "From", "Baseline",
		"Unstored")
	for _, key := range slices.Sorted(maps.Keys(before.Unstored)) {
		if mark := after.Unstored[key]; mark != "" && mark != before.Unstored[key] {
			list = append(list, key+" has another value")
		}
	}
	return list
}

// changes names the fields in which two structs differ, as they are stored.
// Reflection keeps a field that is added later from going unnoticed.
func changes[T any](before, after T, ignored ...string) []string {
	var list []string
	a, b := reflect.ValueOf(before), reflect.ValueOf(after)
	for field := range a.Type().Fields() {
		if !field.IsExported() || slices.Contains(ignored, field.Name) {
			continue
		}
		if was, is := show(a.FieldByIndex(field.Index)), show(b.FieldByIndex(field.Index)); was != is {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			key = strings.ReplaceAll(strings.TrimSuffix(key, "_ns"), "_", " ")
			list = append(list, fmt.Sprintf("%s %s → %s", key, was, is))
		}
	}
	return list
}

func show(value reflect.Value) string {
	text := fmt.Sprint(value)
	switch {
	case value.Kind() == reflect.Map:
		text = strings.TrimPrefix(text, "map")
	case value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		text = string(value.Bytes())
	}
	return cmp.Or(text, "(none)")
}

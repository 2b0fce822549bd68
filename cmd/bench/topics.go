package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/check"
	"wirecost/internal/check/probe"
	"wirecost/internal/plan"
)

// topic is a page of bench help. Its entries come from a table that the program
// itself works from, so that the page cannot fall behind.
type topic struct {
	name, short, intro string
	sections           func(arms.Set) []section
}

// section is a list of entries. Its name, like an entry's, can follow the topic's on the command line.
type section struct {
	name, title string
	entries     []entry
}

// entry is one key, code or other name. Its facts, such as its values, stand beside the name.
type entry struct{ name, facts, text string }

var topics = []topic{
	{"keys", "Every key of a plan, with its default, and the limits", "A plan is a YAML file of these keys. " +
		"An --arm takes those of an arm. In a scenario, every combination of the lists is one condition. " +
		`"bench plan --help" says how to write values.`, keySections},
	{"metrics", "The costs that thresholds, gates and budgets can name",
		"These names go in --threshold, --gate and --budget. Less is always better.", metricSections},
	{"warnings", "What each warning and note means, and what to do", "A warning is a reason to distrust a figure, " +
		`and a note helps to read one. "Most rounds" means more than half. A survey raises only these: ` +
		strings.Join(analysis.SurveyCodes(), ", ") + ".", findingSections},
	{"checks", "What bench check tests, and what it tolerates", "Sections are those of A2A 1.0. A MUST fails only " +
		"for what the interface's own version forbids. On 0.3, the checks of lists, versions and history are left " +
		"out. An unreadable reply or silence fails, except in answer to a wrong credential. An agent that is only " +
		"slow, meets a rate limit, or was brought down by an earlier check is untested.", checkSections},
	{"exit-codes", "What each exit code means", "Every command uses the same codes.", exitSections},
}

func keySections(protocols arms.Set) (sections []section) {
	for _, group := range plan.KeyGroups(protocols) {
		keys := section{name: group.Name, title: group.Title}
		for _, key := range group.Keys {
			var facts []string
			if len(key.Values) > 0 {
				facts = append(facts, strings.Join(key.Values, ", "))
			}
			if key.List {
				facts = append(facts, "takes a list")
			}
			if key.BuiltInOnly {
				facts = append(facts, "built-in server only")
			}
			keys.entries = append(keys.entries, entry{key.Name, strings.Join(facts, "; "), key.Help})
		}
		sections = append(sections, keys)
	}
	limits := section{name: "limits", title: "The most that a plan may have"}
	for _, limit := range plan.Limits() {
		limits.entries = append(limits.entries, entry{name: limit.What, text: limit.Most})
	}
	return append(sections, limits)
}

func metricSections(arms.Set) []section {
	metrics := section{title: "Metrics"}
	for _, metric := range analysis.Metrics() {
		info := metric.Info()
		facts := ""
		if info.Samples > 0 {
			facts = fmt.Sprintf("needs %d results a round", info.Samples)
		}
		metrics.entries = append(metrics.entries, entry{string(metric), facts, info.Help})
	}
	return []section{metrics}
}

func findingSections(arms.Set) []section {
	warnings, notes := section{title: "Warnings"}, section{name: "notes", title: "Notes"}
	for _, code := range analysis.Codes() {
		into := &warnings
		if code.Level == analysis.Note {
			into = &notes
		}
		into.entries = append(into.entries, entry{name: code.Code, text: code.When + " " + code.Remedy})
	}
	return []section{warnings, notes}
}

func checkSections(arms.Set) []section {
	checks := section{title: "Checks"}
	for _, promise := range check.Promises() {
		facts := ""
		if promise.Level != probe.Unspecified {
			facts = fmt.Sprintf("%s, section %s", promise.Level, promise.Section)
		}
		checks.entries = append(checks.entries, entry{promise.ID, facts, promise.Title + ". " + promise.Detail})
	}
	return []section{checks}
}

func exitSections(arms.Set) []section {
	codes := section{title: "Exit codes"}
	for _, code := range slices.Sorted(maps.Keys(exitMeanings)) {
		codes.entries = append(codes.entries, entry{name: fmt.Sprint(int(code)), text: exitMeanings[code]})
	}
	return []section{codes}
}

// pick keeps the sections and the entries that have one of the names.
func pick(sections []section, names []string) (picked []section, err error) {
	for _, name := range names {
		before := len(picked)
		name = strings.Trim(name, "[]") // Reports print a code in brackets.
		for _, s := range sections {
			if s.name == "" || !strings.EqualFold(s.name, name) {
				s.entries = slices.DeleteFunc(slices.Clone(s.entries),
					func(e entry) bool { return !strings.EqualFold(e.name, name) })
			}
			if len(s.entries) > 0 {
				picked = append(picked, s)
			}
		}
		if len(picked) == before {
			return nil, fmt.Errorf("this topic has nothing named %q; leave the name out to see all of it", name)
		}
	}
	return picked, nil
}

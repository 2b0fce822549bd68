package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
)

// answer says how each arm stands, those that break a MUST first.
func answer(v *probe.Verdicts) string {
	var sentences []string
	for _, broken := range analysis.GroupBy(v.Where(probe.Check.BreaksMust), armOf) {
		sentences = append(sentences, fmt.Sprintf("%s breaks %s of its specification.", broken[0].Arm,
			english.Plural(len(broken), "MUST", "MUSTs")))
	}
	stands := func(arm probe.Arm) standing { return standingOf(v, arm.Name) }
	for _, alike := range analysis.GroupBy(v.Arms, stands) {
		if s := stands(alike[0]); s != (standing{}) {
			sentences = append(sentences, series(alike, func(arm probe.Arm) string { return arm.Name })+" "+
				english.PluralWord(len(alike), s.one, s.several)+s.rest)
		}
	}
	return strings.Join(sentences, " ")
}

// standing is what follows the names of some arms in a sentence: a verb for one or for several, and the rest.
type standing struct{ one, several, rest string }

// standingOf is empty for an arm that breaks a MUST, which has a sentence of its own.
func standingOf(v *probe.Verdicts, arm string) standing {
	checks := v.Where(func(c probe.Check) bool { return c.Arm == arm })
	has := func(kind func(probe.Check) bool) bool { return slices.ContainsFunc(checks, kind) }
	switch {
	case has(probe.Check.BreaksMust):
		return standing{}
	case len(checks) == 0:
		return standing{"has", "have", " no check that applies."}
	case v.Untested(arm):
		return standing{"could", "could", " not be tested, so nothing has passed."}
	case has(func(c probe.Check) bool { return c.Expected && c.Level == probe.Must }):
		return standing{"breaks", "break", " only the MUSTs that were expected."}
	case !has(func(c probe.Check) bool { return !aboutJobs(c) }):
		return standing{"was", "were", " checked only for the life of a job, and broke no MUST there."}
	}
	return standing{"breaks", "break", " no MUST that was tested."}
}

// lead lists what is broken, and counts each arm's verdicts.
func lead(v *probe.Verdicts) []page.Section {
	broken := page.NewTable("arm", "broken MUST", "what happens")
	for _, c := range v.Where(probe.Check.BreaksMust) {
		finding, _ := c.Grounds()
		broken.Add(c.Arm, c.ID+" "+c.Title, finding.Summary).Tone = page.Bad
	}
	counts := page.NewTable("arm", "hold", "hold in part", "fail, MUST or not", "untested")
	counts.Columns[0].Label, counts.Columns[1].Numeric = true, true
	for _, checks := range analysis.GroupBy(v.Checks, armOf) {
		with := func(verdict probe.Verdict) []probe.Check {
			return analysis.Filter(checks, func(c probe.Check) bool { return c.Verdict == verdict })
		}
		ids := func(verdict probe.Verdict) string { return strings.Join(analysis.Distinct(with(verdict), idOf), ", ") }
		counts.Add(checks[0].Arm, fmt.Sprintf("%d of %d", len(with(probe.Holds)), len(checks)),
			ids(probe.Conditional), ids(probe.Fails), ids(probe.Untested))
	}
	return []page.Section{{Table: broken}, {Table: counts, Notes: []string{
		"A MUST is what a specification demands of every server. bench help checks describes each check.",
	}}}
}

// series lists the names of some things, as in "a, b and c".
func series[T any](things []T, name func(T) string) string {
	return english.WordSeries(analysis.Distinct(things, name), "and")
}

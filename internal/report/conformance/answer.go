package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/check/probe"
)

// answer says what is broken, how the other arms stand, and how much was tested.
func answer(v *probe.Verdicts) (sentences []string) {
	for _, broken := range analysis.GroupBy(v.Where(probe.Check.BreaksMust), armOf) {
		sentences = append(sentences, brokenSentence(broken))
	}
	stands := func(arm probe.Arm) standing { return standingOf(v, arm.Name) }
	for _, alike := range analysis.GroupBy(v.Arms, stands) {
		if s := stands(alike[0]); s != (standing{}) {
			sentences = append(sentences, series(alike, func(arm probe.Arm) string { return arm.Name })+" "+
				english.PluralWord(len(alike), s.one, s.several)+s.rest)
		}
	}
	if len(v.Checks) > 0 {
		sentences = append(sentences, totals(v.Checks))
	}
	return sentences
}

func brokenSentence(broken []probe.Check) string {
	const mostNamed = 3
	var faults []string
	for _, c := range broken[:min(len(broken), mostNamed)] {
		finding, _ := c.Grounds()
		faults = append(faults, fmt.Sprintf("%s (%s)", finding.Summary, c.ID))
	}
	if rest := broken[len(faults):]; len(rest) > 0 {
		faults = append(faults, "and it fails "+series(rest, idOf))
	}
	return fmt.Sprintf("%s breaks %s of its specification: %s.", broken[0].Arm,
		english.Plural(len(broken), "MUST", "MUSTs"), strings.Join(faults, "; "))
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

func totals(checks []probe.Check) string {
	var clauses []string
	for _, kind := range []struct {
		verdict      probe.Verdict
		one, several string
	}{
		{probe.Holds, "holds", "hold"}, {probe.Conditional, "holds with a catch", "hold with a catch"},
		{probe.Fails, "fails", "fail"}, {probe.Untested, "could not be tested", "could not be tested"},
	} {
		if n := len(analysis.Filter(checks, func(c probe.Check) bool { return c.Verdict == kind.verdict })); n > 0 {
			clauses = append(clauses, english.Plural(n, kind.one, kind.several))
		}
	}
	text := fmt.Sprintf("Of %s, %s.", english.Plural(len(checks), "check", ""), english.WordSeries(clauses, "and"))
	optional := analysis.Filter(checks,
		func(c probe.Check) bool { return c.Verdict == probe.Fails && c.Level != probe.Must })
	if len(optional) > 0 {
		text += fmt.Sprintf(" Among the failures, %s no MUST.", english.Plural(len(optional), "breaks", "break"))
	}
	return text + " A MUST is what a specification demands of every server."
}

// series lists the names of some things, as in "a, b and c".
func series[T any](things []T, name func(T) string) string {
	return english.WordSeries(analysis.Distinct(things, name), "and")
}

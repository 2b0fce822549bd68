package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

func (v comparisonView) answer() []string {
	answer := []string{v.opening()}
	if len(v.Uncovered) > 0 {
		answer = append(answer, "Not covered by this verdict: "+strings.Join(v.Uncovered, "; ")+".")
	}
	return answer
}

// warnings adds to the comparison's own the first reason, other than noise, for which a change is undecided.
// The short ones come next, since they sum up the others.
func (v comparisonView) warnings() (items []string) {
	deciding := v.deciding()
	if at := slices.IndexFunc(deciding, func(c judged) bool { return c.Doubt != "" || c.Size == nil }); at >= 0 {
		items = []string{changeSentence(deciding[at].pair, deciding[at].Change)}
	}
	return append(items, slices.SortedStableFunc(slices.Values(slices.Concat(v.Caveats, v.Warnings)),
		func(a, b string) int { return len(a) - len(b) })...)
}

// cases counts the rows of the overview that have one of some verdicts.
func (v comparisonView) cases(verdicts ...compare.Verdict) int {
	return len(analysis.Filter(v.Cells, func(p compare.Pair) bool { return slices.Contains(verdicts, p.Verdict()) }))
}

func (v comparisonView) opening() string {
	share := fmt.Sprintf("%d of %s", v.cases(v.Verdict),
		counted(v.cases(compare.Worse, compare.Undecided, compare.Better, compare.Same), "case"))
	switch {
	case v.Verdict == compare.Worse:
		risen := analysis.Distinct(v.deciding(), func(c judged) string { return c.Metric.Label() })
		text := fmt.Sprintf("Regression: worse in %s, in %s", share, english.WordSeries(risen, "and"))
		if open := v.cases(compare.Undecided); open > 0 {
			text += fmt.Sprintf("; %d more undecided", open)
		}
		return text + "."
	case v.Verdict == compare.Undecided && v.Deciding(compare.Undecided) == 0:
		return "Undecided: nothing that was compared is worse, but something is missing."
	case v.Verdict == compare.Undecided:
		return fmt.Sprintf("Undecided in %s: a regression is neither proved nor ruled out. %s", share, v.advice())
	}
	text := "No regression in " + v.Gate.Labels("or") + "."
	if v.Verdict == compare.Better {
		text += " A cost fell in " + share + "."
	}
	return text
}

func (v comparisonView) advice() string {
	if rounds := v.Origins[0].Header.Rounds(); v.Gated && rounds < stats.MinRounds {
		return fmt.Sprintf("The gate stopped before it could decide: a verdict takes at least %d rounds, and there "+
			"was time for %d. Give it more --max-time.", stats.MinRounds, rounds)
	}
	if v.Gated && len(v.Gaps) == 0 {
		return "The gate stopped before it could decide: give it more --max-time, a wider --threshold " +
			"or a quieter machine."
	}
	again := "run again"
	if v.twoRuns() {
		again = "repeat both runs"
	}
	if v.RoundsNeeded == stats.MinRounds {
		return fmt.Sprintf("A verdict takes at least %d rounds, and often 6 or more: %s with --rounds 6.",
			stats.MinRounds, again)
	}
	if v.RoundsNeeded > 0 {
		return fmt.Sprintf("About %d rounds would decide, if the figures hold: %s with --rounds %[1]d.",
			v.RoundsNeeded, again)
	}
	for _, c := range v.All {
		if c.Decides && c.Size == nil {
			return fmt.Sprintf("More rounds would not help where %s was not measured: choose other metrics with "+
				"--gate.", c.Metric.Label())
		}
	}
	if len(v.Gaps) > 0 {
		return "More rounds would not mend what is missing."
	}
	for _, c := range v.All {
		if c.Decides && c.Verdict == compare.Undecided && c.RoundsDisagree() {
			return "A few rounds are far from the others: add rounds to see how often that happens."
		}
	}
	return fmt.Sprintf("Not even %d rounds are likely to decide: choose another --threshold, or a quieter machine.",
		compare.MostRounds)
}

// byRounds reports whether a change visibly differs from the step between the two figures that are shown for it.
func byRounds(c *compare.Change) bool {
	before, after := c.Judged()
	if c.RatioAfter != nil || c.Metric == analysis.Failures || c.Metric.Info().NearZero ||
		c.Size == nil || before == nil || after == nil {
		return false
	}
	return math.Abs(*after / *before - 1 - *c.Size) >= max(0.0005, math.Abs(*c.Size)/100)
}

// changeSentence tells one change with its verdict.
func changeSentence(p *compare.Pair, c *compare.Change) string {
	return fmt.Sprintf("%s: %s.", p.After, changeClause(c))
}

func changeClause(c *compare.Change) string {
	was, is := c.Judged()
	name, size := c.Label()+" ", formatChange(c.Metric, c.Size)
	step := fmt.Sprintf("from %s to %s", c.Metric.Format(was), c.Metric.Format(is))
	switch {
	case c.TooFewSamples:
		return name + fmt.Sprintf("takes %d results a round", c.Metric.Info().Samples)
	case c.Size == nil && c.Doubt != "":
		return name + "was not measured on both sides: " + c.Doubt
	case c.Size == nil:
		return name + "was not measured on both sides"
	case c.Doubt != "":
		return fmt.Sprintf("%swent %s, but %s", name, step, c.Doubt)
	case c.Metric == analysis.Failures:
		return fmt.Sprintf("failures %s → %s of operations (%s)", c.Metric.Format(was), c.Metric.Format(is),
			verdictWord(c.Verdict))
	case c.AtLeast == nil:
		return name + size + ", from too few rounds to judge"
	case c.Verdict == compare.Undecided:
		return fmt.Sprintf("%s%s, but it could be anything from %s to %s", name, size,
			formatChange(c.Metric, c.AtLeast), formatChange(c.Metric, c.AtMost))
	case c.Metric == analysis.RetainedBytes || c.Metric == analysis.RetainedHandles:
		return fmt.Sprintf("%swent %s an operation (%s)", name, step, verdictWord(c.Verdict))
	case c.Metric == analysis.IdleCPU:
		return fmt.Sprintf("%swent %s of a core (%s)", name, step, verdictWord(c.Verdict))
	case c.RatioBefore != nil && c.RatioAfter != nil:
		return fmt.Sprintf("%s%s (%s), from %s to %s the baseline's; as measured, %s", name, size,
			verdictWord(c.Verdict), units.Times(*c.RatioBefore), units.Times(*c.RatioAfter), step)
	case byRounds(c):
		return fmt.Sprintf("%s%s (%s)", name, size, verdictWord(c.Verdict))
	}
	return fmt.Sprintf("%s%s (%s), %s", name, size, verdictWord(c.Verdict), step)
}

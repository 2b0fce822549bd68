package report

import (
	"cmp"
	"fmt"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/stats"
)

func (v comparisonView) answer() []string {
	total := v.Deciding(compare.Worse) + v.Deciding(compare.Undecided) +
		v.Deciding(compare.Better) + v.Deciding(compare.Same)
	var opening string
	switch count := v.Deciding(v.Verdict); {
	case v.Verdict == compare.Worse:
		opening = fmt.Sprintf("Regression: worse in %d of %d comparisons, at a threshold of %s.", count, total,
			v.DescribeThresholds())
	case v.Verdict == compare.Undecided && count == 0:
		opening = "Undecided: nothing that was compared is worse, but something is missing."
	case v.Verdict == compare.Undecided:
		opening = fmt.Sprintf("Undecided in %d of %d comparisons, at a threshold of %s. %s", count, total,
			v.DescribeThresholds(), v.advice())
	default:
		opening = fmt.Sprintf("No regression: nothing is worse by more than %s in %s.", v.DescribeThresholds(),
			v.Gate.Labels())
	}
	return slices.Concat([]string{opening}, v.examples(), v.Gaps[:min(len(v.Gaps), mostNamed)], v.Caveats)
}

func (v comparisonView) advice() string {
	if v.Gated && len(v.Gaps) == 0 {
		return "The gate stopped before it could decide: give it more --max-time, a wider --threshold " +
			"or a quieter machine."
	}
	if v.RoundsNeeded == stats.MinRounds {
		return fmt.Sprintf("A verdict takes at least %d rounds, and often 6 or more: run again with --rounds 6.",
			stats.MinRounds)
	}
	if v.RoundsNeeded > 0 {
		return fmt.Sprintf("About %d rounds would decide, if the figures hold: run again with --rounds %[1]d.",
			v.RoundsNeeded)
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

// examples spells out the largest of the changes that made the verdict.
func (v comparisonView) examples() []string {
	type example struct {
		size float64
		text string
	}
	var all []example
	for pair, c := range v.All {
		if c.Decides && c.Verdict == v.Verdict && c.Verdict != compare.Same {
			size := *cmp.Or(c.Size, new(0.0))
			all = append(all, example{max(size, -size), changeSentence(pair, c)})
		}
	}
	slices.SortStableFunc(all, func(a, b example) int { return cmp.Compare(b.size, a.size) })
	var texts []string
	for _, next := range all[:min(len(all), mostNamed)] {
		texts = append(texts, next.text)
	}
	return texts
}

func changeSentence(p *compare.Pair, c *compare.Change) string {
	text := fmt.Sprintf("%s: %s ", p.After, c.Label())
	switch {
	case c.TooFewSamples:
		return text + fmt.Sprintf("takes %d results a round.", c.Metric.Info().Samples)
	case c.Size == nil:
		return text + "was not measured on both sides."
	case c.Metric == analysis.Failures:
		return text + fmt.Sprintf("%s → %s of operations, %s.", c.Metric.Format(c.Before), c.Metric.Format(c.After),
			c.Verdict)
	case c.AtLeast == nil:
		return text + formatChange(c.Metric, c.Size) + ", from too few rounds to judge."
	}
	return text + fmt.Sprintf("%s (%s to %s), %s.",
		formatChange(c.Metric, c.Size), formatChange(c.Metric, c.AtLeast), formatChange(c.Metric, c.AtMost), c.Verdict)
}

package compare

import (
	"cmp"
	"fmt"
	"slices"

	"wirecost/internal/stats"
)

// mostNamed is how many findings or gaps the answer spells out.
const mostNamed = 3

func (r *Result) answer() []string {
	total := r.deciding(Worse) + r.deciding(Undecided) + r.deciding(Better) + r.deciding(Same)
	var opening string
	switch count := r.deciding(r.Verdict); {
	case r.Verdict == Worse:
		opening = fmt.Sprintf("Regression: worse in %d of %d comparisons, at a threshold of %s.", count, total, r.Threshold)
	case r.Verdict == Undecided && count == 0:
		opening = "Undecided: nothing that was compared is worse, but something is missing."
	case r.Verdict == Undecided:
		opening = fmt.Sprintf("Undecided in %d of %d comparisons, at a threshold of %s. %s", count, total, r.Threshold, r.advice())
	default:
		opening = fmt.Sprintf("No regression: nothing is worse by more than %s in %s.", r.Threshold, r.Gate.labels())
	}
	return slices.Concat([]string{opening}, r.examples(), r.Gaps[:min(len(r.Gaps), mostNamed)], r.caveats)
}

func (r *Result) advice() string {
	if r.RoundsNeeded == stats.MinRounds {
		return fmt.Sprintf("A verdict takes at least %d rounds, and often 6 or more: run again with --rounds 6.", stats.MinRounds)
	}
	if r.RoundsNeeded > 0 {
		return fmt.Sprintf("About %d rounds would decide, if the figures hold: run again with --rounds %[1]d.", r.RoundsNeeded)
	}
	for _, f := range r.findings {
		if f.Decides && f.Change == nil {
			return fmt.Sprintf("More rounds would not help where %s was not measured: choose other metrics with --gate.", f.Metric.Label())
		}
	}
	return fmt.Sprintf("Not even %d rounds are likely to decide: choose another --threshold, or a quieter machine.", mostRounds)
}

// examples spells out the largest of the findings that made the verdict.
func (r *Result) examples() []string {
	type example struct {
		size float64
		text string
	}
	var all []example
	for pair, f := range r.findings {
		if f.Decides && f.Verdict == r.Verdict && f.Verdict != Same {
			size := *cmp.Or(f.Change, new(0.0))
			all = append(all, example{max(size, -size), pair.sentence(f)})
		}
	}
	slices.SortStableFunc(all, func(a, b example) int { return cmp.Compare(b.size, a.size) })
	var texts []string
	for _, next := range all[:min(len(all), mostNamed)] {
		texts = append(texts, next.text)
	}
	return texts
}

func (p Pair) sentence(f *Finding) string {
	text := fmt.Sprintf("%s: %s ", p.After, f.Metric.Label())
	switch {
	case f.Change == nil:
		return text + "was not measured on both sides."
	case f.Metric == Failures:
		return text + fmt.Sprintf("%s → %s of operations, %s.", f.Metric.Format(f.Before), f.Metric.Format(f.After), f.Verdict)
	case f.AtLeast == nil:
		return text + f.share(f.Change) + ", from too few rounds to judge."
	}
	return text + fmt.Sprintf("%s (%s to %s), %s.", f.share(f.Change), f.share(f.AtLeast), f.share(f.AtMost), f.Verdict)
}

// String names the change in a few words, as in "p50 +12.0%".
func (f Finding) String() string { return f.Metric.Label() + " " + f.share(f.Change) }

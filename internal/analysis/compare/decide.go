package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

// judge gives each finding its verdict.
func (r *Result) judge() {
	// What is only shown is a family of its own, and takes no power from what decides.
	families := map[bool][]stats.Interval{}
	for _, finding := range r.findings {
		families[finding.Decides] = append(families[finding.Decides], finding.estimate)
	}
	rules := map[bool]rule{true: newRule(r.Threshold, families[true]), false: newRule(r.Threshold, families[false])}
	for pair, finding := range r.findings {
		if finding.Metric == Failures {
			finding.judgeFailures(rules[finding.Decides].confidence)
		} else {
			finding.judgeCost(rules[finding.Decides])
		}
		if pair.Control && slices.Contains(r.Gate, finding.Metric) && (finding.Verdict == Worse || finding.Verdict == Better) {
			r.Warnings = append(r.Warnings, fmt.Sprintf(
				"The control, which should not differ, is %s in %s (%s): distrust this comparison, and repeat it on a quieter machine.",
				finding.Verdict, finding.Metric.Label(), pair.Condition))
		}
	}
}

// decide judges the findings, and then the whole.
func (r *Result) decide() (*Result, error) {
	r.judge()
	measured := false
	for _, finding := range r.findings {
		measured = measured || finding.Decides && finding.Change != nil
	}
	if !measured {
		return nil, plan.Invalid(errors.New(strings.Join(append([]string{
			fmt.Sprintf("nothing can be compared: no cell has %s on both sides; choose other metrics with --gate", r.Gate),
		}, r.Gaps...), "\n")))
	}
	switch {
	case r.deciding(Worse) > 0:
		r.Verdict = Worse
	case r.deciding(Undecided) > 0 || len(r.Gaps) > 0:
		r.Verdict, r.RoundsNeeded = Undecided, r.roundsNeeded()
	case r.deciding(Better) > 0:
		r.Verdict = Better
	default:
		r.Verdict = Same
	}
	return r, nil
}

func (f *Finding) judgeCost(by rule) {
	f.Verdict = Undecided
	if f.estimate.Rounds == 0 {
		return
	}
	ruling := by.judge(f.estimate)
	f.Verdict, f.RoundsNeeded, f.Change = ruling.verdict, ruling.rounds, known(math.Expm1(f.estimate.Value))
	if f.estimate.Bounded {
		f.AtLeast, f.AtMost = known(math.Expm1(ruling.atLeast)), known(math.Expm1(ruling.atMost))
	}
}

// judgeFailures knows no threshold: one failure where there was none is news.
// Where both sides fail, a rise must stand out from the scatter of the rounds.
func (f *Finding) judgeFailures(confidence float64) {
	before, after, rise := *f.Before, *f.After, f.estimate.At(confidence)
	f.Change = known(after - before)
	switch {
	case after > before && (before == 0 || rise.Low > 0):
		f.Verdict = Worse
	case after > before:
		f.Verdict = Undecided
		if rounds := rise.RoundsFor(after - before); rounds > rise.Rounds && rounds <= mostRounds {
			f.RoundsNeeded = rounds
		}
	case after < before && (after == 0 || rise.High < 0):
		f.Verdict = Better
	default:
		f.Verdict = Same
	}
}

// roundsNeeded is the fewest rounds that would prove one finding worse or,
// if none leans that way, that would pass them all. It is zero if none would.
func (r *Result) roundsNeeded() int {
	var toFail, toPass []int
	for _, finding := range r.findings {
		switch {
		case !finding.Decides || finding.Verdict != Undecided:
		case finding.RoundsNeeded > 0 && *finding.Change > float64(r.Threshold):
			toFail = append(toFail, finding.RoundsNeeded)
		default:
			toPass = append(toPass, finding.RoundsNeeded)
		}
	}
	switch {
	case len(toFail) > 0:
		return slices.Min(toFail)
	case len(toPass) == 0 || slices.Contains(toPass, 0):
		return 0
	}
	return slices.Max(toPass)
}

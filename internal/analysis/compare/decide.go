package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

// judge gives each change its verdict.
func (r *Comparison) judge() {
	// Metrics that do not decide are corrected separately, so they do not widen the bounds of those that do.
	for _, change := range r.All {
		r.rules[change.Decides].count(change)
	}
	for pair, change := range r.All {
		if change.Metric == analysis.Failures {
			change.judgeFailures(*r.rules[change.Decides], pair)
		} else {
			change.judgeCost(*r.rules[change.Decides])
			r.holdBack(pair, change)
		}
		if pair.Control && slices.Contains(r.Gate, change.Metric) && change.Proved() {
			r.Warnings = append(r.Warnings, fmt.Sprintf("The control, which should not differ, is %s in %s (%s): "+
				"distrust this comparison, and repeat it on a quieter machine.",
				change.Verdict, change.Metric.Label(), pair.After.Where()))
		}
	}
}

// decide judges the changes, and then the whole.
func (r *Comparison) decide() (*Comparison, error) {
	r.judge()
	r.noteUnjudged()
	r.noteOutsideGate()
	measured := false
	for _, change := range r.All {
		if change.Verdict == Undecided && change.Size != nil && change.Doubt == "" && !r.Gated {
			change.RoundsNeeded = r.rules[change.Decides].roundsFor(change)
		}
		measured = measured || change.Decides && change.Size != nil
	}
	// A figure that cannot be had leaves the verdict open. Any other that no cell has was the wrong one to ask for.
	if !measured && !r.lacksFigure {
		why := fmt.Sprintf("nothing can be compared: no cell has %s on both sides; choose other metrics with --gate",
			r.Gate)
		return nil, plan.Invalid(errors.New(strings.Join(append([]string{why}, r.Gaps...), "\n")))
	}
	switch {
	case r.Deciding(Worse) > 0:
		r.Verdict = Worse
	case r.Deciding(Undecided) > 0 || len(r.Gaps) > 0:
		r.Verdict, r.RoundsNeeded = Undecided, r.roundsNeeded()
	case r.Deciding(Better) > 0:
		r.Verdict = Better
	default:
		r.Verdict = Same
	}
	return r, nil
}

// noteOutsideGate has the answer name the metrics that are worse and do not decide.
func (r *Comparison) noteOutsideGate() {
	var worse Gate
	for pair, change := range r.All {
		if change.Verdict == Worse && !change.Decides && !pair.Control &&
			!slices.Contains(slices.Concat(worse, r.Gate), change.Metric) {
			worse = append(worse, change.Metric)
		}
	}
	if len(worse) > 0 && r.Deciding(Worse) == 0 {
		r.Caveats = append(r.Caveats, fmt.Sprintf("Worse, but not among the metrics that decide: %s. "+
			"To fail on that, pass --gate %s,%s.", worse.Labels("and"), r.Gate, worse))
	}
}

// noteUnjudged tells of the gate's metrics that some cells have too few samples
// for. A metric that no cell has, or has the samples for, is a gap.
func (r *Comparison) noteUnjudged() {
	for _, metric := range r.Gate {
		short, judged := 0, 0
		for pair, change := range r.All {
			if change.Metric == metric && !pair.Control {
				if judged++; change.TooFewSamples {
					short++
				}
			}
		}
		text := fmt.Sprintf("%s was not judged in %d of %d cells, which have under %d results a round: "+
			"raise --duration or --rate.", metric.Label(), short, judged, metric.Info().Samples)
		switch {
		case judged == 0 && metric.Info().Optional && len(r.Gaps) == 0:
			r.gap("No cell has %s: choose other metrics with --gate.", metric.Label())
		case short > 0 && short == judged:
			r.gap("%s", text)
		case short > 0:
			r.Caveats = append(r.Caveats, text)
		}
	}
}

// roundsNeeded is the fewest rounds that would prove one change worse or,
// if none leans that way, that would pass them all. It is zero if none would.
func (r *Comparison) roundsNeeded() int {
	var toFail, toPass []int
	for _, change := range r.All {
		switch {
		case !change.Decides || change.Verdict != Undecided:
		case change.RoundsNeeded > 0 && change.value > change.limit:
			toFail = append(toFail, change.RoundsNeeded)
		default:
			toPass = append(toPass, change.RoundsNeeded)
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

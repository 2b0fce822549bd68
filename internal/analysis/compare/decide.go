package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

// judge gives each change its verdict.
func (r *Comparison) judge() {
	// What is only shown is a family of its own, and takes no power from what decides.
	families := map[bool][]stats.Interval{}
	for _, change := range r.All {
		families[change.Decides] = append(families[change.Decides], change.estimate)
	}
	rules := map[bool]rule{}
	for decides, family := range families {
		rules[decides] = newRule(r.Threshold, family, r.sequential)
	}
	for pair, change := range r.All {
		if change.Metric == analysis.Failures {
			change.judgeFailures(rules[change.Decides])
		} else {
			change.judgeCost(rules[change.Decides])
		}
		if pair.Control && slices.Contains(r.Gate, change.Metric) && change.Proved() {
			r.Warnings = append(r.Warnings, fmt.Sprintf("The control, which should not differ, is %s in %s (%s): "+
				"distrust this comparison, and repeat it on a quieter machine.",
				change.Verdict, change.Metric.Label(), pair.Condition))
		}
	}
}

// decide judges the changes, and then the whole.
func (r *Comparison) decide() (*Comparison, error) {
	r.judge()
	r.noteShortRounds()
	measured := false
	for _, change := range r.All {
		measured = measured || change.Decides && change.Size != nil
	}
	if !measured {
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

// noteShortRounds tells of the gate's metrics that some cells have too few
// samples for. A metric that no cell has the samples for is a gap.
func (r *Comparison) noteShortRounds() {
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
		if short > 0 && short == judged {
			r.gap("%s", text)
		} else if short > 0 {
			r.Caveats = append(r.Caveats, text)
		}
	}
}

// Proved reports whether the cost was shown to have moved by more than the threshold, either way.
func (c *Change) Proved() bool { return c.Verdict == Worse || c.Verdict == Better }

func (c *Change) judgeCost(by rule) {
	c.Verdict = Undecided
	if c.estimate.Rounds == 0 {
		return
	}
	ruling := by.judge(c.estimate)
	c.Verdict, c.RoundsNeeded, c.Size = ruling.verdict, ruling.rounds, analysis.Known(math.Expm1(c.estimate.Value))
	if c.estimate.Bounded {
		c.AtLeast, c.AtMost = analysis.Known(math.Expm1(ruling.atLeast)), analysis.Known(math.Expm1(ruling.atMost))
	}
}

// judgeFailures knows no threshold: one failure where there was none is news.
// Where both sides fail, a rise must stand out from the scatter of the rounds.
func (c *Change) judgeFailures(by rule) {
	before, after, rise := *c.Before, *c.After, by.at(c.estimate, by.confidence)
	c.Size = analysis.Known(after - before)
	switch {
	case after > before && (before == 0 || rise.Low > 0):
		c.Verdict = Worse
	case after > before:
		c.Verdict = Undecided
		if rounds := rise.RoundsFor(after - before); rounds > rise.Rounds && rounds <= MostRounds {
			c.RoundsNeeded = rounds
		}
	case after < before && (after == 0 || rise.High < 0):
		c.Verdict = Better
	default:
		c.Verdict = Same
	}
}

// roundsNeeded is the fewest rounds that would prove one change worse or,
// if none leans that way, that would pass them all. It is zero if none would.
func (r *Comparison) roundsNeeded() int {
	var toFail, toPass []int
	for _, change := range r.All {
		switch {
		case !change.Decides || change.Verdict != Undecided:
		case change.RoundsNeeded > 0 && *change.Size > float64(r.Threshold):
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

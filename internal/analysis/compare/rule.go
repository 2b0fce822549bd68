package compare

import (
	"math"

	"wirecost/internal/stats"
)

// Verdict is what a comparison found.
type Verdict string

// The verdicts. Same means that the cost did not rise by the threshold.
const (
	Better    Verdict = "better"
	Same      Verdict = "same"
	Worse     Verdict = "worse"
	Undecided Verdict = "undecided"
)

const (
	// changeConfidence holds for all of a family's claims of a change together.
	changeConfidence = 0.95
	// passConfidence is two-sided, so that its upper bound holds 90% of the time.
	// It needs no correction: the verdict passes only if every comparison does,
	// so more comparisons cannot make a wrong pass more likely.
	passConfidence = 0.80
	// steadyMargin is the number of standard errors that chance does not cross.
	steadyMargin = 10
	// MostRounds is where more rounds stop being useful advice.
	MostRounds = 1000
)

// rule judges a family of estimates. Its limit is in their unit: the logarithm of a ratio.
type rule struct {
	limit float64
	// confidence is corrected for the size of the family.
	confidence float64
	// sequential says that a run chose when to stop by looking at its intervals.
	sequential bool
}

// at returns an estimate's interval at a confidence.
func (r rule) at(estimate stats.Interval, confidence float64) stats.Interval {
	if r.sequential {
		return estimate.At(confidence).Anytime()
	}
	return estimate.At(confidence)
}

// newRule applies Bonferroni's correction. It counts only the estimates that
// chance could carry past the threshold: a byte count that is the same in
// every round raises no false alarm, and should not hide a true one.
func newRule(threshold Threshold, family []stats.Interval, sequential bool) rule {
	limit, noisy := math.Log1p(float64(threshold)), 0
	for _, estimate := range family {
		if steadyMargin*estimate.StdErr > limit {
			noisy++
		}
	}
	return rule{limit, 1 - (1-changeConfidence)/float64(max(noisy, 1)), sequential}
}

// ruling is a verdict with the two bounds that led to it.
type ruling struct {
	verdict         Verdict
	atLeast, atMost float64
	// rounds is about how many would decide, if the figures held. It is zero
	// when the estimate is decided, or too near the threshold for any number.
	rounds int
}

func (r rule) judge(estimate stats.Interval) ruling {
	change, pass := r.at(estimate, r.confidence), r.at(estimate, passConfidence)
	result := ruling{verdict: Undecided, atLeast: change.Low, atMost: pass.High}
	switch {
	case estimate.Value > r.limit && change.Low > 0:
		result.verdict = Worse
	case estimate.Value < -r.limit && change.High < 0:
		result.verdict = Better
	case pass.High <= r.limit:
		result.verdict = Same
	case estimate.Value > r.limit:
		result.rounds = change.RoundsFor(estimate.Value)
	default:
		result.rounds = pass.RoundsFor(r.limit - estimate.Value)
	}
	if result.rounds > MostRounds {
		result.rounds = 0
	}
	return result
}

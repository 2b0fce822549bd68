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
	// falseAlarm is the most chance that any of a family's costs is called worse, if none rose past its threshold.
	falseAlarm = 0.05
	// falsePass is the most chance that a cost which rose past its threshold is called the same.
	// It needs no correction: the verdict passes only if every comparison does,
	// so more comparisons cannot make a wrong pass more likely.
	falsePass = 0.10
	// steadyMargin is the number of standard errors that chance does not cross.
	steadyMargin = 10
	// MostRounds is where more rounds stop being useful advice.
	MostRounds = 1000
)

// rule judges a family of changes. Its figures are logarithms of ratios.
type rule struct {
	// noisy counts the changes that chance could carry past their thresholds, for Bonferroni's correction. A byte
	// count that is the same in every round raises no false alarm, and should not hide a true one.
	noisy int
	// anytime says that a run could stop after any round by looking at its intervals.
	anytime bool
	// firstLook is that of a gate, which could stop at some rounds only. It is zero for any other run.
	firstLook int
}

// count takes a change into the family.
func (r *rule) count(c *Change) {
	if steadyMargin*c.estimate.StdErr > math.Abs(c.estimate.Value-c.limit) {
		r.noisy++
	}
}

// bounds returns an interval each of whose ends is wrong with at most this chance, however the run stopped.
func (r rule) bounds(estimate stats.Interval, chance float64) stats.Interval {
	switch {
	case r.anytime:
		return estimate.At(1 - 2*chance).Anytime()
	case r.firstLook > 0:
		_, share := stats.NextLook(r.firstLook, estimate.Rounds)
		chance *= share
	}
	return estimate.At(1 - 2*chance)
}

// proof returns the interval behind "worse" and "better".
func (r rule) proof(estimate stats.Interval) stats.Interval {
	return r.bounds(estimate, falseAlarm/float64(max(r.noisy, 1)))
}

// judge returns a verdict with the two bounds that led to it.
func (r rule) judge(c *Change) (verdict Verdict, atLeast, atMost float64) {
	proof := r.proof(c.estimate)
	atLeast, atMost = min(proof.Low, c.value), max(r.bounds(c.estimate, falsePass).High, c.value, c.untrimmed)
	switch {
	case atLeast > c.limit:
		verdict = Worse
	case max(proof.High, atMost) < -c.limit:
		verdict = Better
	case atMost <= c.limit:
		verdict = Same
	default:
		verdict = Undecided
	}
	return verdict, atLeast, atMost
}

// roundsFor returns about how many rounds would decide an undecided cost, if its figures held.
// It is zero when the cost is too near the threshold for any number, or its rounds disagree.
func (r rule) roundsFor(c *Change) int {
	distance := c.estimate.Value - c.limit
	interval := r.bounds(c.estimate, falsePass)
	if distance > 0 {
		interval = r.proof(c.estimate)
	}
	if rounds := interval.RoundsFor(math.Abs(distance)); rounds > interval.Rounds && rounds <= MostRounds {
		return rounds
	}
	return 0
}

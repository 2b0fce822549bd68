package stats

import (
	"math/rand/v2"
	"testing"
)

// A run that stops as soon as its interval is narrow enough tends to stop when it was narrow by luck.
func TestCoverageAtTheStop(t *testing.T) {
	const runs, mostRounds = 400, 60
	for _, m := range machines {
		for _, precision := range []float64{5, 8, 12} {
			r := rand.New(rand.NewPCG(3, uint64(precision)))
			var covered, rounds float64
			for range runs {
				paired := m.overheads(r, mostRounds)
				estimate := Estimate(paired[:FirstLook], 0.95).Anytime()
				for estimate.HalfWidth() > precision && estimate.Rounds < mostRounds {
					estimate = Estimate(paired[:estimate.Rounds+1], 0.95).Anytime()
				}
				if rounds += float64(estimate.Rounds); estimate.Holds(trueOverhead) {
					covered++
				}
			}
			t.Logf("%s, ±%.0f µs: covers %.1f%% after %.0f rounds", m.name, precision, 100*covered/runs, rounds/runs)
			if covered/runs < 0.95 {
				t.Errorf("%s, ±%.0f µs: covers %.1f%% at the stop", m.name, precision, 100*covered/runs)
			}
		}
	}
}

// The worst that a run can do is to stop at the first interval that misses the truth.
func TestLookingAfterEveryRoundFindsNoFalseDifference(t *testing.T) {
	const runs, mostRounds = 400, 40
	for _, m := range machines {
		r := rand.New(rand.NewPCG(4, 4))
		var plainMissed, anytimeMissed float64
		for range runs {
			paired := m.overheads(r, mostRounds)
			var plain, anytime float64
			for rounds := FirstLook; rounds <= mostRounds; rounds++ {
				estimate := Estimate(paired[:rounds], 0.95)
				if !estimate.Holds(trueOverhead) {
					plain = 1
				}
				if !estimate.Anytime().Holds(trueOverhead) {
					anytime = 1
				}
			}
			plainMissed, anytimeMissed = plainMissed+plain/runs, anytimeMissed+anytime/runs
		}
		t.Logf("%s: some look misses in %.1f%% of runs; with plain intervals, in %.1f%%",
			m.name, 100*anytimeMissed, 100*plainMissed)
		if anytimeMissed > 0.05 || plainMissed < 0.1 {
			t.Errorf("%s: %.3f of runs miss, and %.3f with plain intervals", m.name, anytimeMissed, plainMissed)
		}
	}
}

package experiment

import "math"

// searchPrecision is the ratio between a rate that holds and one that does not at which a search ends.
const searchPrecision = 1.04

// search finds the highest rate that holds, from a first guess. It moves by
// stride, which grows, until it has a rate on each side, and then halves the
// gap. It returns zero if not even lowest holds.
func search(guess, stride, lowest, highest float64, holds func(rate float64) (bool, error)) (float64, error) {
	held, missed := 0.0, math.Inf(1)
	for rate := min(max(guess, lowest), highest); ; {
		ok, err := holds(rate)
		if err != nil {
			return 0, err
		}
		if ok {
			held = rate
		} else {
			missed = rate
		}
		switch {
		case held >= highest || missed <= lowest || missed <= held*searchPrecision:
			return held, nil
		case held == 0:
			rate = max(rate/stride, lowest)
		case math.IsInf(missed, 1):
			rate = min(rate*stride, highest)
		default:
			rate = math.Sqrt(held * missed)
		}
		stride = min(stride*stride, 4)
	}
}

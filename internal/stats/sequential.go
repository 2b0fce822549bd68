package stats

import "math"

// FirstLook is the fewest rounds after which a run may stop because of what it has seen.
const FirstLook = 8

// Anytime widens an interval so that it holds the truth after every round at
// once, at the same confidence. A run may then look after each round and stop
// whenever it likes. A plain interval used in that way misses the truth several
// times as often as it says: docs/accuracy.md has the figures.
//
// It is a confidence sequence by the method of mixtures. The likelihood ratio of
// the t statistic, averaged over a standard normal prior on the effect size, is
// a martingale. By Ville's inequality it ever passes 1/alpha with a chance of
// at most alpha, and the interval holds each value for which it has not.
//
// Before FirstLook no run has stopped on a look, so the interval stays as it is.
func (i Interval) Anytime() Interval {
	if i.Rounds < FirstLook || !i.Bounded {
		return i
	}
	n, alpha := i.DF+1, 1-i.Confidence
	// The ratio reaches 1/alpha where t²/(t²+DF) is this share.
	share := (1 - math.Pow(alpha*alpha/(n+1), 1/n)) * (n + 1) / n
	if share >= 1 {
		i.Bounded, i.Low, i.High = false, math.Inf(-1), math.Inf(1)
		return i
	}
	half := math.Sqrt(i.DF*share/(1-share)) * i.StdErr
	i.Low, i.High = i.Value-half, i.Value+half
	return i
}

package stats

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MinRounds is the fewest rounds that give an interval.
const MinRounds = 3

// MaxRounds is the most that RoundsFor asks for.
const MaxRounds = 100_000

// Interval is an estimate from rounds.
type Interval struct {
	// Value is NaN when there was no round.
	Value float64
	// Bounded is false with too few rounds. Low and High are then infinite,
	// so that the interval rules nothing out, and StdErr and DF are zero.
	Bounded   bool
	Low, High float64
	// StdErr is the standard error of Value, with DF degrees of freedom.
	StdErr, DF float64
	Confidence float64
	// Rounds went into the estimate; of two samples, it is the smaller's.
	Rounds int
}

// Estimate summarises one figure for each round at a confidence such as 0.95.
//
// It is a trimmed mean with the t interval of Tukey and McLaughlin. A plain
// mean lets one disturbed round widen the interval many times over, and a
// median wastes too much of six rounds. TestCoverage holds it to its promise.
func Estimate(perRound []float64, confidence float64) Interval {
	n := len(perRound)
	estimate := Interval{Value: math.NaN(), Rounds: n}
	if n == 0 {
		return estimate.At(confidence)
	}
	values := slices.Sorted(slices.Values(perRound))
	cut := trimmed(n)
	kept := values[cut : n-cut]
	lowest, highest := kept[0], kept[len(kept)-1]
	// Clamping keeps rounding from moving a figure that is the same in every round.
	estimate.Value = min(max(stat.Mean(kept, nil), lowest), highest)
	if n >= MinRounds {
		for i, value := range values {
			values[i] = min(max(value, lowest), highest) - lowest
		}
		h := float64(len(kept))
		estimate.StdErr = math.Sqrt(stat.Variance(values, nil) * float64(n-1) / (h * (h - 1)))
		estimate.DF = h - 1
	}
	return estimate.At(confidence)
}

// trimmed returns how many of n rounds are set aside at each end.
func trimmed(n int) int { return (n + 1) / 7 }

// Difference estimates a minus b from rounds that are not paired, by Yuen's method.
func Difference(a, b []float64, confidence float64) Interval {
	x, y := Estimate(a, confidence), Estimate(b, confidence)
	difference := Interval{Value: x.Value - y.Value, Rounds: min(x.Rounds, y.Rounds)}
	if x.Bounded && y.Bounded {
		difference.StdErr = math.Hypot(x.StdErr, y.StdErr)
		difference.DF = min(x.DF, y.DF)
		if difference.StdErr > 0 {
			shareX, shareY := x.StdErr/difference.StdErr, y.StdErr/difference.StdErr
			difference.DF = 1 / (math.Pow(shareX, 4)/x.DF + math.Pow(shareY, 4)/y.DF)
		}
	}
	return difference.At(confidence)
}

// At returns the same estimate at another confidence, between 0 and 1.
func (i Interval) At(confidence float64) Interval {
	i.Confidence, i.Bounded = confidence, i.DF > 0
	if !i.Bounded {
		i.Low, i.High = math.Inf(-1), math.Inf(1)
		return i
	}
	half := critical(confidence, i.DF) * i.StdErr
	i.Low, i.High = i.Value-half, i.Value+half
	return i
}

// HalfWidth is the distance from the value to either end.
func (i Interval) HalfWidth() float64 { return (i.High - i.Low) / 2 }

// Holds reports whether the interval fails to rule x out.
func (i Interval) Holds(x float64) bool { return i.Low <= x && x <= i.High }

// RoundsFor returns about how many rounds in all would bring the half-width
// down to the one given, if they scatter as these did. It is at most MaxRounds.
func (i Interval) RoundsFor(halfWidth float64) int {
	if !i.Bounded {
		return MinRounds
	}
	return i.Rounds + sort.Search(max(MaxRounds-i.Rounds, 0), func(more int) bool {
		growth := float64(i.Rounds+more) / float64(i.Rounds)
		return critical(i.Confidence, (i.DF+1)*growth-1)*i.StdErr/math.Sqrt(growth) <= halfWidth
	})
}

func critical(confidence, df float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: df}.Quantile((1 + confidence) / 2)
}

// Logs returns the logarithms of values, for estimating a ratio. It returns none
// if a value was too small for its meter, since the others alone would overstate it.
func Logs(values []float64) []float64 {
	logs := make([]float64, len(values))
	for i, value := range values {
		if logs[i] = math.Log(value); math.IsNaN(logs[i]) || math.IsInf(logs[i], 0) {
			return nil
		}
	}
	return logs
}

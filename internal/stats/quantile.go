// Package stats turns measurements into estimates that say how sure they are.
//
// The unit of every interval is the round, never the operation: operations in
// one round share a process and a moment, so counting them as independent
// would promise a precision that a second run does not keep.
package stats

import (
	"math"
	"slices"
)

// Number is a kind of measurement.
type Number interface{ ~int64 | ~float32 | ~float64 }

// Quantile returns the exact q-quantile of sorted values, or NaN if there are
// none. Between two ranks it interpolates, as NumPy and DuckDB's quantile_cont do.
func Quantile[T Number](sorted []T, q float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	rank := min(max(q, 0), 1) * float64(len(sorted)-1)
	below := int(rank)
	low, high := float64(sorted[below]), float64(sorted[min(below+1, len(sorted)-1)])
	return min(low+(high-low)*(rank-float64(below)), high)
}

// Median returns the middle of values in any order, or NaN if there are none.
func Median[T Number](values []T) float64 {
	return Quantile(slices.Sorted(slices.Values(values)), 0.5)
}

// Pooled returns the Quantile of all the values in several sorted slices, none
// further than 2^62 from zero. It finds ranks by bisection, so that millions
// of samples need no merged copy.
func Pooled[T ~int64](sorted [][]T, q float64) float64 {
	if len(sorted) == 1 {
		return Quantile(sorted[0], q)
	}
	count, least, most := 0, T(math.MaxInt64), T(math.MinInt64)
	for _, values := range sorted {
		if len(values) > 0 {
			count, least, most = count+len(values), min(least, values[0]), max(most, values[len(values)-1])
		}
	}
	if count == 0 {
		return math.NaN()
	}
	at := func(rank int) T {
		low, high := least, most
		for low < high {
			middle, upToMiddle := low+(high-low)/2, 0
			for _, values := range sorted {
				index, _ := slices.BinarySearch(values, middle+1)
				upToMiddle += index
			}
			if upToMiddle > rank {
				high = middle
			} else {
				low = middle + 1
			}
		}
		return low
	}
	rank := min(max(q, 0), 1) * float64(count-1)
	below := int(rank)
	return Quantile([]T{at(below), at(min(below+1, count-1))}, rank-float64(below))
}

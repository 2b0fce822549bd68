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

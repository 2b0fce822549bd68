package releases

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

// withoutDrift returns a time of one release, given all that ran beside it, as on a machine of even speed.
//
// A machine's speed differs more between rounds than most releases do. Their plain medians may then come from different
// rounds and contradict the steps, which are paired, and their intervals would mostly show what all have in common. So
// each round is scaled to the average speed of all rounds. It reports false for any other kind of figure.
func withoutDrift(
	own *compare.Subject, all []*compare.Subject, metric analysis.Metric,
) (float64, analysis.Bounds, bool) {
	info, logs := metric.Info(), stats.Logs(own.Series(metric))
	if info.Unit.Symbol != units.Time.Symbol || info.Pooled() || len(logs) != len(own.Rounds) || len(logs) == 0 {
		return 0, analysis.Bounds{}, false
	}
	levels, count := make([]float64, len(logs)), 0.0
	for _, other := range all {
		if others := stats.Logs(other.Series(metric)); len(others) == len(logs) {
			for round, log := range others {
				levels[round] += log
			}
			count++
		}
	}
	if count < 2 {
		return 0, analysis.Bounds{}, false
	}
	average := stat.Mean(levels, nil)
	for round := range logs {
		logs[round] -= (levels[round] - average) / count
	}
	estimate := stats.Estimate(logs, analysis.Confidence)
	value, bounds := math.Exp(estimate.Value), analysis.Bounds{}
	if estimate.Bounded {
		// A round's level includes this release, and so has taken away a part of its own scatter.
		factor := math.Exp(estimate.HalfWidth() * math.Sqrt(count/(count-1)))
		bounds = analysis.Bounds{Low: new(value / factor), High: analysis.Known(value * factor)}
	}
	return value, bounds, true
}

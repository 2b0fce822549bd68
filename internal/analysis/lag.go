package analysis

import "wirecost/internal/stats"

// A long job's latency is nearly all the job's own length, so a protocol that takes three times as long hardly moves
// it. For such a job, Values therefore also holds each percentile of the result lag, and verdicts are about those.

// pairedLag is the key in Values of how much later than the baseline's a typical job's result came. Jobs are paired
// one by one, since a job's length decides which poll catches it.
const pairedLag Metric = "paired lag"

// lagOf is the key in Values of a percentile of the result lag.
func lagOf(percentile Metric) Metric { return percentile + " lag" }

func (p *part) addLagValues(values Values) {
	if len(p.jobs) == 0 {
		return
	}
	for _, info := range metrics {
		if info.Quantile > 0 {
			values[lagOf(info.Name)] = quantile(p.resultLag, info.Quantile)
		}
	}
	if p.baseline != nil {
		values[pairedLag] = Known(stats.Median(p.jobDifferences()))
	}
}

// WithoutJob returns the key under which the rounds hold a metric less the job's own length. Series, Ratios and
// Typical take it. It is the metric itself, unless that is a percentile of long jobs.
func (rounds Rounds) WithoutJob(metric Metric) Metric {
	if len(rounds.Series(lagOf(metric))) > 0 {
		return lagOf(metric)
	}
	return metric
}

// Pooled returns a percentile that the report takes from all rounds together, and nil for any other metric.
func (q *Quantiles) Pooled(metric Metric) *float64 {
	if q == nil {
		return nil
	}
	return map[Metric]*float64{P90: &q.P90, P95: q.P95, P99: &q.P99}[metric]
}

package compare

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
)

// DefaultGate holds the metrics that a short run measures well.
var DefaultGate = Gate{analysis.P50, analysis.Bytes, analysis.RoundTrips, analysis.Failures}

// Harms returns the metrics that decide beside the DefaultGate, wherever both sides have them.
func Harms() Gate {
	return analysis.Filter(analysis.Metrics(), func(metric analysis.Metric) bool { return metric.Info().Harm != nil })
}

// Gate is the metrics that decide.
type Gate []analysis.Metric

func (g Gate) String() string { return analysis.Join(g) }

// Add reads names such as "p50,cpu" into the gate.
func (g *Gate) Add(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		metric, err := analysis.ParseMetric(name)
		if err != nil {
			return err
		}
		if !slices.Contains(*g, metric) {
			*g = append(*g, metric)
		}
	}
	return nil
}

// Labels lists the metrics as they are named in a sentence, with "and" or "or" before the last.
func (g Gate) Labels(conjunction string) string {
	return english.WordSeries(analysis.Distinct(g, analysis.Metric.Label), conjunction)
}

func relative(metric analysis.Metric) bool { return metric.Info().Relative }

// untimed reports whether a metric is compared in a condition that is not timed.
func untimed(metric analysis.Metric) bool {
	return metric == analysis.Failures || metric.Info().NearZero
}

package analysis

import (
	"cmp"
	"math"

	"wirecost/internal/stats"
)

// Figure returns a metric as a run's report gives it, or nil if it was not measured. Comparisons and budgets quote
// this, so that a cell has one value wherever it appears.
func (c *Cell) Figure(metric Metric) *float64 {
	var figure *float64
	switch perOp, server := c.PerOp, c.Server; {
	case metric == Bytes && perOp != nil:
		figure = new(perOp.WireBytes())
	case metric == RoundTrips && perOp != nil:
		figure = &perOp.RoundTrips
	case metric == Tokens && perOp != nil:
		figure = perOp.Tokens
	case metric == CPU && server != nil:
		figure = &server.CPUPerOp
	case metric == Allocs && server != nil:
		figure = server.AllocsPerOp
	case metric == ColdStart:
		figure = Known(math.Exp(stats.Estimate(stats.Logs(c.PerRound.Series(metric)), Confidence).Value))
	}
	return cmp.Or(figure, c.Latency.Pooled(metric), c.PerRound.Typical(metric))
}

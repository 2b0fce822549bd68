package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

// Metric names one cost of an operation. Less is always better.
type Metric string

// The metrics that other code refers to by name.
const (
	P50        Metric = "p50"
	P99        Metric = "p99"
	Bytes      Metric = "bytes"
	RoundTrips Metric = "round_trips"
	Tokens     Metric = "tokens"
	CPU        Metric = "cpu"
	Allocs     Metric = "allocs"
	Failures   Metric = "failures"
	P10        Metric = "p10"
	P90        Metric = "p90"
	P95        Metric = "p95"
	ResultLag  Metric = "result_lag"
	FirstEvent Metric = "first_event"
	AllocBytes Metric = "alloc_bytes"
	Memory     Metric = "memory"
)

// metrics declares every metric, in the order in which they are shown. A new
// entry here is all that compare, history and --gate need.
var metrics = append([]MetricInfo{
	percentile(P50, 0.5),
	percentile(P99, 0.99),
	{Name: Bytes, Unit: units.Size, Help: "Bytes on the wire for one operation, both ways.",
		read: func(p *part) *float64 { return p.perOp(float64(p.Counts.SentBytes + p.Counts.ReceivedBytes)) }},
	{Name: RoundTrips, Label: "round trips", Unit: units.Number, Help: "The client's requests for one operation.",
		read: func(p *part) *float64 { return p.perOp(float64(p.Counts.RoundTrips)) }},
	{Name: Tokens, Unit: units.Number, Optional: true, Help: "The estimated tokens of one operation's results.",
		read: func(p *part) *float64 { return tokensPerOp([]*part{p}) }},
	{Name: CPU, Label: "CPU", Unit: units.Time, Relative: true, Help: "The server's CPU time for one operation.",
		read: func(p *part) *float64 {
			if p.Server == nil {
				return nil
			}
			return p.perOp(Micros(p.Server.CPU))
		}},
	{Name: Allocs, Label: "allocations", Unit: units.Number, Relative: true,
		Help: "The server's allocations for one operation.",
		read: func(p *part) *float64 {
			if p.Server == nil || p.Server.Allocs == nil {
				return nil
			}
			return p.perOp(float64(*p.Server.Allocs))
		}},
	{Name: Failures, Unit: units.Share, Help: "The share of operations that failed or were shed.",
		read: func(p *part) *float64 { return Known(float64(p.Failed+p.Shed) / float64(p.Offered)) }},
	percentile(P10, 0.1),
	percentile(P90, 0.9),
	percentile(P95, 0.95),
	{Name: ResultLag, Label: "result lag", Unit: units.Time, Relative: true,
		Help: "The median latency less the job's own length.",
		read: func(p *part) *float64 { return quantile(p.resultLag, 0.5) }},
	{Name: FirstEvent, Label: "first event", Unit: units.Time, Relative: true, Optional: true,
		Help: "The median time to a stream's first event, or to the first callback.",
		read: func(p *part) *float64 { return quantile(p.firstEvent, 0.5) }},
	{Name: AllocBytes, Label: "allocated bytes", Unit: units.Size, Relative: true, Optional: true,
		Help: "The bytes that the server allocates for one operation.",
		read: func(p *part) *float64 {
			if p.Server == nil || p.Server.AllocBytes == nil {
				return nil
			}
			return p.perOp(float64(*p.Server.AllocBytes))
		}},
	{Name: Memory, Unit: units.Size, Optional: true, Help: "The server's peak resident memory, in a median round.",
		read: func(p *part) *float64 {
			switch {
			case p.Inventory != nil:
				return aboveZero(float64(p.Inventory.Memory))
			case p.Server == nil || p.Server.PeakRSS == nil:
				return nil
			}
			return new(float64(*p.Server.PeakRSS))
		}},
}, surveyMetrics...)

// percentile declares a quantile of latency.
func percentile(name Metric, q float64) MetricInfo {
	info := MetricInfo{Name: name, Unit: units.Time, Relative: true, Quantile: q}
	info.Help = fmt.Sprintf("The latency that %.0f%% of the operations stay within.", 100*q)
	if q != 0.5 {
		info.Samples = SamplesFor(q)
	}
	info.read = func(p *part) *float64 { return quantile(p.latency, q) }
	return info
}

// tokensPerOp is over the parts whose tokens were counted, and nil if there are none.
func tokensPerOp(parts []*part) *float64 {
	var tokens, sent float64
	for _, p := range parts {
		if p.Replies.Tokens != nil && p.OK > 0 {
			tokens, sent = tokens+*p.Replies.Tokens, sent+float64(p.Sent())
		}
	}
	return Known(tokens / sent)
}

// MetricInfo is the declaration of a metric.
type MetricInfo struct {
	Name Metric
	// Label names the metric in a sentence, where its Name would not do.
	Label string
	// Help is a sentence that tells users what the metric is.
	Help string
	Unit units.Unit
	// Relative says that the metric depends on the machine or the toolchain,
	// so that two runs are compared in proportion to their baselines.
	Relative bool
	// Samples is the fewest right results that a round needs for the metric to mean what it says.
	Samples int
	// Quantile is zero unless the metric is a quantile of latency.
	Quantile float64
	// Optional says that only some cells have the metric, so that its absence is no fault.
	Optional bool
	// read returns the metric's value in one round, or nil if it was not measured.
	read func(*part) *float64
}

// Metrics returns the names of all metrics.
func Metrics() []Metric {
	names := make([]Metric, len(metrics))
	for i, info := range metrics {
		names[i] = info.Name
	}
	return names
}

// Info returns the declaration of a metric, which must be one of Metrics.
func (m Metric) Info() MetricInfo {
	return metrics[slices.IndexFunc(metrics, func(info MetricInfo) bool { return info.Name == m })]
}

// ParseMetric reads a metric's name as people type it.
func ParseMetric(name string) (Metric, error) {
	metric := Metric(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(name))))
	if !slices.Contains(Metrics(), metric) {
		return "", fmt.Errorf("%q is not a metric; choose from %s", name, Join(Metrics()))
	}
	return metric, nil
}

// Join lists metrics as a flag takes them.
func Join(list []Metric) string {
	names := make([]string, len(list))
	for i, metric := range list {
		names[i] = string(metric)
	}
	return strings.Join(names, ",")
}

// Label names the metric in a sentence.
func (m Metric) Label() string { return cmp.Or(m.Info().Label, string(m)) }

// Format writes a value of the metric with its unit.
func (m Metric) Format(value *float64) string { return units.Optional(value, m.Info().Unit.Format) }

// Values holds the metrics of one arm in one round. One that was not measured is nil.
type Values map[Metric]*float64

// values reads every metric from a part, which may be nil.
func (p *part) values() Values {
	if p == nil {
		return nil
	}
	values := Values{}
	for _, info := range metrics {
		values[info.Name] = info.read(p)
	}
	p.addLagValues(values)
	return values
}

// Rounds are the rounds of one cell.
type Rounds []Round

// Support reports whether the rounds have the samples for a metric. A round
// with no result at all has no value, and so says nothing wrong.
func (rounds Rounds) Support(metric Metric) bool {
	return !slices.ContainsFunc(rounds, func(r Round) bool { return r.OK > 0 && r.OK < metric.Info().Samples })
}

// Series returns a metric's value in each round that measured it.
func (rounds Rounds) Series(metric Metric) []float64 {
	return collect(rounds, func(r Round) *float64 { return r.Own[metric] })
}

// Ratios returns a metric in proportion to the baseline's, for each round that measured both.
func (rounds Rounds) Ratios(metric Metric) []float64 {
	return collect(rounds, func(r Round) *float64 {
		if r.Own[metric] == nil || r.Baseline[metric] == nil {
			return nil
		}
		if later := r.Own[pairedLag]; later != nil && (metric == ResultLag || metric == lagOf(P50)) {
			return new(1 + *later / *r.Baseline[metric])
		}
		return new(*r.Own[metric] / *r.Baseline[metric])
	})
}

// Ratio estimates a metric in proportion to the baseline's. The estimate is of the ratio's logarithm.
func (rounds Rounds) Ratio(metric Metric) stats.Interval {
	return stats.Estimate(stats.Logs(rounds.Ratios(metric)), Confidence)
}

// Typical is the median of the rounds or, for failures, the share of all
// operations. It is nil if the metric was not measured.
func (rounds Rounds) Typical(metric Metric) *float64 {
	if metric != Failures {
		return Known(stats.Median(rounds.Series(metric)))
	}
	var all Outcomes
	for _, round := range rounds {
		all.add(round.Outcomes)
	}
	return Known(float64(all.Failed+all.Shed) / float64(all.Offered))
}

// collect returns the figures that are not nil.
func collect[T any](items []T, figure func(T) *float64) []float64 {
	var values []float64
	for _, item := range items {
		if value := figure(item); value != nil {
			values = append(values, *value)
		}
	}
	return values
}

// Known returns nil for NaN and infinity, which JSON cannot hold.
func Known(value float64) *float64 {
	if !units.Finite(value) {
		return nil
	}
	return &value
}

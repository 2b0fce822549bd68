package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis/units"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// Metric names one cost of an operation. Less is always better.
type Metric string

// The metrics that other code refers to by name.
const (
	P50           Metric = "p50"
	P99           Metric = "p99"
	Bytes         Metric = "bytes"
	RoundTrips    Metric = "round_trips"
	Tokens        Metric = "tokens"
	CPU           Metric = "cpu"
	Allocs        Metric = "allocs"
	Failures      Metric = "failures"
	P10           Metric = "p10"
	P90           Metric = "p90"
	P95           Metric = "p95"
	ResultLag     Metric = "result_lag"
	FirstEvent    Metric = "first_event"
	AllocBytes    Metric = "alloc_bytes"
	Memory        Metric = "memory"
	UpstreamBytes Metric = "upstream_bytes"

	RetainedBytes   Metric = "retained_bytes"
	RetainedHandles Metric = "retained_handles"
	IdleCPU         Metric = "idle_cpu"
)

// metrics defines every metric, in the order in which they are shown. Tables, charts, exports, budgets, verdicts and
// history all take a metric's value from its entry, through Figures.
var metrics = append([]MetricInfo{
	percentile(P50, 0.5, "the median time of an operation", "ns/op"),
	percentile(P99, 0.99, "", "p99-ns/op"),
	{Name: Bytes, Unit: units.Size, Help: "Bytes on the wire for one operation, both ways.",
		Gloss: "sent and received", Column: "all that crossed the socket, both ways.", Benchstat: "wire-B/op",
		read: perOp(func(p *part) *float64 { return new(float64(p.Counts.SentBytes + p.Counts.ReceivedBytes)) })},
	{Name: UpstreamBytes, Label: "bytes behind", Unit: units.Size, Optional: true, OfServer: true,
		Help:  "Bytes between a gateway and its upstream for one operation, both ways.",
		Gloss: "between the gateway and its upstream",
		only:  func(c *cellData) bool { return c.arm.Upstream != "" && c.condition.CountsUpstream() },
		Column: "between a gateway and its upstream, counted once on a few operations. " +
			"A gateway's CPU and memory leave out that server.",
		read: medianRound(func(parts []*part) *float64 { return parts[0].UpstreamBytes })},
	{Name: RoundTrips, Label: "round trips", Unit: units.Number, Help: "The client's requests for one operation.",
		Gloss: "the client's requests", Benchstat: "trips/op",
		read: perOp(func(p *part) *float64 { return new(float64(p.Counts.RoundTrips)) })},
	{Name: Tokens, Unit: units.Tokens, Optional: true, Help: "The estimated tokens of one operation's results.",
		Gloss: "of the results, estimated", Benchstat: "tokens/op",
		Column: "what the results take of a model's context. It is an estimate, counted with o200k_base.",
		read:   resultTokens},
	{Name: CPU, Label: "CPU", Unit: units.Time, Relative: true, Help: "The server's CPU time for one operation.",
		Gloss: "the server's", Column: "the server's, on all its threads, so it can exceed the latency.",
		Benchstat: "cpu-ns/op", OfServer: true, Harm: &Harm{Threshold: 0.15, Least: 20},
		read: perOp(func(p *part) *float64 {
			if p.Server == nil {
				return nil
			}
			return new(Micros(p.Server.CPU))
		})},
	{Name: Allocs, Label: "allocations", Unit: units.Number, Relative: true, OfServer: true,
		Help: "The server's allocations for one operation.", Gloss: "the server's", Benchstat: "allocs/op",
		read: perOp(used(func(u *measure.Usage) *int64 { return u.Allocs }))},
	{Name: Failures, Unit: units.Share, Help: "The share of operations that failed or were shed.",
		read: func(parts []*part) *float64 {
			lost := total(parts, func(p *part) int { return p.Failed + p.Shed })
			return Known(float64(lost) / float64(total(parts, func(p *part) int { return p.Offered })))
		}},
	percentile(P10, 0.1, "", "p10-ns/op"),
	percentile(P90, 0.9, "", ""),
	percentile(P95, 0.95, "", ""),
	{Name: ResultLag, Label: "result lag", Unit: units.Time, Relative: true,
		Help: "The median latency less the job's own length.", Gloss: "the median time less the job's own length",
		read: quantileOf(resultLags, 0.5), lag: typicalLag},
	{Name: FirstEvent, Label: "first event", Unit: units.Time, Relative: true, Optional: true,
		Help:  "The median time to a stream's first event, or to the first callback.",
		Gloss: "the median time until a stream or a callback begins", read: quantileOf(firstEvents, 0.5),
		only: func(c *cellData) bool {
			wholeScript := c.condition.Traffic != nil && c.condition.Traffic.Script && !c.isCall
			return (c.condition.Mode == arms.Streaming || c.condition.Mode == arms.Push) && !wholeScript
		}},
	{Name: AllocBytes, Label: "allocated bytes", Unit: units.Size, Relative: true, Optional: true, OfServer: true,
		Help: "The bytes that the server allocates for one operation.", Gloss: "the server's",
		read: medianRound(perOp(used(func(u *measure.Usage) *int64 { return u.AllocBytes })))},
	{Name: Memory, Unit: units.Size, Optional: true, OfServer: true, Gloss: "the server's peak",
		Help:   "The server's peak resident memory. In a survey, what it holds after listing, in a median round.",
		Column: "the server's peak.", read: memory, Harm: &Harm{Threshold: 0.1, Least: 4 << 20}},
	{Name: RetainedBytes, Label: "retained bytes", Unit: units.Size, Optional: true, OfServer: true, NearZero: true,
		Help: "The memory that a warm server keeps for each operation of a soak.", Gloss: "kept for each operation",
		Column: "the memory that the server kept for each operation of a soak.", only: soaked,
		read: overRounds(retainedBytes), Harm: &Harm{Threshold: 0.25, Least: 500}},
	{Name: RetainedHandles, Label: "retained handles", Unit: units.Number, Optional: true, OfServer: true,
		Help:     "The files, sockets, threads and processes that a warm server keeps for each operation of a soak.",
		Gloss:    "files, sockets, threads and processes",
		Column:   "the files, sockets, threads and processes that it kept.",
		NearZero: true, only: soaked, read: overRounds(retainedHandles), Harm: &Harm{Threshold: 0.25, Least: 0.005}},
	{Name: IdleCPU, Label: "idle CPU", Unit: units.OfCore, Optional: true, OfServer: true, NearZero: true,
		Help: "The share of a core that the server uses with a session open and no call.", Gloss: "a share of a core",
		Column: "the share of a core that it used with no call.", read: overRounds(idleCPU),
		only: func(c *cellData) bool { return c.condition.Idle > 0 && c.condition.CanWatch() },
		Harm: &Harm{Threshold: 0.5, Least: 0.003}},
}, surveyMetrics...)

// MetricInfo is the definition of a metric.
type MetricInfo struct {
	Name Metric
	// Label names the metric in a sentence, where its Name would not do.
	Label string
	// Help is a sentence that tells users what the metric is, and Gloss a few words that follow its Label.
	Help, Gloss string
	// Column, if set, puts the metric in a run's table of costs, and explains it there.
	Column string
	// Benchstat, if set, is the metric's unit in that export, which has times in nanoseconds.
	Benchstat string
	Unit      units.Unit
	// Relative says that the metric depends on the machine or the toolchain,
	// so that two runs are compared in proportion to their baselines.
	Relative bool
	// Samples is the fewest right results that a round needs for the metric to mean what it says.
	Samples int
	// Quantile is zero unless the metric is a quantile of latency.
	Quantile float64
	// Optional says that a comparison leaves the metric out where neither side has it, unless it is to decide.
	Optional bool
	// NearZero says that a healthy server may have none of it, so that a change is a difference and not a share.
	NearZero bool
	// OfServer says that the metric is read from the server's processes, so that a single call has none.
	OfServer bool
	// Harm, if set, has the metric decide a verdict by default, wherever both sides have it.
	Harm *Harm

	read figure
	// lag, if set, is read less what the plan itself adds to a time. A verdict on a long or a polled job is about that.
	lag figure

	// only, if set, picks the cells that can have the metric. In any other, its absence is no gap.
	only func(*cellData) bool
}

// Harm is the rise that matters in a metric which scatters more than a median does: Threshold as a share of one, and
// Least in the metric's unit. Both come from gates of a server against itself; docs/accuracy.md has the figures.
type Harm struct{ Threshold, Least float64 }

// percentile defines a quantile of latency.
func percentile(name Metric, q float64, gloss, benchstat string) MetricInfo {
	info := MetricInfo{
		Name: name, Unit: units.Time, Relative: true, Quantile: q, Samples: SamplesFor(q), Benchstat: benchstat,
		Help:  fmt.Sprintf("The latency that %.0f%% of the operations stay within.", 100*q),
		Gloss: cmp.Or(gloss, fmt.Sprintf("the time within which %.0f%% of operations end", 100*q)),
		read:  quantileOf(latencies, q), lag: quantileOf(netLags, q),
	}
	if q == 0.5 {
		info.Samples, info.lag = 0, typicalLag
	}
	return info
}

// Pooled reports whether the metric is a tail, which is taken from all rounds together.
func (info MetricInfo) Pooled() bool { return info.Quantile >= pooledFrom }

// appliesTo reports whether a cell of this kind can have the metric. It looks at the plan alone, and at no result.
func (info MetricInfo) appliesTo(c *cellData) bool {
	return (info.only == nil || info.only(c)) && (!info.OfServer || !c.isCall)
}

func soaked(c *cellData) bool { return c.condition.Soak > 0 && c.condition.CanWatch() }

func resultTokens(parts []*part) *float64 {
	if slices.ContainsFunc(parts, func(p *part) bool { return p.Replies.Media }) {
		return nil
	}
	return perOp(func(p *part) *float64 {
		if p.OK == 0 {
			return nil
		}
		return p.Replies.Tokens
	})(parts)
}

func memory(parts []*part) *float64 {
	idle := fromInventory(func(i *store.Inventory) *float64 { return aboveZero(float64(i.Memory)) })
	peaks := collect(parts, used(func(u *measure.Usage) *int64 { return u.PeakRSS }))
	if surveyed := idle(parts); surveyed != nil || len(peaks) == 0 {
		return surveyed
	}
	return new(slices.Max(peaks))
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

// Watches reports whether some metrics need a soak, and whether they need a time without calls.
func Watches(list ...Metric) (soak, idle bool) {
	soak = slices.Contains(list, RetainedBytes) || slices.Contains(list, RetainedHandles)
	return soak, slices.Contains(list, IdleCPU)
}

// Label names the metric in a sentence.
func (m Metric) Label() string { return cmp.Or(m.Info().Label, string(m)) }

// Format writes a value of the metric with its unit.
func (m Metric) Format(value *float64) string { return units.Optional(value, m.Info().Unit.Format) }

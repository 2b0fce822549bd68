package analysis

import (
	"cmp"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"wirecost/arms"
	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

// figure reads a metric from one part, for a round, or from all of a cell's. It returns nil for what was not measured.
type figure func([]*part) *float64

// perOp divides an amount by the operations of the parts that have it.
func perOp(amount func(*part) *float64) figure {
	return func(parts []*part) *float64 {
		var sum, sent float64
		for _, p := range parts {
			if own := amount(p); own != nil && p.Sent() > 0 {
				sum, sent = sum+*own, sent+float64(p.Sent())
			}
		}
		return Known(sum / sent)
	}
}

// medianRound is the median of the rounds' own figures.
func medianRound(read figure) figure {
	return func(parts []*part) *float64 {
		return medianOf(parts, func(p *part) *float64 { return read([]*part{p}) })
	}
}

// used reads one of a server's meters.
func used(meter func(*measure.Usage) *int64) func(*part) *float64 {
	return func(p *part) *float64 {
		if p.Server == nil || p.Sent() == 0 || meter(p.Server) == nil {
			return nil
		}
		return new(float64(*meter(p.Server)))
	}
}

// typicalLag is the median of the net lags or, for a job that outlasts a poll, their mean, as in its overhead.
func typicalLag(parts []*part) *float64 {
	if !slices.ContainsFunc(parts, func(p *part) bool { return p.polled }) {
		return quantileOf(netLags, 0.5)(parts)
	}
	return medianOf(parts, func(p *part) *float64 {
		micros := collect(p.netLag, func(lag time.Duration) *float64 { return new(Micros(lag)) })
		return Known(stat.Mean(micros, nil))
	})
}

// Values holds metrics by name. One that was not measured is nil.
type Values map[Metric]*float64

// Figures holds the metrics of one arm, in one round or over all.
type Figures struct {
	Values Values `json:"metrics"`
	// Lags has the times of a long or a polled job again, without the job's length and the waits between polls. Those
	// are nearly all of its latency, so a protocol that takes three times as long would hardly move that.
	Lags Values `json:"-"`
	// Absent says why a cell lacks a metric that a cell of its kind can have.
	Absent map[Metric]string `json:"absent,omitempty"`
	// Ranges has the intervals of a cell's metrics that are NearZero, and RetainedKinds says which handles it retains.
	Ranges        map[Metric]Range `json:"intervals,omitempty"`
	RetainedKinds []string         `json:"retained_kinds,omitempty"`
}

// Figure returns a metric as the report gives it, or nil.
func (f Figures) Figure(metric Metric) *float64 { return f.Values[metric] }

// Text is the Figure with its unit.
func (f Figures) Text(metric Metric) string {
	if f.Absent[metric] == notCounted {
		return "not counted"
	}
	if within := f.Ranges[metric]; within.High > within.Low {
		return metric.Format(f.Values[metric]) + " ± " + metric.Format(new(within.High-*f.Values[metric]))
	}
	return metric.Format(f.Values[metric])
}

// Judged returns what a verdict on a metric is about: its lag if it has one, and otherwise its Figure.
func (f Figures) Judged(metric Metric) *float64 { return cmp.Or(f.Lags[metric], f.Values[metric]) }

// figuresOf reads every metric from some of the cell's parts, or from a part of its baseline.
func (c *cellData) figuresOf(parts ...*part) Figures {
	f := Figures{Values: Values{}, Lags: Values{}}
	// A relay that went unnoticed in one round was a relay there too.
	relays := c.relayReason() != ""
	for _, info := range metrics {
		if value := info.read(parts); value != nil && (!info.OfServer || !relays) {
			f.Values[info.Name] = value
		}
		if info.lag != nil && (c.Work > 0 && info.Quantile > 0 || c.Mode == arms.Polling) {
			f.Lags[info.Name] = info.lag(parts)
		}
	}
	return f
}

// notCounted is why a cell has no tokens if its results are not all text.
const notCounted = "its results hold a picture or another file, whose tokens are not counted"

// noteAbsent fills in Absent.
func (c *cellData) noteAbsent() {
	c.Absent = map[Metric]string{}
	for _, info := range metrics {
		why := "the run did not record it"
		switch {
		case c.Figure(info.Name) != nil, !info.appliesTo(c):
			continue
		case c.OK == 0:
			why = "no operation succeeded"
		case info.Name == Tokens && slices.ContainsFunc(c.parts, func(p *part) bool { return p.Replies.Media }):
			why = notCounted
		case info.OfServer && c.Server == nil:
			why = cmp.Or(c.relayReason(), "bench cannot see the server's processes")
		case info.Name == UpstreamBytes:
			why = "it is not counted after a failure, or for a url that is remote or has TLS"
		case info.NearZero && info.Name != IdleCPU && c.count(func(p *part) bool { return p.Held != nil }) == 0:
			why = "a soak must last ten calls or more; raise soak"
		case info.OfServer:
			why = "the server's runtime or system does not tell it"
		}
		c.Absent[info.Name] = why
	}
}

// relayReason says why the cell's command was found not to be its server, if it was.
func (c *cellData) relayReason() (why string) {
	for _, p := range c.parts {
		why = cmp.Or(why, p.Unmetered)
	}
	return why
}

// Rounds are the rounds of one cell.
type Rounds []Round

// Support reports whether the rounds have the samples for a metric. A round
// with no result at all has no value, and so says nothing wrong.
func (rounds Rounds) Support(metric Metric) bool {
	needed := metric.Info().Samples
	return !slices.ContainsFunc(rounds, func(r Round) bool { return r.OK > 0 && r.OK < needed })
}

// Series returns what is judged of a metric, for each round that measured it.
func (rounds Rounds) Series(metric Metric) []float64 {
	return collect(rounds, func(r Round) *float64 { return r.Own.Judged(metric) })
}

// Ratios is Series in proportion to the baseline's, for each round that measured both.
func (rounds Rounds) Ratios(metric Metric) []float64 {
	return collect(rounds, func(r Round) *float64 {
		switch own, baseline := r.Own.Judged(metric), r.Baseline.Judged(metric); {
		case own == nil || baseline == nil:
			return nil
		case r.paired[metric] != nil:
			return new(1 + *r.paired[metric] / *baseline)
		default:
			return new(*own / *baseline)
		}
	})
}

// Differences is Series less the baseline's, for each round that measured both.
func (rounds Rounds) Differences(metric Metric) []float64 {
	return collect(rounds, func(r Round) *float64 {
		if own, baseline := r.Own.Judged(metric), r.Baseline.Judged(metric); own != nil && baseline != nil {
			return new(*own - *baseline)
		}
		return nil
	})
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

// medianOf is the median of the figures that are not nil, or nil if all are.
func medianOf[T any](items []T, figure func(T) *float64) *float64 {
	return Known(stats.Median(collect(items, figure)))
}

// Known returns nil for NaN and infinity, which JSON cannot hold.
func Known(value float64) *float64 {
	if !units.Finite(value) {
		return nil
	}
	return &value
}

package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"wirecost/arms"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

// steadyGrowth is what a soak's operations each added to something that the server holds. A leak grows in every
// stretch, while a heap that is finding its size grows in steps or ever more slowly. So the mean counts only up to
// twice the growth in the slowest stretch, and a pause in the growth makes it zero.
func steadyGrowth(held []measure.Held, amount func(measure.Held) int64) *float64 {
	if len(held) < 2 {
		return nil
	}
	growth := func(from, to measure.Held) float64 {
		return float64(amount(to)-amount(from)) / float64(to.Operations-from.Operations)
	}
	steady := growth(held[0], held[len(held)-1])
	for i := range held[1:] {
		steady = min(steady, 2*growth(held[i], held[i+1]))
	}
	return Known(max(steady, 0))
}

func retainedBytes(p *part) *float64 {
	if slices.ContainsFunc(p.Held, func(h measure.Held) bool { return h.Bytes == 0 }) {
		return nil
	}
	return steadyGrowth(p.Held, func(h measure.Held) int64 { return h.Bytes })
}

// handleKind is judged by itself, so that a pool of threads that shrinks does not hide files that pile up.
type handleKind struct {
	name  string
	count func(measure.Held) int64
	// pooled says that a sound server adds several at a time, until its pool is large enough.
	pooled bool
}

var handleKinds = []handleKind{
	{"files", func(h measure.Held) int64 { return h.Files }, false},
	{"sockets", func(h measure.Held) int64 { return h.Sockets }, false},
	{"threads", func(h measure.Held) int64 { return h.Threads }, true},
	{"processes", func(h measure.Held) int64 { return h.Processes }, false},
}

// retained also counts a leak that is too rare to fall into every stretch, if it fell into two and nothing was let go.
func (k handleKind) retained(p *part) *float64 {
	grew := 0
	for i := 1; i < len(p.Held); i++ {
		switch step := k.count(p.Held[i]) - k.count(p.Held[i-1]); {
		case step < 0, k.pooled && step > 1:
			return steadyGrowth(p.Held, k.count)
		case step > 0:
			grew++
		}
	}
	if grew < 2 {
		return steadyGrowth(p.Held, k.count)
	}
	return steadyGrowth([]measure.Held{p.Held[0], p.Held[len(p.Held)-1]}, k.count)
}

func retainedHandles(p *part) *float64 {
	each := collect(handleKinds, func(k handleKind) *float64 { return k.retained(p) })
	if len(each) == 0 {
		return nil
	}
	return new(floats.Sum(each))
}

// retainedKinds names the kinds of handle that pile up in most rounds.
func retainedKinds(parts []*part) (names []string) {
	for _, kind := range handleKinds {
		if *cmp.Or(medianOf(parts, kind.retained), new(0.0)) > 0 {
			names = append(names, kind.name)
		}
	}
	return names
}

func idleCPU(p *part) *float64 {
	if p.Rest == nil {
		return nil
	}
	return Known(float64(p.Rest.CPU) / float64(p.Rest.Elapsed))
}

// overRounds is the estimate from the rounds' own figures.
func overRounds(read func(*part) *float64) figure {
	return func(parts []*part) *float64 { return Known(stats.Estimate(collect(parts, read), Confidence).Value) }
}

// Range is an interval around a figure.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// noteRanges gives an interval to each figure that should be zero, which says little without one.
func (c *cellData) noteRanges() {
	c.Ranges, c.RetainedKinds = map[Metric]Range{}, retainedKinds(c.parts)
	for _, info := range metrics {
		if !info.NearZero || c.Figure(info.Name) == nil {
			continue
		}
		if i := stats.Estimate(c.PerRound.Series(info.Name), Confidence); i.Bounded {
			c.Ranges[info.Name] = Range{max(i.Low, 0), i.High}
		}
	}
}

// LeastIn is the least amount of a metric that matters under a condition. A visit takes several requests, and a soak
// has time for fewer of them, so it may keep three times the bytes of a call.
func (m Metric) LeastIn(c plan.Condition) float64 {
	if m == RetainedBytes && c.Traffic.Has(arms.ActionConnect) {
		return 3 * m.Info().Harm.Least
	}
	return m.Info().Harm.Least
}

// Matters reports whether a cell has enough of a metric that is NearZero, beyond the doubt that its rounds leave.
func (c *Cell) Matters(metric Metric) bool {
	least := c.Figure(metric)
	if within, known := c.Ranges[metric]; known {
		least = &within.Low
	}
	return least != nil && *least > metric.Info().Harm.Least
}

func (c *cellData) memoryGrowth() string {
	if !c.Matters(RetainedBytes) || *c.Figure(RetainedBytes) <= RetainedBytes.LeastIn(c.condition) {
		return ""
	}
	return fmt.Sprintf("the server's memory kept growing, by %s an operation", units.Bytes(*c.Figure(RetainedBytes)))
}

func (c *cellData) handleGrowth() string {
	if !c.Matters(RetainedHandles) {
		return ""
	}
	return fmt.Sprintf("the server's %s kept piling up, by %s an operation",
		cmp.Or(english.WordSeries(c.RetainedKinds, "and"), "handles"), units.Count(*c.Figure(RetainedHandles)))
}

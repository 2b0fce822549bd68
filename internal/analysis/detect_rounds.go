package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

// The detectors in this file set a cell's rounds against one another. They look at the result lag, since the jitter
// of the work time moves the latency from round to round by design.

// roundLag is a round's median result lag, in microseconds.
type roundLag struct {
	round  int
	median float64
	// low and high bound the median by about three standard errors, whatever the shape of the distribution.
	low, high float64
}

// fewestPerRound is how many results a round needs for its median to be set against the others.
const fewestPerRound = 3

func roundLags(parts []*part) (lags []roundLag) {
	for _, p := range parts {
		if p == nil || len(p.resultLag) < fewestPerRound {
			continue
		}
		reach := min(1.5/math.Sqrt(float64(len(p.resultLag))), 0.5)
		at := func(q float64) float64 { return Micros(stats.Quantile(p.resultLag, q)) }
		lags = append(lags, roundLag{p.round, at(0.5), at(0.5 - reach), at(0.5 + reach)})
	}
	return lags
}

// planNoise is how far the plan itself can move a result lag, in microseconds: by the job's timer, and by where the
// job ends between two polls.
func (c *cellData) planNoise() float64 { return Micros(c.timerNoise() + c.condition.Poll) }

// lagName names what the detectors of this file compare.
func (c *cellData) lagName() string {
	if c.condition.Work > 0 {
		return "result lag"
	}
	return "latency"
}

// oddRounds splits off the slowest or the fastest rounds, if they are a minority that lies far from the rest. Both
// groups are sorted by their medians.
func (c *cellData) oddRounds() (odd, usual []roundLag) {
	lags := roundLags(c.parts)
	slices.SortFunc(lags, func(a, b roundLag) int { return cmp.Compare(a.median, b.median) })
	for count, n := (len(lags)-1)/2, len(lags); count > 0; count-- {
		if usual := lags[:n-count]; c.farApart(lags[n-count-1], lags[n-count], usual) {
			return lags[n-count:], usual
		}
		if usual := lags[count:]; c.farApart(lags[count-1], lags[count], usual) {
			return lags[:count], usual
		}
	}
	return nil, lags
}

// farApart reports whether the gap between two rounds is too wide for the scatter of the usual ones. Healthy servers
// differ by a third from one start to the next, so a gap of less than a factor of two needs stronger evidence.
func (c *cellData) farApart(faster, slower roundLag, usual []roundLag) bool {
	const smallest, large = 300, 5000 // µs
	gap, scatter := slower.low-faster.high-c.planNoise(), usual[len(usual)-1].median-usual[0].median
	if slower.median > 2*faster.median {
		return gap > max(smallest, 2*scatter)
	}
	return len(usual) >= 4 && gap > max(large, faster.median/10, 5*scatter)
}

func (c *cellData) oddRound() []Finding {
	odd, usual := c.oddRounds()
	if len(odd) == 0 {
		return nil
	}
	var rounds []string
	for _, lag := range slices.SortedFunc(slices.Values(odd), func(a, b roundLag) int { return a.round - b.round }) {
		rounds = append(rounds, strconv.Itoa(lag.round))
	}
	which := english.PluralWord(len(odd), "round", "") + " " + english.WordSeries(rounds, "and")
	return []Finding{{
		Message: fmt.Sprintf("in %s the median %s was %s, against %s in the other %d; "+
			"the cell's median and overhead do not describe such a round",
			which, c.lagName(), rangeOf(odd), rangeOf(usual), len(usual)),
		caveat: fmt.Sprintf("%s had a median %s of %s in %s", c.Arm, c.lagName(), rangeOf(odd), which),
	}}
}

func rangeOf(sorted []roundLag) string {
	low, high := units.Micros(sorted[0].median), units.Micros(sorted[len(sorted)-1].median)
	if low == high {
		return low
	}
	return low + " to " + high
}

// trend describes a figure that moves one way from round to round.
type trend struct {
	first, last float64
	// factor is the ratio between the first and the last third of the rounds, taken where they are closest.
	factor float64
	// strict says that each of many rounds went further than the one before, which chance all but never does.
	strict bool
}

// manyRounds is how many it takes for a modest trend to be told from chance.
const manyRounds = 6

// trendOf returns the zero trend unless the series rises or falls without turning back. A jump in the first or the
// last round alone is no trend.
func trendOf(series []float64) trend {
	n := len(series)
	if n < stats.MinRounds {
		return trend{}
	}
	t, rising := trend{first: series[0], last: series[n-1], strict: n >= manyRounds}, slices.Clone(series)
	if t.last < t.first {
		slices.Reverse(rising)
	}
	change, third := rising[n-1]-rising[0], max(n/3, 1)
	turns := 0
	for i := 1; i < n; i++ {
		t.strict = t.strict && rising[i] > rising[i-1]
		if rising[i] < slices.Max(rising[:i])-change/4 {
			turns++
		}
	}
	// A long run may have a few disturbed rounds.
	if turns > n/10 || rising[n-2] < rising[0]+change/10 || rising[1] > rising[n-1]-change/10 {
		return trend{}
	}
	t.factor = slices.Min(rising[n-third:]) / slices.Max(rising[:third])
	if n >= 2*manyRounds {
		t.factor = stats.Median(rising[n-third:]) / stats.Median(rising[:third])
	}
	return t
}

// exceeds reports whether the trend passes a factor. Few rounds need a larger one, and a strict trend a smaller one.
func (t trend) exceeds(rounds int, few, many, strict float64) bool {
	switch {
	case t.strict:
		return t.factor > strict
	case rounds >= manyRounds:
		return t.factor > many
	}
	return t.factor > few
}

func (t trend) sentence(what string, format func(float64) string) string {
	verb := "rose"
	if t.last < t.first {
		verb = "fell"
	}
	return fmt.Sprintf("%s %s over the rounds, from %s to %s", what, verb, format(t.first), format(t.last))
}

// lagTrend reports whether the median result lag of some parts drifts from round to round.
func (c *cellData) lagTrend(parts []*part) (trend, bool) {
	const smallest, large = 500, 5000 // µs
	lags := roundLags(parts)
	t := trendOf(collect(lags, func(lag roundLag) *float64 { return &lag.median }))
	if t == (trend{}) {
		return t, false
	}
	first, last := lags[0], lags[len(lags)-1]
	change := max(last.low-first.high, first.low-last.high) - c.planNoise()
	t.strict = t.strict && change > large // a quiet machine's own pace wanders by a fifth
	return t, change > smallest && t.exceeds(len(lags), 2, 1.5, 1.15)
}

// sizeTrend reports whether the replies' size drifts from round to round.
func (c *cellData) sizeTrend() (trend, bool) {
	const smallest = 32 // bytes, more than ids and timestamps vary
	sizes := collect(c.parts, func(p *part) *float64 {
		switch {
		case p.Failed > 0:
			return nil
		case c.condition.Poll > 0: // the number of polls follows the time, which is judged apart
			return Known(float64(p.Counts.ResponseBodyBytes) / float64(p.Counts.RoundTrips))
		}
		return Known(float64(p.Counts.ResponseBodyBytes) / float64(p.Sent()))
	})
	t := trendOf(sizes)
	return t, math.Abs(t.last-t.first) > smallest && t.exceeds(len(sizes), 1.5, 1.25, 1.03)
}

// driftOverRounds says what moved, and what else was seen to move with it. It names no cause.
func (c *cellData) driftOverRounds() (findings []Finding) {
	if t, drifts := c.lagTrend(c.parts); drifts {
		what := t.sentence("the median "+c.lagName(), units.Micros)
		findings = append(findings, Finding{
			Message: what + c.baselineTrend(t) + ", so no one figure describes this cell",
			topic:   "time", caveat: t.sentence("the median "+c.lagName()+" of "+c.Arm, units.Micros),
		})
	}
	if t, drifts := c.sizeTrend(); drifts {
		findings = append(findings, Finding{
			Message: t.sentence("the size of the replies", units.Bytes) + ", so the cell's bytes are only an average",
			topic:   "size",
		})
	}
	return findings
}

func (c *cellData) baselineTrend(own trend) string {
	t, drifts := c.lagTrend(baselinesOf(c.parts))
	switch {
	case c.Baseline == nil:
		return ""
	case drifts && (t.last > t.first) == (own.last > own.first):
		return fmt.Sprintf(", as did that of %s", *c.Baseline)
	}
	return fmt.Sprintf(", while that of %s showed no such trend", *c.Baseline)
}

// pooledLags returns the sorted result lags of each round that is not odd.
func (c *cellData) pooledLags() (rounds [][]time.Duration, count int) {
	odd, _ := c.oddRounds()
	for _, p := range c.parts {
		if !slices.ContainsFunc(odd, func(lag roundLag) bool { return lag.round == p.round }) {
			rounds, count = append(rounds, p.resultLag), count+len(p.resultLag)
		}
	}
	return rounds, count
}

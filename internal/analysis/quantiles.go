package analysis

import (
	"math"
	"sort"
	"time"

	"wirecost/internal/stats"
)

// Quantiles describes some times. Each is as quantileOf gives it.
type Quantiles struct {
	// P10 and P95 are nil without the samples for them.
	P10 *float64 `json:"p10"`
	P50 float64  `json:"p50"`
	P90 float64  `json:"p90"`
	P95 *float64 `json:"p95"`
	P99 float64  `json:"p99"`
	Max float64  `json:"max"`
	// Samples counts the times. Scripts rely on p90 and p99 being numbers, so
	// those stay, and Unsupported names the ones that rest on too few samples.
	Samples     int      `json:"samples"`
	Unsupported []string `json:"unsupported"`
}

// Tail returns P99, or nil without the samples for it.
func (q *Quantiles) Tail() *float64 {
	if q == nil || !supports(q.Samples, 0.99) {
		return nil
	}
	return &q.P99
}

// SamplesFor is the fewest samples of which one lies beyond a quantile: 100 for p99.
// With fewer, the quantile is just the most extreme sample under another name.
func SamplesFor(q float64) int { return int(math.Round(1 / min(q, 1-q))) }

func supports(samples int, q float64) bool { return samples >= SamplesFor(q) }

// times picks some sorted times of a part.
type times func(*part) []time.Duration

func latencies(p *part) []time.Duration   { return p.latency }
func resultLags(p *part) []time.Duration  { return p.resultLag }
func netLags(p *part) []time.Duration     { return p.netLag }
func firstEvents(p *part) []time.Duration { return p.firstEvent }

func (pick times) of(parts []*part) (rounds [][]time.Duration, samples int) {
	for _, p := range parts {
		rounds, samples = append(rounds, pick(p)), samples+len(pick(p))
	}
	return rounds, samples
}

// pooledFrom is the least quantile that is taken from all rounds together, because one round has too few samples in
// its tail. A lower one is the median of the rounds' own, which one disturbed round does not move.
const pooledFrom = 0.75

// quantileOf defines a quantile of some times, wherever it is shown.
func quantileOf(pick times, q float64) figure {
	return func(parts []*part) *float64 {
		rounds, samples := pick.of(parts)
		switch {
		case samples == 0:
			return nil
		case q == 0 || q >= pooledFrom:
			return new(Micros(stats.Pooled(rounds, q)))
		}
		median := medianOf(rounds, func(sorted []time.Duration) *float64 { return quantile(sorted, q) })
		return new(outOfGap(*median, q, rounds, samples))
	}
}

// quantiles returns nil if no part has such times.
func (c *cellData) quantiles(pick times) *Quantiles {
	_, samples := pick.of(c.parts)
	if samples == 0 {
		return nil
	}
	at := func(q float64) *float64 { return quantileOf(pick, q)(c.parts) }
	result := &Quantiles{
		P50: *at(0.5), P90: *at(0.9), P99: *at(0.99), Max: *at(1), Samples: samples, Unsupported: []string{},
	}
	if supports(samples, 0.1) {
		result.P10 = at(0.1)
	} else {
		result.Unsupported = append(result.Unsupported, "p90")
	}
	if supports(samples, 0.95) {
		result.P95 = at(0.95)
	}
	if result.Tail() == nil {
		result.Unsupported = append(result.Unsupported, "p99")
	}
	return result
}

// outOfGap returns the estimate of a quantile, unless that lies in a gap between two groups of times. Jobs that are
// polled every second take 15 s or 16 s, and their median must not be 15.5 s. It is then the edge of the group that
// holds the quantile's rank.
func outOfGap(estimate, q float64, rounds [][]time.Duration, samples int) float64 {
	// A gap is this many times as wide as the usual one between neighbours, which chance all but never makes it.
	const wide = 20
	below, above, countBelow := math.Inf(-1), math.Inf(1), 0
	for _, times := range rounds {
		at := sort.Search(len(times), func(i int) bool { return Micros(times[i]) > estimate })
		if countBelow += at; at > 0 {
			below = max(below, Micros(times[at-1]))
		}
		if at < len(times) {
			above = min(above, Micros(times[at]))
		}
	}
	usual := Micros(stats.Pooled(rounds, 0.99)-stats.Pooled(rounds, 0.01)) / float64(samples)
	switch {
	case below == estimate || math.IsInf(above-below, 0) || above-below <= wide*usual:
		return estimate
	case float64(countBelow) >= q*float64(samples):
		return below
	}
	return above
}

// Percentile is a point of the latency curve.
type Percentile struct {
	Percent float64 `json:"percentile"`
	Latency float64 `json:"us"`
}

// curve goes as far into the tail as there are samples to show it.
func (c *cellData) curve(pick times) []Percentile {
	_, samples := pick.of(c.parts)
	curve := []Percentile{}
	for _, percent := range []float64{0, 10, 25, 50, 65, 75, 85, 90, 95, 97.5, 99, 99.5, 99.75, 99.9, 99.99, 99.999} {
		if float64(samples)*(100-percent) > 99.9 {
			curve = append(curve, Percentile{percent, *quantileOf(pick, percent/100)(c.parts)})
		}
	}
	return curve
}

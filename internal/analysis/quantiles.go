package analysis

import (
	"math"
	"sort"
	"time"

	"wirecost/internal/stats"
)

// Quantiles describes some times. P10 and P50 are medians of the rounds' own, and the tail pools all rounds.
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

// quantiles returns nil if no part has such times.
func (c *cellData) quantiles(timesOf func(*part) []time.Duration) *Quantiles {
	rounds, samples := c.times(timesOf)
	if samples == 0 {
		return nil
	}
	pooled := func(q float64) float64 { return Micros(stats.Pooled(rounds, q)) }
	ofRounds := func(q float64) float64 {
		median := stats.Median(collect(rounds, func(times []time.Duration) *float64 { return quantile(times, q) }))
		return outOfGap(median, q, rounds, samples)
	}
	result := &Quantiles{
		P50: ofRounds(0.5), P90: pooled(0.9), P99: pooled(0.99), Max: pooled(1),
		Samples: samples, Unsupported: []string{},
	}
	if supports(samples, 0.1) {
		result.P10 = new(ofRounds(0.1))
	} else {
		result.Unsupported = append(result.Unsupported, "p90")
	}
	if supports(samples, 0.95) {
		result.P95 = new(pooled(0.95))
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

func (c *cellData) times(timesOf func(*part) []time.Duration) (rounds [][]time.Duration, samples int) {
	for _, p := range c.parts {
		rounds, samples = append(rounds, timesOf(p)), samples+len(timesOf(p))
	}
	return rounds, samples
}

// Percentile is a point of the latency curve, which pools all rounds.
type Percentile struct {
	Percent float64 `json:"percentile"`
	Latency float64 `json:"us"`
}

// curve goes as far into the tail as there are samples to show it.
func (c *cellData) curve(timesOf func(*part) []time.Duration) []Percentile {
	rounds, samples := c.times(timesOf)
	curve := []Percentile{}
	for _, percent := range []float64{0, 10, 25, 50, 65, 75, 85, 90, 95, 97.5, 99, 99.5, 99.75, 99.9, 99.99, 99.999} {
		if float64(samples)*(100-percent) > 99.9 {
			curve = append(curve, Percentile{percent, Micros(stats.Pooled(rounds, percent/100))})
		}
	}
	return curve
}

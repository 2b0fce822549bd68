package analysis

import (
	"fmt"
	"slices"
	"time"

	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

const (
	// A group needs this many results, and a tenth of the cell's. A smaller one is a tail, which p99 describes.
	fewestPerGroup = 5
	smallestGroup  = 0.1
)

// twoSpeeds looks for a gap in the result lags with a sizeable group on each side. A long tail, as from garbage
// collection or a busy machine, thins out without such a gap.
func (c *cellData) twoSpeeds() []Finding {
	rounds, count := c.pooledLags()
	// Drift and a stalled driver make groups too, and have findings of their own.
	if _, drifts := c.lagTrend(c.parts); drifts || c.unrecordedStall() || count < 4*fewestPerGroup {
		return nil
	}
	at := func(q float64) float64 { return Micros(stats.Pooled(rounds, q)) }
	// A gap may hold a few stray results, so it is measured from a little below a split to a little above.
	strays, least := max(0.02, 1/float64(count)), max(smallestGroup, fewestPerGroup/float64(count))
	var widest, middle float64
	for split := least; split <= 1.001-least; split += 0.01 {
		below, above := at(split-strays), at(split+strays)
		if above-below > widest && c.separates(at, split, below, above) {
			widest, middle = above-below, (below+above)/2
		}
	}
	if widest == 0 {
		return nil
	}
	faster := 0
	for _, lags := range rounds {
		index, _ := slices.BinarySearch(lags, time.Duration(middle*1e3))
		faster += index
	}
	share := ratio(faster, count)
	fast, slow := units.Micros(at(share/2)), units.Micros(at((1+share)/2))
	return []Finding{{
		Message: fmt.Sprintf("the operations fall into two groups: %.0f%% have a %s near %s and %.0f%% near %s, "+
			"so the median describes only one", 100*share, c.lagName(), fast, 100*(1-share), slow),
		topic: c.Arm,
		caveat: fmt.Sprintf("%.0f%% of the operations of %s had a %s near %s and the rest near %s",
			100*(1-share), c.Arm, c.lagName(), slow, fast),
	}}
}

// separates reports whether the gap from below to above is wide beside the groups on its two sides. The function at
// gives the quantiles of all results, and split is the share of the faster group.
func (c *cellData) separates(at func(float64) float64, split, below, above float64) bool {
	const smallest, large = 1000, 20_000 // µs
	// A job that just misses one poll waits for the next, which is the plan's doing.
	gap := above - below - c.planNoise() - Micros(c.condition.Poll)/2
	if gap < smallest || above < 2*below && gap < max(large, below/5) {
		return false
	}
	fastSpread := at(0.75*split) - at(0.25*split)
	slowSpread := at(split+0.75*(1-split)) - at(split+0.25*(1-split))
	// Misses of a cache may scatter widely, and still be unlike the hits.
	return gap > 4*fastSpread && (gap > 2*slowSpread || above > 10*below)
}

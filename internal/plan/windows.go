package plan

import (
	"math"
	"slices"
	"time"
)

// WarmupWork caps the job's length during warm-up, which is there to warm code
// and connections and would otherwise take as long to drain as the cell itself.
const WarmupWork = 20 * time.Millisecond

// Operations returns how many operations a paced cell offers in a span.
func (c Condition) Operations(span time.Duration) int {
	return int(math.Round(c.Rate * span.Seconds()))
}

// Windows divides the arms that can do a condition, given as indexes into Arms
// in order, into those that run together.
//
// Arms share a window with their baseline, so that the machine's drift hits
// both alike. Runtimes with baselines of their own get windows of their own:
// a slow runtime would take the CPU from a fast one.
func (p *Plan) Windows(c Condition, able []int) [][]int {
	var windows [][]int
	for _, related := range groupBy(able, p.rootOf) {
		if len(related) <= c.Group {
			windows = append(windows, related)
			continue
		}
		// An arm whose baseline cannot take part counts as that baseline's all the same.
		baselineOf := func(arm int) int {
			baseline, _ := p.BaselineOf(arm)
			return baseline
		}
		for _, paired := range groupBy(related, baselineOf) {
			windows = append(windows, c.split(baselineOf(paired[0]), paired, able)...)
		}
	}
	return windows
}

// split spreads the arms of one baseline over as few windows as Group allows.
// The baseline comes first in each, unless the arms run one at a time.
func (c Condition) split(baseline int, paired, able []int) [][]int {
	var shared []int
	if c.Group > 1 && slices.Contains(able, baseline) && !slices.Equal(paired, []int{baseline}) {
		shared = []int{baseline}
		paired = slices.DeleteFunc(paired, func(arm int) bool { return arm == baseline })
	}
	room := max(c.Group-len(shared), 1)
	windows := make([][]int, (len(paired)+room-1)/room)
	for i := range windows {
		// Even sizes give every window about the same load.
		windows[i] = slices.Concat(shared, paired[i*len(paired)/len(windows):(i+1)*len(paired)/len(windows)])
	}
	return windows
}

// groupBy keeps the order in which keys first appear.
func groupBy(arms []int, key func(int) int) [][]int {
	var groups [][]int
	index := map[int]int{}
	for _, arm := range arms {
		i, known := index[key(arm)]
		if !known {
			i, index[key(arm)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], arm)
	}
	return groups
}

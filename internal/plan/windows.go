package plan

import (
	"math"
	"time"
)

// WarmupWork caps the job's length during warm-up, which is there to warm code
// and connections and would otherwise take as long to drain as the cell itself.
const WarmupWork = 20 * time.Millisecond

// Operations returns how many operations a paced cell offers in a span.
func (c Condition) Operations(span time.Duration) int {
	return int(math.Round(c.Rate * span.Seconds()))
}

// Windows divides the arms that can do the condition, given as indexes into
// Plan.Arms in order, into those that run together. If the baseline is among
// them it is first in every window, unless the arms run one at a time.
func (c Condition) Windows(able []int) [][]int {
	var shared []int
	if c.Group > 1 && len(able) > 1 && able[0] == 0 {
		shared, able = able[:1], able[1:]
	}
	room := max(c.Group-len(shared), 1)
	windows := make([][]int, (len(able)+room-1)/room)
	for i := range windows {
		// Even sizes give every window about the same load.
		members := able[i*len(able)/len(windows) : (i+1)*len(able)/len(windows)]
		windows[i] = append(append([]int{}, shared...), members...)
	}
	return windows
}

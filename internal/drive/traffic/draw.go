package traffic

import (
	"slices"
	"sync"

	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

// drawStride is the fraction of √2 in 64 bits. Steps of an irrational size cover a
// range evenly even in a few draws, so every round has the plan's weights.
const drawStride = 0x6A09E667F3BCC909

// draws chooses the calls of a mix. Both the call and its input depend only on
// the seed and the operation's number, so every arm gets the same ones.
type draws struct {
	seed uint64
	// limits holds the running sum of the weights.
	limits []float64

	// measured and warm are kept only for a mix with inputs.
	mu             sync.Mutex
	measured, warm *turns
}

// turns counts the draws of each call, in one direction. The operation at the place first+i is
// known[i] of its call, and made counts each call's draws up to the last of those.
type turns struct {
	callAt func(place int) int
	first  int
	known  []int
	made   []int
}

// newDraws prepares for the operations that follow those already used.
func newDraws(traffic *plan.Traffic, seed uint64, used measure.Used) *draws {
	d, sum := &draws{seed: seed}, 0.0
	for _, step := range traffic.Steps {
		sum += step.Weight
		d.limits = append(d.limits, sum)
	}
	from := func(first int, callAt func(int) int) *turns {
		t := &turns{callAt: callAt, first: first, made: make([]int, len(traffic.Steps))}
		for place := range first {
			t.made[callAt(place)]++
		}
		return t
	}
	if traffic.HasInputs() {
		d.measured = from(used.Measured, d.call)
		d.warm = from(used.Warm, func(place int) int { return d.call(-2 - place) })
	}
	return d
}

// call returns the index of an operation's call.
func (d *draws) call(number int) int {
	share := float64((d.seed+uint64(number))*drawStride>>11) / (1 << 53)
	index, _ := slices.BinarySearch(d.limits, share*d.limits[len(d.limits)-1])
	return index
}

// turn numbers an operation among those that make the same call, as pace.Load.Number does among all.
func (d *draws) turn(number int) int {
	if d.measured == nil {
		return 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if number < 0 {
		return -2 - d.warm.at(-2-number)
	}
	return d.measured.at(number)
}

func (t *turns) at(place int) int {
	for len(t.known) <= place-t.first {
		call := t.callAt(t.first + len(t.known))
		t.known = append(t.known, t.made[call])
		t.made[call]++
	}
	return t.known[place-t.first]
}

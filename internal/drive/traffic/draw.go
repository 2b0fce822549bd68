package traffic

import (
	"slices"
	"sync"

	"wirecost/internal/plan"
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

	// The rest is kept only for a mix with inputs. The operation first+i is
	// turns[i] of its call, and made counts each call's draws up to the last of those.
	mu    sync.Mutex
	first int
	turns []int
	made  []int
}

// newDraws prepares for the operations from first on.
func newDraws(steps []plan.Step, seed uint64, first int) *draws {
	d, sum := &draws{seed: seed, first: first}, 0.0
	for _, step := range steps {
		sum += step.Weight
		d.limits = append(d.limits, sum)
	}
	if slices.ContainsFunc(steps, func(step plan.Step) bool { return len(step.Inputs) > 0 }) {
		d.made = make([]int, len(steps))
		for number := range first {
			d.made[d.call(number)]++
		}
	}
	return d
}

// call returns the index of an operation's call.
func (d *draws) call(number int) int {
	share := float64((d.seed+uint64(number))*drawStride>>11) / (1 << 53)
	index, _ := slices.BinarySearch(d.limits, share*d.limits[len(d.limits)-1])
	return index
}

// turn returns how many operations before this one made the same call.
func (d *draws) turn(number int) int {
	if d.made == nil {
		return 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.turns) <= number-d.first {
		call := d.call(d.first + len(d.turns))
		d.turns = append(d.turns, d.made[call])
		d.made[call]++
	}
	return d.turns[number-d.first]
}

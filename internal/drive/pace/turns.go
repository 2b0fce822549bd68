package pace

import (
	"math/rand/v2"
	"slices"

	"wirecost/arms"
)

// takeTurns does a serial load: one operation at a time, with no pause. In each turn every target gets the same job,
// in a fresh order, so that what one leaves behind in the caches and the scheduler falls on the others alike.
func (w *window) takeTurns(pools []*pool) {
	random := rand.New(rand.NewPCG(w.load.Seed, uint64(len(pools))))
	order := slices.Clone(pools)
	// A target that has stopped answering would cost a timeout for each turn that is still owed.
	owed := max(w.load.Turns, 1)
	for seq := 0; (seq < owed || w.now() < w.load.Duration) && w.ctx.Err() == nil; seq++ {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for _, pool := range order {
			if pool.perform(request{seq: seq, due: w.now()}, 0); pool.record.Failures[arms.Timeout] != nil {
				owed = 0
			}
		}
	}
}

package pace

import (
	"math/rand/v2"
	"slices"
	"sync"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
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
			if pool.takeTurn(seq); pool.record.Failures[arms.Timeout] != nil {
				owed = 0
			}
		}
	}
}

// takeTurn does one operation, or a burst of them at once. Every target so gets as many as the others, which an
// unpaced load would not give it. A slow job has a head start, so that the quick ones find it running.
func (p *pool) takeTurn(turn int) {
	if p.load.Burst == 0 {
		p.perform(request{seq: turn, due: p.now()}, 0)
		return
	}
	var burst sync.WaitGroup
	for place := range p.load.Burst {
		burst.Go(func() { p.perform(request{seq: turn*p.load.Burst + place, due: p.now()}, 0) })
		if place == 0 && p.load.Work > 0 {
			_ = clock.Pause(p.ctx, p.load.Work/5) // an interrupt ends the operations too
		}
	}
	burst.Wait()
}

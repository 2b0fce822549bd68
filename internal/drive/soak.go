package drive

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/drive/pace"
	"wirecost/internal/store/measure"
)

// A soak is a load in stretches, with a reading of what each server holds after each. The first stretch warms the
// servers, and shows how many operations the slowest can do in its share of the time. Every server then gets that many
// in each further stretch, so that heaps which grow with their work do so alike. Nothing here is timed, so the servers
// work side by side, on all cores.
const (
	soakStretches = 3
	// soakLanes is how many operations each server has in flight.
	soakLanes = 4
	// leastSoakTurns shows a leak on one call in a hundred in two stretches, however busy the machine. Visits cost far
	// more, and get half as many. So does a tool get fewer if even its quickest calls would outlast longStretch.
	leastSoakTurns, longStretch = 18, time.Second
	// afterLoad is how long a server gets to notice that its clients have gone, and to tidy up.
	afterLoad = 20 * time.Millisecond
)

// watched is what an arm's server showed before the warm-up.
type watched struct {
	held []measure.Held
	rest *measure.Rest
}

// soakAndRest does a condition's idle time and its soak, if it has them. It leaves out servers that bench cannot read.
func (r *Round) soakAndRest(ctx context.Context, load pace.Load, group []liveArm, targets []pace.Target) []watched {
	found := make([]watched, len(group))
	if load.Soak == 0 && load.Idle == 0 || !load.CanWatch() {
		return found
	}
	each := func(do func(i int)) {
		var all sync.WaitGroup
		for i, arm := range group {
			if arm.Server.Process != nil {
				all.Go(func() { do(i) })
			}
		}
		all.Wait()
	}
	if load.Idle > 0 {
		each(func(i int) {
			sendLanes(ctx, load, targets[i], 1, 0) // a timer may start with the first call
			_ = clock.Pause(ctx, 5*afterLoad)      // the window that follows sees an interrupt
			found[i].rest = group[i].Server.Rest(func() { _ = clock.Pause(ctx, load.Idle) })
		})
	}
	// A slow tool would get too few calls to show anything, and each may cost money.
	slow := func(arm liveArm) bool { return arm.memory.callTime > load.Soak/10 }
	if load.Soak == 0 || !load.Untimed && slices.ContainsFunc(group, slow) {
		return found
	}
	share := load.Soak / (soakStretches + 1)
	means, quickest := make([]time.Duration, len(group)), make([]time.Duration, len(group))
	warmed := make([]int, len(group))
	each(func(i int) {
		began := time.Now()
		warmed[i], quickest[i] = sendLanes(ctx, load, targets[i], 2, share)
		// A busy machine stretches both this and the trial call, so the shorter one tells more about the tool.
		if trial := group[i].memory.callTime; trial > 0 {
			quickest[i] = min(quickest[i], trial+group[i].spec.RTT)
		}
		means[i] = time.Since(began) * soakLanes / time.Duration(max(warmed[i], 1))
	})
	// A driver that is lost ends the window that follows.
	mean, _ := r.most(int64(slices.Max(means)))
	quick, _ := r.most(int64(slices.Max(quickest)))
	least := int(min(leastSoakTurns, int64(longStretch)/max(quick, 1)))
	if load.Traffic.Has(arms.ActionConnect) {
		least = min(least, leastSoakTurns/2)
	}
	turns := max(int(int64(share)/max(mean, 1)), least, 1)
	each(func(i int) {
		if owed := least - warmed[i]/soakLanes; owed > 0 {
			sendLanes(ctx, load, targets[i], owed, 0)
		}
		for sent := 0; ctx.Err() == nil; {
			_ = clock.Pause(ctx, afterLoad+min(group[i].memory.callTime, slowTool))
			held, known := group[i].Server.Held()
			if held.Operations = sent * max(r.Share.Count, 1); !known {
				found[i].held = nil
				return
			}
			if found[i].held = append(found[i].held, held); len(found[i].held) > soakStretches {
				return
			}
			more, _ := sendLanes(ctx, load, targets[i], turns, 0)
			sent += more
		}
	})
	return found
}

// sendLanes has each lane do some turns of a load's operations, and go on until some time has passed. It returns how
// many they did together, and how long the quickest took.
func sendLanes(
	ctx context.Context, load pace.Load, target pace.Target, turns int, length time.Duration,
) (sent int, quickest time.Duration) {
	load = load.Warmup()
	load.Rate, load.Serial, load.Burst, load.Turns, load.Duration, load.OneInput = 0, true, 0, turns, length, true
	var lanes sync.WaitGroup
	records := make([]pace.Record, soakLanes)
	for i := range records {
		lane := load
		lane.Seed = rand.Uint64() // for texts that a cache has not seen
		lanes.Go(func() { records[i], _ = pace.Window(ctx, lane, []pace.Target{target}, time.Time{}) })
	}
	lanes.Wait()
	for _, record := range records {
		for _, own := range record.Targets { // an interrupted one has none
			for _, sample := range own.Samples {
				if took := sample.Done - sample.Sent; sent == 0 || took < quickest {
					quickest = took
				}
				sent++
			}
		}
	}
	return sent, quickest
}

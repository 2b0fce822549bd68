// Package pace schedules, paces and times operations. It is an open loop:
// operations are due at times fixed in advance, so a slow server cannot slow
// the load and hide its own stalls. It knows the four modes and no protocol.
package pace

import (
	"context"
	"slices"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/store/measure"
)

// lead is the time from the call to the first operation.
const lead = 2 * time.Millisecond

// Record is what one window measured.
type Record struct {
	Started time.Time
	// Elapsed includes the drain.
	Elapsed time.Duration
	// Targets is in the order in which they were given.
	Targets []TargetRecord
}

// TargetRecord holds one target's operations.
type TargetRecord struct {
	Samples []measure.Sample
	// Failures holds the first of each kind.
	Failures map[arms.Kind]*arms.Failure
}

// Window offers the load to all targets at once and waits for every operation
// to end. It begins at start, or now if that is zero. An interrupted window
// returns ctx's error and no record, since its last operations were cut off.
func Window(ctx context.Context, load Load, targets []Target, start time.Time) (Record, error) {
	w := &window{ctx: ctx, load: load}
	lanes := make([]*lane, len(targets))
	for i, target := range targets {
		lanes[i] = newLane(w, target)
	}
	timer := clock.NewTimer(ctx)
	defer timer.Close()
	// A start from another machine has no monotonic reading, so it is turned into a wait.
	w.start = time.Now().Add(max(time.Until(start), lead))

	if load.Rate > 0 {
		for turn := range load.turns(len(lanes)) {
			if timer.Hit(w.start.Add(turn.due)) != nil {
				break
			}
			lanes[turn.target].offer(turn)
		}
	} else if timer.Sleep(w.start) == nil {
		for _, lane := range lanes {
			lane.flood()
		}
	}
	for _, lane := range lanes {
		close(lane.handover)
	}
	w.workers.Wait()
	if err := ctx.Err(); err != nil {
		return Record{}, err
	}

	record := Record{Started: w.start, Elapsed: w.now()}
	for _, lane := range lanes {
		slices.SortFunc(lane.record.Samples, func(a, b measure.Sample) int { return a.Seq - b.Seq })
		record.Targets = append(record.Targets, lane.record)
	}
	return record, nil
}

type window struct {
	ctx     context.Context
	load    Load
	start   time.Time
	workers sync.WaitGroup
}

func (w *window) now() time.Duration { return time.Since(w.start) }

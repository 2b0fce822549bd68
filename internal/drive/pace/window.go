// Package pace schedules and times the operations of one window.
//
// The load is an open loop: each operation is due at a time fixed in advance, so
// a slow server cannot slow the load and hide its own stalls. Each target has a
// number of slots, which limits its operations in flight. An operation that finds
// no free slot waits in a queue, and that wait counts toward its latency. If it
// waits too long it is shed, which means counted but never sent. A load without
// a rate is unpaced: every slot starts a new operation when its last one ends.
// A serial load has one slot for all targets, which take turns.
//
// The package knows the four modes (blocking, polling, streaming and push) and no protocol.
package pace

import (
	"context"
	"slices"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/store/measure"
	"wirecost/internal/tokens"
)

// startDelay is the time from the call to the first operation.
const startDelay = 2 * time.Millisecond

// Record is what one window measured.
type Record struct {
	Started time.Time
	// Elapsed runs until the last operation has ended.
	Elapsed time.Duration
	// Offered is one more than the highest Seq of any target.
	Offered int
	// Stalls are the spans in which the driver itself did not run.
	Stalls []measure.Stall
	// Targets is in the order in which they were given.
	Targets []TargetRecord
}

// TargetRecord holds one target's operations.
type TargetRecord struct {
	Samples []measure.Sample
	// Failures holds the first of each kind.
	Failures map[arms.Kind]*arms.Failure
	// Replies has no Remedies yet, and its Unchecked result may hold secrets.
	Replies measure.Replies
	// Calls has the replies of each step of a script or a mix, without any text.
	Calls []measure.Replies

	// results has a sample for each of Calls, or else one for all operations.
	results []tokens.Sample
}

// CountTokens fills in the tokens of Replies and of Calls. It takes CPU time,
// so it belongs after every reading that ends a window.
func (r *TargetRecord) CountTokens() {
	total, media := 0.0, false
	for i := range r.results {
		count := r.results[i].Total()
		if total, media = total+count, media || r.results[i].Media; r.Calls != nil {
			r.Calls[i].SetTokens(count, r.results[i].Media)
		}
	}
	r.Replies.SetTokens(total, media)
}

// addTo notes the result as a model is given it.
func (o *Outcome) addTo(sample *tokens.Sample) {
	shown := o.Shown
	if shown == nil {
		sample.Add(o.Result)
		return
	}
	sample.Media = sample.Media || shown.Media
	sample.AddLargest(len(shown.Text)+len(shown.Structured), func() []string {
		if len(shown.Structured) == 0 {
			return []string{shown.Text}
		}
		return []string{shown.Text, arms.PlainJSON(shown.Structured)}
	})
}

// Window offers the load to all targets at once and waits for every operation
// to end. It begins at start, or now if that is zero. An interrupted window
// returns ctx's error and no record, since its last operations were cut off.
func Window(ctx context.Context, load Load, targets []Target, start time.Time) (Record, error) {
	w := &window{ctx: ctx, load: load}
	pools := make([]*pool, len(targets))
	for i, target := range targets {
		if pools[i] = newPool(w, target); target.Traffic != nil {
			pools[i].nameSteps()
		}
	}
	timer := clock.NewTimer(ctx)
	defer timer.Close()
	// A start from another machine has no monotonic reading, so it is turned into a wait.
	w.start = time.Now().Add(max(time.Until(start), startDelay))
	pacer := pacer{start: w.start, lastWoke: w.now()}

	if load.Rate > 0 {
		for request := range load.schedule(len(pools)) {
			if pacer.waitFor(timer, request.due) != nil {
				break
			}
			pools[request.target].offer(request)
		}
	} else if err := pacer.waitFor(timer, 0); err == nil && load.Serial {
		w.workers.Go(func() { w.takeTurns(pools) })
	} else if err == nil {
		for _, pool := range pools {
			pool.runUnpaced()
		}
	}
	for _, pool := range pools {
		close(pool.idle)
	}
	var elapsed time.Duration
	working, done := context.WithCancel(context.Background())
	go func() {
		w.workers.Wait()
		elapsed = w.now()
		done()
	}()
	pacer.watch(working)
	if err := ctx.Err(); err != nil {
		return Record{}, err
	}

	record := Record{Started: w.start, Elapsed: elapsed, Stalls: pacer.stalls}
	for _, pool := range pools {
		slices.SortFunc(pool.record.Samples, func(a, b measure.Sample) int { return a.Seq - b.Seq })
		record.Targets = append(record.Targets, pool.record)
		if samples := pool.record.Samples; len(samples) > 0 {
			record.Offered = max(record.Offered, samples[len(samples)-1].Seq+1)
		}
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

// Package settle warms servers until their latency has stopped falling.
//
// It works in passes. Each pass sends a batch of calls to all targets at once, as
// fast as they answer, and then probes each target alone with a few single calls.
// A target has settled when the last third of its calls has not lowered its best
// probe by much. All targets get the same batches until the last has settled, so
// an arm is never warmer than its baseline.
package settle

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

const (
	// A fall of less than this share, or less than this time, counts as none.
	smallShare = 0.1
	smallTime  = 30 * time.Microsecond

	// A batch adds a quarter to the calls so far, and at least smallestBatch.
	smallestBatch = 32
	inFlight      = 16
	probeCalls    = 24
	// probeTime ends the probe of a slow or distant server early.
	probeTime = 200 * time.Millisecond
	// callTimeout keeps a server that never answers from holding up the run.
	callTimeout = 5 * time.Second
)

// Stage says how to call the targets, and for how long.
type Stage struct {
	Mode arms.Mode
	// MinCalls is needed because a compiler works in steps, with pauses that look like the end.
	MinCalls int
	// Blur is a fall that is too small to show in the measurement, whatever its share.
	Blur  time.Duration
	Limit time.Duration
}

// Run warms the targets and tells how each one ended. It returns nil if a call
// fails or ctx ends: the measurement that follows will report that.
func Run(ctx context.Context, stage Stage, targets []pace.Target) []measure.Settling {
	began := time.Now()
	r := &run{ctx: ctx, mode: stage.Mode}
	curves := make([]curve, len(targets))
	results := make([]measure.Settling, len(targets))
	for calls, batch := 0, smallestBatch; batch > 0; {
		passBegan := time.Now()
		r.load(targets, batch)
		perCall := time.Since(passBegan)/time.Duration(batch) + 1
		calls += batch
		for i, target := range targets {
			curves[i].add(calls, r.probe(target))
			before, now := curves[i].lastThird()
			fall := before - now
			small := fall <= max(time.Duration(smallShare*float64(before)), smallTime, stage.Blur)
			results[i] = measure.Settling{
				Calls: calls, Before: before, After: now, Settled: before > 0 && small && calls >= stage.MinCalls,
			}
		}
		if r.failed.Load() {
			return nil
		}
		if !slices.ContainsFunc(results, func(result measure.Settling) bool { return !result.Settled }) {
			break
		}
		// No probe matters before the last third of the least calls.
		batch = max(calls/4, smallestBatch, 2*stage.MinCalls/3-calls)
		batch = min(batch, int((stage.Limit-time.Since(began))/perCall))
	}
	return results
}

// curve holds a target's best probe so far, after each pass. The best is used
// because a disturbance can only make a probe slower.
type curve []point

type point struct {
	calls int
	best  time.Duration
}

func (c *curve) add(calls int, probe time.Duration) {
	if len(*c) > 0 {
		probe = min(probe, (*c)[len(*c)-1].best)
	}
	*c = append(*c, point{calls, probe})
}

// lastThird returns the best probe before the last third of the calls, or zero if there was none, and now.
func (c curve) lastThird() (before, now time.Duration) {
	last := c[len(c)-1]
	for _, earlier := range c {
		if 3*earlier.calls <= 2*last.calls {
			before = earlier.best
		}
	}
	return before, last.best
}

type run struct {
	ctx    context.Context
	mode   arms.Mode
	serial atomic.Uint64
	failed atomic.Bool
}

// call does one operation and returns its latency. The job is small and does not
// wait, since a server may keep every job, and the code is the same.
func (r *run) call(target pace.Target) time.Duration {
	if r.failed.Load() {
		return 0
	}
	job := workloads.Job{Text: workloads.Text(len("hello-world"), r.serial.Add(1))}
	outcome := target.Perform(&arms.Op{Context: r.ctx, Deadline: time.Now().Add(callTimeout), Job: job}, r.mode, 0)
	if outcome.Failure != nil || r.ctx.Err() != nil {
		r.failed.Store(true)
	}
	return outcome.Done.Sub(outcome.Sent)
}

func (r *run) load(targets []pace.Target, calls int) {
	var workers sync.WaitGroup
	for _, target := range targets {
		var taken atomic.Int64
		for range inFlight {
			workers.Go(func() {
				for taken.Add(1) <= int64(calls) {
					r.call(target)
				}
			})
		}
	}
	workers.Wait()
}

// probe returns the lower quartile of a few calls, one after another.
func (r *run) probe(target pace.Target) time.Duration {
	var latencies []time.Duration
	for began := time.Now(); len(latencies) == 0 || len(latencies) < probeCalls && time.Since(began) < probeTime; {
		latencies = append(latencies, r.call(target))
	}
	slices.Sort(latencies)
	return latencies[len(latencies)/4]
}

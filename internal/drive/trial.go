package drive

import (
	"context"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// trialTime bounds the trial call. A server that is slower gets its load all the same.
const trialTime = 5 * time.Second

// armMemory is what a run has found out about an arm's server, and keeps from round to round.
type armMemory struct {
	session.Memory
	tried    bool
	callTime time.Duration
	settled  map[stage]settled
	// upstreamBytes is by condition, and nil until a gateway's have been counted.
	upstreamBytes map[int]*float64
	// used is how far the arm has come in the inputs of the block at hand.
	used measure.Used
}

// try makes the trial call. It finds a refusal before any load, and returns
// how long a call takes, or zero if it failed and so tells nothing.
func (r *Round) try(ctx context.Context, arm *liveArm) (time.Duration, error) {
	limit := min(r.Plan.Timeout, trialTime)
	outcome, err := arm.Trial(ctx, limit)
	switch {
	case err != nil:
		return 0, err
	case outcome.Failure != nil && outcome.Failure.Kind == arms.Timeout:
		return r.Plan.Timeout, nil // no call can hold a slot for longer
	case outcome.Failure != nil:
		return 0, nil //nolint:nilerr // a failed call is a result, and the load will count it
	}
	took := outcome.Done.Sub(outcome.Sent) - arm.spec.RTT
	if took > plan.QuickCall {
		// A first call may be slow only because it loads code. The second has another text, which no cache holds.
		op := &arms.Op{Context: ctx, Deadline: time.Now().Add(limit), Job: workloads.Job{Text: "hello-again"}}
		if second := arm.Perform(op, arms.Blocking, 0); second.Failure == nil {
			took = min(took, second.Done.Sub(second.Sent)-arm.spec.RTT)
		}
	}
	return took, nil
}

// CallTime returns how long an arm's trial call took, or zero if it had none.
func (r *Round) CallTime(arm int) time.Duration { return r.memories[arm].callTime }

// sizeSlots raises each default concurrency to what the slowest arm needs.
// Otherwise a slow tool would be measured with the driver's own queue on top.
func (r *Round) sizeSlots(header *store.Header) error {
	var own, rtt time.Duration
	for _, arm := range r.arms {
		own, rtt = max(own, arm.memory.callTime), max(rtt, arm.spec.RTT)
	}
	longest, err := r.most(int64(own))
	for i, c := range r.Plan.Conditions {
		if call := time.Duration(longest); c.DefaultConcurrency > 0 && call > plan.QuickCall {
			header.SetSlots(i, c.SlotsFor(min(c.Group, len(r.arms)), rtt, call))
		}
	}
	return err
}

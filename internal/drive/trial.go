package drive

import (
	"context"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/workloads"
)

// trialTime bounds the trial call. A server that is slower gets its load all the same.
const trialTime = 5 * time.Second

// armMemory is what a run has found out about an arm's server, and keeps from round to round.
type armMemory struct {
	session.Memory
	tried    bool
	callTime time.Duration
}

// try makes the trial call. It finds a refusal before any load, and returns
// how long a call takes, or zero if it failed and so tells nothing.
func (s *Servers) try(ctx context.Context, arm *liveArm) (time.Duration, error) {
	limit := min(s.plan.Timeout, trialTime)
	outcome, err := arm.Trial(ctx, limit)
	switch {
	case err != nil:
		return 0, err
	case outcome.Failure != nil && outcome.Failure.Kind == arms.Timeout:
		return s.plan.Timeout, nil // no call can hold a slot for longer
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
func (s *Servers) CallTime(arm int) time.Duration { return s.arms[arm].memory.callTime }

// sizeSlots raises each default concurrency in a header to what the slowest arm
// needs. Otherwise a slow tool would be measured with the driver's own queue on top.
func (s *Servers) sizeSlots(header *store.Header) (err error) {
	var call, rtt time.Duration
	for _, arm := range s.arms {
		call, rtt = max(call, arm.memory.callTime), max(rtt, arm.spec.RTT)
	}
	if s.runner.Longest != nil {
		if call, err = s.runner.Longest(call); err != nil {
			return err
		}
	}
	header.Plan.Conditions = slices.Clone(header.Plan.Conditions) // the caller's plan stays as it was
	for i, c := range header.Plan.Conditions {
		if c.DefaultConcurrency > 0 && call > plan.QuickCall {
			slots := c.SlotsFor(min(c.Group, len(s.arms)), rtt, call)
			header.Plan.Conditions[i].Concurrency = max(c.DefaultConcurrency, slots)
		}
	}
	return nil
}

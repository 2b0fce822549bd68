package drive

import (
	"cmp"
	"context"
	"slices"
	"time"

	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// The bytes behind a gateway are counted by a relay, which would double the time of a quick gateway. So they are
// counted once, before the first round, on a gateway that is then replaced.

// tapped returns an arm of the plan, with a tap behind it if its bytes are yet to be counted.
func (r *Round) tapped(index int) plan.Arm {
	arm := r.Plan.Arms[index]
	if r.memories[index].upstreamBytes == nil && r.Plan.CanTap(arm) {
		if arm.Tap = "127.0.0.1:0"; r.TapAddress != nil {
			arm.Tap = r.TapAddress(index)
		}
	}
	return arm
}

// countUpstream takes each gateway that has a tap through a few operations of every condition, and replaces it.
func (r *Round) countUpstream(ctx context.Context) error {
	var gateways []int
	for i, arm := range r.arms {
		if arm.spec.Tap != "" {
			gateways, arm.memory.upstreamBytes = append(gateways, i), map[int]*float64{}
		}
	}
	for condition, c := range r.Plan.Conditions {
		able := slices.DeleteFunc(r.Folder.Header.Able(condition), func(i int) bool { return r.arms[i].spec.Tap == "" })
		if len(able) == 0 || c.Variant != r.variant || !c.CountsUpstream() {
			continue
		}
		parts, err := r.Window(ctx, few(r.Load(condition, r.Plan.Seed)), able)
		for i, part := range parts {
			err = cmp.Or(err, r.noteUpstreamBytes(able[i], condition, part))
		}
		if err = cmp.Or(err, r.Err()); err != nil {
			return err
		}
	}
	for _, i := range gateways {
		if err := r.Renew(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// few cuts a load down to a few operations. Its warm-up is for what a gateway does only at its first call.
func few(load pace.Load) pace.Load {
	const operations = 10
	length := 100 * time.Millisecond
	if load.Rate > 0 {
		length = max(length, time.Duration(operations*float64(time.Second)/load.Rate))
	}
	load.Duration, load.Condition.Warmup = min(load.Duration, length), min(load.Duration, length)
	load.Settle, load.Sessions, load.Soak, load.Idle, load.Turns = false, 0, 0, 0, min(load.Turns, operations)
	return load
}

func (r *Round) noteUpstreamBytes(arm, condition int, part store.Part) error {
	var all int64 // the operations of all drivers
	for driver := range max(r.Share.Count, 1) {
		var own int64
		if driver == r.Share.Index {
			own = int64(len(part.Samples))
		}
		share, err := r.most(own)
		if all += share; err != nil {
			return err
		}
	}
	failed := slices.ContainsFunc(part.Samples, func(s measure.Sample) bool { return s.Outcome != measure.OK })
	if all > 0 && !failed && part.Server != nil {
		r.memories[arm].upstreamBytes[condition] = new(float64(part.Server.Tapped) / float64(all))
	}
	return nil
}

package drive

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"wirecost/internal/drive/clock"
	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// Random returns the source of a block's chance. It is the same for every driver, and when a run is resumed.
func (r *Round) Random(condition int) *rand.Rand {
	return rand.New(rand.NewPCG(r.Plan.Seed, uint64(r.Number)<<32|uint64(condition)))
}

// Load returns what a window of a condition offers, with the slots and the payload that the run has found.
// It has no soak and no idle time, which a search or a profile would only count as part of its window.
func (r *Round) Load(condition int, seed uint64) pace.Load {
	c := r.Plan.Conditions[condition]
	found := r.Folder.Header.Condition(condition)
	c.Concurrency, c.Payload, c.Soak, c.Idle = found.Concurrency, found.Payload, 0, 0
	return pace.Load{Condition: c, Timeout: r.Plan.Timeout, MaxWait: r.Plan.MaxWait, Seed: seed, Share: r.Share}
}

// Groups returns the arms of each window of a condition, as indexes into the plan's.
func (r *Round) Groups(condition int) [][]int {
	return r.Plan.Windows(r.Plan.Conditions[condition], r.Folder.Header.Able(condition))
}

// Takes is about how long Windows takes.
func (r *Round) Takes(condition int) time.Duration {
	return time.Duration(len(r.Groups(condition))) * (r.Plan.Conditions[condition].WindowTime() + r.rest())
}

func (r *Round) rest() time.Duration {
	if r.Plan.Schedule != plan.Sequential {
		return 0
	}
	return r.Plan.Cooldown
}

// Windows measures a condition as the plan says, with its windows in a new order each round.
func (r *Round) Windows(ctx context.Context, condition int) (all []store.Part, err error) {
	random, windows := r.Random(condition), r.Groups(condition)
	load := r.Load(condition, random.Uint64()) // one seed for all windows, so that every arm gets the same jobs
	load.Soak, load.Idle = r.Plan.Conditions[condition].Soak, r.Plan.Conditions[condition].Idle
	random.Shuffle(len(windows), func(i, j int) { windows[i], windows[j] = windows[j], windows[i] })
	for number, indexes := range windows {
		if err := clock.Pause(ctx, r.rest()); err != nil {
			return nil, err
		}
		parts, err := r.Window(ctx, load, indexes)
		if err != nil {
			return nil, err
		}
		for i, part := range parts {
			part.Window, part.Reference = number, number != ownWindow(r.Plan, windows, indexes[i])
			all = append(all, part)
		}
	}
	return all, nil
}

// ownWindow returns the window from which an arm's own figures come. Only a baseline
// is in several. If it has a baseline itself, the window that they share is the one.
func ownWindow(p *plan.Plan, windows [][]int, arm int) int {
	baseline, paired := p.BaselineOf(arm)
	holdsArm := func(window []int) bool { return slices.Contains(window, arm) }
	holdsBoth := func(window []int) bool { return holdsArm(window) && slices.Contains(window, baseline) }
	if shared := slices.IndexFunc(windows, holdsBoth); paired && shared >= 0 {
		return shared
	}
	return slices.IndexFunc(windows, holdsArm)
}

// usedBy returns where a window of some arms starts in the scenario's inputs and texts. All arms of a block start
// at the same place, but one that has been in an earlier window is never sent the same again: it may have a cache.
func (r *Round) usedBy(indexes []int) (used measure.Used) {
	for _, index := range indexes {
		used = used.Max(r.memories[index].used)
	}
	return used
}

// use notes how many numbers a window's warm-up and measured time have taken.
func (r *Round) use(load pace.Load, indexes []int, warm, measured pace.Record) error {
	warmed, warmErr := r.most(int64(warm.Offered))
	offered, err := r.most(int64(measured.Offered))
	used := measure.Used{Warm: load.Used.Warm + int(warmed), Measured: load.Used.Measured + int(offered)}
	for _, index := range indexes {
		r.memories[index].used = used
	}
	if header := &r.Folder.Header; load.Traffic != nil {
		if header.Used == nil {
			header.Used = map[string]measure.Used{}
		}
		header.Used[load.Scenario] = used.Max(header.Used[load.Scenario])
	}
	return cmp.Or(warmErr, err)
}

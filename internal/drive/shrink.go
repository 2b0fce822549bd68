package drive

import (
	"context"
	"slices"
	"time"

	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
)

const (
	// mostHalvings is how often a payload is halved before its load is given up.
	mostHalvings = 5
	// mostProbes bounds the calls that try one size.
	mostProbes = 20
)

// shrink halves the payload of a condition that may shrink until its servers take it, once in a run. A huge one must
// suit them all. Any other is an ordinary call, so it stays if only some refuse it, and they are seen to fail.
func (r *Round) shrink(ctx context.Context, condition int) error {
	header, planned := &r.Folder.Header, r.Plan.Conditions[condition]
	if !planned.Shrinks || header.Payloads[condition] > 0 {
		return nil
	}
	able, load := header.Able(condition), r.Load(condition, 0).Warmup()
	load.Duration, load.Turns, load.Rate, load.Serial, load.OneInput = 0, min(planned.Turns, mostProbes), 0, true, true
	for halvings := 0; ; halvings++ {
		refused, err := r.refusals(ctx, load, able)
		if err == nil && len(refused) > 0 {
			err = r.Start(ctx) // a refusal may have ended a server, or left half a message on its pipes
		}
		switch {
		case err != nil:
			return err
		case len(refused) == 0 || len(refused) < len(able) && !planned.Huge():
			header.SetPayload(condition, load.Payload)
		case halvings < mostHalvings:
			load.Payload /= 2
			continue
		default:
			for _, arm := range refused {
				header.CellsOf(condition)[arm].Skip = "it refuses even " + plan.FormatSize(load.Payload)
			}
			header.SetPayload(condition, load.Payload)
		}
		return r.Folder.SaveHeader()
	}
}

// refusals returns the arms on which any operation of a load fails.
func (r *Round) refusals(ctx context.Context, load pace.Load, indexes []int) ([]int, error) {
	return slices.DeleteFunc(slices.Clone(indexes), func(arm int) bool {
		target := r.newTraffic(ctx, &r.arms[arm], load).Target()
		record, err := pace.Window(ctx, load, []pace.Target{target}, time.Time{})
		return err != nil || len(record.Targets[0].Failures) == 0
	}), ctx.Err()
}

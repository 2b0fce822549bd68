package drive

import (
	"context"
	"fmt"
	"slices"

	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/traffic"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

func (r *Round) newTraffic(ctx context.Context, arm *liveArm, load pace.Load) *traffic.Arm {
	config := traffic.Config{Arm: arm.spec, Session: arm.Session, Launcher: r.Launcher, Seed: r.Plan.Seed}
	return traffic.New(ctx, config, load)
}

// makesOwnCall reports whether any scenario asks for the arm's own call, outside a script or a mix.
// If none does, the server need not have that tool, and it is never called.
func (r *Round) makesOwnCall(arm plan.Arm) bool {
	hasSteps := func(c plan.Condition) bool { return c.Traffic != nil }
	return !slices.ContainsFunc(r.Plan.Conditions, hasSteps) ||
		slices.ContainsFunc(r.Plan.Conditions, func(c plan.Condition) bool {
			return !hasSteps(c) && arm.Offer(r.Protocols, c).Skip == ""
		})
}

// tryTraffic is the trial call of each script and mix that an arm can do.
func (r *Round) tryTraffic(ctx context.Context, arm *liveArm) error {
	tried := map[string]bool{}
	for _, c := range r.Plan.Conditions {
		if c.Traffic == nil || tried[c.Scenario] || arm.spec.Offer(r.Protocols, c).Skip != "" {
			continue
		}
		tried[c.Scenario] = true
		steps := r.newTraffic(ctx, arm, pace.Load{Condition: c})
		if skip, _ := steps.Check(); skip != "" {
			continue
		}
		limit := min(r.Plan.Timeout, trialTime)
		slowest, err := steps.Trial(ctx, limit)
		if err != nil {
			return err
		}
		if slowest >= limit {
			slowest = r.Plan.Timeout // no call can hold a slot for longer
		}
		arm.memory.callTime = max(arm.memory.callTime, slowest-arm.spec.RTT)
	}
	return nil
}

// checkTraffic skips the cells whose steps a running server cannot do. A scenario
// that this leaves without any arm is a mistake in the plan, such as a misspelt tool.
func (r *Round) checkTraffic(header *store.Header) error {
	for index, c := range r.Plan.Conditions {
		cells := header.CellsOf(index)
		var refusal error
		for i := range cells {
			if c.Traffic == nil || cells[i].Skip != "" {
				continue
			}
			arm := &r.arms[i]
			skip, warnings := r.newTraffic(context.Background(), arm, pace.Load{Condition: c}).Check()
			if cells[i].Skip = skip; skip != "" && refusal == nil {
				refusal = fmt.Errorf("no arm can do the scenario %s (%s: %s)", c.Scenario, arm.spec.Name, skip)
			}
			for _, warning := range warnings {
				warning = arm.spec.Name + ": " + warning
				if !arm.spec.Control && !slices.Contains(header.Warnings, warning) {
					if header.Warnings = append(header.Warnings, warning); r.Warn != nil {
						r.Warn(warning)
					}
				}
			}
		}
		if refusal != nil && !slices.ContainsFunc(cells, func(cell store.Cell) bool { return cell.Skip == "" }) {
			return plan.Invalid(refusal)
		}
	}
	return nil
}

// renewForSessions gives fresh servers to a window with many sessions. A server that has
// had load holds spare memory, which would hide what the sessions take. Drivers that
// share their servers cannot do that on their own.
func (r *Round) renewForSessions(ctx context.Context, condition plan.Condition, indexes []int) error {
	for _, index := range indexes {
		arm := &r.arms[index]
		if condition.Sessions <= 1 || !arm.loaded || arm.Server.Process == nil || r.Await != nil {
			continue
		}
		if err := r.Renew(ctx, index); err != nil {
			return err
		}
	}
	return nil
}

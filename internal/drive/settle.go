package drive

import (
	"context"
	"slices"
	"time"

	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/settle"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

const (
	// firstStageCalls is about when V8 optimizes a small function that each call runs once.
	firstStageCalls = 3000
	// laterStageCalls takes a mode's own code out of the interpreter, and loads what it needs.
	laterStageCalls = 240
	// timerBlur is half the step of Node's timers.
	timerBlur = 500 * time.Microsecond
)

// settledStage is how one stage went for one arm.
type settledStage struct {
	plan.SettleStage
	result measure.Settling
}

// settle warms an arm, and all that share its baseline, until their latency has
// stopped falling. It does so once in a round, and only where the plan has stages.
func (r *Round) settle(ctx context.Context, arm int) {
	if r.arms[arm].warmed || !r.arms[arm].spec.Server().BuiltIn() {
		return
	}
	r.arms[arm].warmed = true
	for number, stage := range r.Plan.SettleStages(r.Protocols, arm) {
		able := slices.DeleteFunc(slices.Clone(stage.Arms), func(i int) bool { return r.lacks(i, stage.Mode) != "" })
		targets := make([]pace.Target, len(able))
		for at, i := range able {
			r.arms[i].warmed, r.arms[i].loaded, targets[at] = true, true, r.arms[i].Target
			r.arms[i].Link.SetReuse(stage.Connection == plan.Reuse)
		}
		wanted := settle.Stage{Mode: stage.Mode, MinCalls: laterStageCalls, Limit: stage.Limit}
		if number == 0 {
			wanted.MinCalls = firstStageCalls
		}
		if stage.Timed {
			wanted.Blur = timerBlur
		}
		for at, result := range settle.Run(ctx, wanted, targets) {
			r.arms[able[at]].stages = append(r.arms[able[at]].stages, settledStage{stage, result})
		}
	}
}

// settling returns how a condition's stage went for an arm, or nil if it had none.
// Every condition rests on the first stage too, so that one counts if it did not settle.
func (arm liveArm) settling(condition plan.Condition) *measure.Settling {
	for number, stage := range arm.stages {
		if stage.Covers(condition) || number == 0 && !stage.result.Settled {
			return &stage.result
		}
	}
	return nil
}

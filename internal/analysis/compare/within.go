package compare

import (
	"fmt"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

// Within judges each arm of a run against its baseline, round by round.
func Within(run *Side, options Options) (*Comparison, error) {
	r := newComparison(options, run)
	compared := map[string]bool{}
	for _, cell := range run.Subjects {
		switch baseline, paired := run.baselineOf(cell); {
		case !paired:
		case cell.Skip != "":
			r.skip(cell, cell.Skip)
		case baseline == nil || baseline.Skip != "":
			r.skip(cell, "the baseline cannot do it")
		case cell.Measured() && baseline.Measured():
			compared[cell.Arm.Name] = true
			r.add(newPair(baseline, cell), analysis.Metrics(), cell.Ratio)
		case !cell.Arm.Control:
			r.gap("%s has no operations to compare.", cell)
		}
	}

	subjects := 0
	for _, pair := range run.Header.Plan.Pairs() {
		arm, baseline := run.Header.Plan.Arms[pair.Arm], run.Header.Plan.Arms[pair.Baseline]
		if arm.Control {
			continue
		}
		if !compared[arm.Name] {
			r.gap("%s shares no measured condition with the baseline.", arm.Name)
			continue
		}
		subjects++
		if arm.Protocol == baseline.Protocol {
			r.noteServers(arm.Name+" against "+baseline.Name, run.Servers[pair.Baseline], run.Servers[pair.Arm])
		}
	}
	if subjects == 0 {
		return nil, plan.Invalid(fmt.Errorf("%s has no cell to judge against its baseline, %s: "+
			"run two arms that can do the same condition, or name a second run", run.Dir, r.Baseline))
	}
	return r.decide()
}

func newPair(before, after *Subject) Pair {
	return Pair{
		Condition: after.Label, Arm: after.Arm.Name, Against: before.Arm.Name, Control: after.Arm.Control,
		Before: before, After: after,
	}
}

func (r *Comparison) skip(cell *Subject, reason string) {
	if !cell.Arm.Control {
		r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %s", cell, reason))
	}
}

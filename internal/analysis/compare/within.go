package compare

import (
	"fmt"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

// Within judges each arm of a run against its baseline, round by round.
func Within(run *Side, options Options) (*Comparison, error) {
	if run.Header.Survey != nil {
		return nil, plan.Invalid(fmt.Errorf("%s is a survey, whose servers are not each other's baselines: "+
			"compare two surveys", run.Dir))
	}
	r := newComparison(options, run)
	compared := map[string]bool{}
	for _, cell := range run.Subjects {
		switch baseline, paired := run.baselineOf(cell); {
		case !paired, baseline == nil && cell.Call != "":
		case cell.Skip != "" && run.Header.Gate != nil && baseline.Measured() && !cell.Arm.Control &&
			cell.Arm.Protocol == baseline.Arm.Protocol:
			r.gap("%s cannot do what %s can: %s", cell, baseline.Arm.Name, cell.Skip)
		case cell.Skip != "":
			r.skip(cell, cell.Skip)
		case baseline == nil || baseline.Skip != "":
			r.skip(cell, "the baseline cannot do it")
		case cell.Measured() && baseline.Measured():
			compared[cell.Arm.Name] = true
			r.add(newPair(baseline, cell), analysis.Metrics(), fromBaseline(cell))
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
			"run two arms that can do the same condition, or name a second run", run.Dir,
			strings.Join(r.Baselines, " or ")))
	}
	return r.decide()
}

func newPair(before, after *Subject) Pair {
	return Pair{
		Condition: after.Label, Arm: after.Arm.Name, Against: before.Arm.Name, Control: after.Arm.Control,
		Call: after.Call, Before: before, After: after,
	}
}

func (r *Comparison) skip(cell *Subject, reason string) {
	if !cell.Arm.Control {
		r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %s", cell, reason))
	}
}

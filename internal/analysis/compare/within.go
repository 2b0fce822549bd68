package compare

import (
	"fmt"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

// Within judges each arm of a run against its baseline, round by round.
func Within(run *Run, options Options) (*Result, error) {
	r := newResult(options, run)
	compared := map[string]bool{}
	for _, cell := range run.Cells {
		if cell.Arm.Name == r.Baseline {
			continue
		}
		switch baseline := run.cell(cell.Condition, r.Baseline); {
		case cell.Skip != "":
			r.skip(cell, cell.Skip)
		case baseline == nil || baseline.Skip != "":
			r.skip(cell, "the baseline cannot do it")
		case cell.Measured() && baseline.Measured():
			compared[cell.Arm.Name] = true
			r.add(newPair(baseline, cell), Metrics, func(metric Metric) stats.Interval {
				return stats.Estimate(cell.logRatios(metric), changeConfidence)
			})
		case !cell.Arm.Control:
			r.gap("%s has no operations to compare.", cell)
		}
	}

	subjects := 0
	for i, arm := range run.Header.Plan.Arms {
		if i == 0 || arm.Control {
			continue
		}
		if !compared[arm.Name] {
			r.gap("%s shares no measured condition with the baseline.", arm.Name)
			continue
		}
		subjects++
		if arm.Protocol == run.baseline().Protocol {
			r.noteServers(arm.Name+" against "+r.Baseline, run.Header.Servers[0], run.Header.Servers[i])
		}
	}
	if subjects == 0 {
		return nil, plan.Invalid(fmt.Errorf(
			"%s has no cell to judge against its baseline, %s: run two arms that can do the same condition, or name a second run", run.Dir, r.Baseline))
	}
	return r.decide()
}

func newPair(before, after *Cell) Pair {
	return Pair{
		Condition: after.Label, Arm: after.Arm.Name, Against: before.Arm.Name, Control: after.Arm.Control,
		Before: before, After: after,
	}
}

func (r *Result) skip(cell *Cell, reason string) {
	if !cell.Arm.Control {
		r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %s", cell, reason))
	}
}

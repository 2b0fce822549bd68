package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

// Within judges each arm of a run against its baseline, round by round.
func Within(run *Side, options Options) (*Comparison, error) {
	if run.unpaired {
		return nil, plan.Invalid(fmt.Errorf("%s is a survey, whose servers are not each other's baselines: "+
			"compare two surveys", run.Dir))
	}
	r := newComparison(options, run)
	compared := map[string]bool{}
	for _, cell := range run.Subjects {
		switch baseline := cell.baseline; {
		case !cell.paired, baseline == nil && cell.Call != "", cell.Arm.SitsOut(cell.Condition):
		case cell.Skip != "" && r.Gated && baseline.Measured() && !cell.Arm.Control &&
			cell.Arm.Protocol == baseline.Arm.Protocol:
			r.gap("%s cannot do what %s can: %s", cell, baseline.Arm.Name, cell.Skip)
		case cell.Skip != "":
			r.leaveOut(run, cell, run.whySkipped(cell))
		case baseline == nil || baseline.Skip != "":
			r.leaveOut(run, cell, "the baseline cannot do it")
		case cell.Measured() && baseline.Measured():
			compared[cell.Arm.Name] = true
			r.add(r.pairWithin(run, baseline, cell), analysis.Metrics(), fromBaseline(cell))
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
		if arm.Protocol == baseline.Protocol && (!r.Gated || run.Header.Plan.TwinOf(arm) == "") {
			subject := arm.Name + " against " + baseline.Name
			r.note(subject, armChanges(baseline, arm))
			r.noteServers(subject, run.Servers[pair.Baseline], run.Servers[pair.Arm])
		}
	}
	if subjects == 0 {
		return nil, plan.Invalid(fmt.Errorf("%s has no cell to judge against its baseline, %s: "+
			"run two arms that can do the same condition, or name a second run", run.Dir,
			strings.Join(r.Baselines, " or ")))
	}
	if r.Gated {
		r.noteUncovered(run)
	}
	return r.decide()
}

// pairWithin pairs a cell with its baseline. A version that has stopped streaming or being polled costs less, and
// must not pass for that.
func (r *Comparison) pairWithin(run *Side, baseline, cell *Subject) Pair {
	pair := newPair(baseline, cell)
	if r.Gated && !pair.Control && cell.Arm.Protocol == baseline.Arm.Protocol &&
		run.found("not_polled", cell) && !run.found("not_polled", baseline) {
		r.unfit(&pair, "%s cannot do what %s can: its results came in the first reply.", cell, baseline.Arm.Name)
	}
	return pair
}

// noteUncovered names what a gate set out to measure and did not.
func (r *Comparison) noteUncovered(run *Side) {
	for _, cell := range run.Subjects {
		path := "“" + cell.Title + "”"
		switch {
		case !cell.paired || cell.Arm.Control || cell.Call != "" || cell.Arm.SitsOut(cell.Condition):
			continue
		case cell.Measured() && cell.baseline.Measured():
			if taken := run.Header.Condition(cell.index).Payload; taken < cell.Condition.Payload {
				path += " above " + plan.FormatSize(taken) + ", the most that was not refused"
			} else if run.found("not_polled", cell) {
				path = string(cell.Condition.Mode) + ", since each job of " + path + " was done by the first reply"
			} else {
				continue
			}
		case cell.TwinOf != "" && run.counterpart(cell, cell.TwinOf).Measured():
			path += " through the SDK's own client"
		}
		if !slices.Contains(r.Uncovered, path) {
			r.Uncovered = append(r.Uncovered, path)
		}
	}
	if leftOut := run.Header.Gate.LeftOut; len(leftOut) > 0 {
		r.Uncovered = append(r.Uncovered, english.WordSeries(leftOut, "and")+", which cannot apply to these servers")
	}
	if r.Usual && !slices.ContainsFunc(r.Gate, func(m analysis.Metric) bool { return m.Info().OfServer }) {
		r.Uncovered = append(r.Uncovered, "CPU time and memory, since bench cannot see the servers' processes")
	}
}

func newPair(before, after *Subject) Pair {
	return Pair{
		Condition: after.Label, Arm: after.Arm.Name, Against: before.Arm.Name, Control: after.Arm.Control,
		Call: after.Call, Before: before, After: after,
	}
}

// leaveOut tells of a cell that was planned and could not be measured. A gate plans its own loads, and lists those that
// do not suit its arms. In any other run the user asked for the cell, so the comparison cannot pass without it.
func (r *Comparison) leaveOut(run *Side, cell *Subject, reason string) {
	if run.gated || cell.Arm.Control {
		r.skip(cell, reason)
	} else if cell.Call == "" {
		r.gap("Not compared, since it was skipped: %s: %s", cell, reason)
	}
}

// whySkipped gives a twin no reason of its own, whose remedy would be to leave out a client that the gate chose.
func (s *Side) whySkipped(cell *Subject) string {
	if cell.TwinOf != "" {
		return cmp.Or(s.counterpart(cell, cell.TwinOf).Skip, "that client cannot do it")
	}
	return cell.Skip
}

func (r *Comparison) skip(cell *Subject, reason string) {
	if !cell.Arm.Control {
		r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %s", cell, reason))
	}
}

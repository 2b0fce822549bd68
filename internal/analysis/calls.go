package analysis

import (
	"cmp"
	"math"
	"slices"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// Call is one call of a mix, or one step of a script, over all rounds. A step is
// offered each time that a pass reaches it, so its figures are for one repeat.
type Call struct {
	Name   string      `json:"name"`
	Action arms.Action `json:"action"`
	Outcomes
	Latency *Quantiles `json:"latency_us"`
	// Overhead is against the same call on the baseline.
	Overhead *Overhead `json:"overhead_us"`
	PerOp    *PerOp    `json:"per_op"`
	PerRound Rounds    `json:"per_round"`
	// Cell has all its figures, as if the call had been measured alone. It has no Server.
	Cell *Cell `json:"-"`
}

// Call returns the call or step of that name, or nil.
func (c *Cell) Call(name string) *Call {
	if i := slices.IndexFunc(c.Calls, func(call Call) bool { return call.Name == name }); i >= 0 {
		return &c.Calls[i]
	}
	return nil
}

// Traffic names the scenario whose script or mix the cell ran. It is empty for all cells of one call.
func (c *Cell) Traffic() string {
	if len(c.Calls) == 0 {
		return ""
	}
	return c.Scenario
}

// timedSteps returns the steps of a condition that have figures.
func timedSteps(condition plan.Condition) []plan.Step {
	if condition.Traffic == nil {
		return nil
	}
	return Filter(condition.Traffic.Steps, func(step plan.Step) bool { return step.Action != arms.ActionPause })
}

func isMix(condition plan.Condition) bool {
	return condition.Traffic != nil && !condition.Traffic.Script
}

// conditionOf describes one step as a load of its own, which has no schedule to keep.
func conditionOf(step plan.Step, whole plan.Condition) plan.Condition {
	// A step with inputs from a file is not paired as a serial call is; see pairsOperations.
	whole.Traffic, whole.Rate, whole.Serial = nil, 0, whole.Serial && step.InputsFile == ""
	if step.Action != arms.ActionCall || step.HangUp > 0 {
		whole.Mode, whole.Work, whole.Jitter, whole.Poll = arms.Blocking, 0, 0, 0
	}
	return whole
}

// reduceCalls returns a part for each of the condition's timed steps.
func reduceCalls(stored store.Part, round int, condition plan.Condition, arm plan.Arm) (parts []*part) {
	if condition.Traffic == nil {
		return nil
	}
	samples := map[string][]measure.Sample{}
	for _, sample := range stored.Samples {
		if name := sample.Call(); name != "" {
			samples[name] = append(samples[name], sample)
		}
		// Each repeat gets a Seq of its own, by which it is paired with the baseline's.
		for place, step := range sample.Steps() {
			step.Seq = sample.Seq<<16 + place
			samples[step.Call()] = append(samples[step.Call()], step)
		}
	}
	for _, step := range timedSteps(condition) {
		own := store.Part{
			Arm: stored.Arm, Window: stored.Window, Reference: stored.Reference, Elapsed: stored.Elapsed,
			DriverCPU: stored.DriverCPU, DriverStalls: stored.DriverStalls, Samples: samples[step.Name],
		}
		var counted measure.Call
		if i := slices.IndexFunc(stored.Calls, func(c measure.Call) bool { return c.Name == step.Name }); i >= 0 {
			counted = stored.Calls[i]
		}
		sent := Filter(own.Samples, func(s measure.Sample) bool { return s.Outcome != measure.Shed })
		own.Replies, own.Counts = counted.Replies, scaled(counted.Counts, ratio(len(sent), counted.Counted))
		parts = append(parts, reduce(own, round, conditionOf(step, condition), arm))
	}
	return parts
}

// scaled turns the traffic of the calls that were counted into that of the calls that were sent.
func scaled(c measure.Counts, factor float64) measure.Counts {
	for _, count := range []*int64{&c.RoundTrips, &c.Events, &c.Callbacks, &c.Dials,
		&c.RequestBodyBytes, &c.ResponseBodyBytes, &c.SentBytes, &c.ReceivedBytes} {
		*count = int64(math.Round(float64(*count) * factor))
	}
	return c
}

// computeCalls treats each call as a cell of its own. The cell's parts must have been paired.
func (c *cellData) computeCalls() {
	c.Calls = []Call{}
	for i, step := range timedSteps(c.condition) {
		call := &cellData{header: c.header, condition: conditionOf(step, c.condition), arm: c.arm, isCall: true}
		call.Cell = Cell{
			Place: c.Place, Contract: c.Contract, Protocol: c.Protocol, Control: c.Control, Baseline: c.Baseline,
			Runtime: c.Runtime, OverheadBarred: c.OverheadBarred, Disturbed: c.Disturbed, FloorHides: c.FloorHides,
		}
		call.Mode, call.Work, call.Poll = call.condition.Mode, Micros(call.condition.Work), Micros(call.condition.Poll)
		for _, p := range c.parts {
			if call.parts = append(call.parts, p.calls[i]); p.baseline != nil {
				p.calls[i].baseline = p.baseline.calls[i]
			}
		}
		call.computeFigures()
		if step.Action != arms.ActionStart || c.startComparable() {
			call.compareWithBaseline()
		}
		c.calls = append(c.calls, call)
		c.Calls = append(c.Calls, Call{
			Name: step.Name, Action: step.Action, Outcomes: call.Outcomes, Latency: call.Latency,
			Overhead: call.Overhead, PerOp: call.PerOp, PerRound: call.PerRound, Cell: &call.Cell,
		})
	}
}

// perCall adapts a detector that takes a cell's operations to be alike. In a mix
// or a script it looks at each call, read and prompt by itself.
func perCall(detect func(*cellData) []Finding) func(*cellData) []Finding {
	return func(c *cellData) (findings []Finding) {
		if c.condition.Traffic == nil {
			return detect(c)
		}
		for i, call := range c.calls {
			action := c.Calls[i].Action
			if call.Latency == nil || action == arms.ActionStart || action == arms.ActionConnect ||
				action == arms.ActionClose || action == arms.ActionAbandon || timedSteps(c.condition)[i].HangUp > 0 {
				continue
			}
			for _, f := range detect(call) {
				f.Message = "in the call " + c.Calls[i].Name + ", " + f.Message
				if f.caveat != "" {
					f.caveat = "in the call " + c.Calls[i].Name + ", " + f.caveat
				}
				findings = append(findings, f)
			}
		}
		return findings
	}
}

// perCallOfMix is perCall for a detector that holds for whole passes over a script, which are alike.
func perCallOfMix(detect func(*cellData) []Finding) func(*cellData) []Finding {
	return func(c *cellData) []Finding {
		if isMix(c.condition) {
			return perCall(detect)(c)
		}
		return detect(c)
	}
}

// sessionMemory is the median over the rounds of what one more session added to the server's resident memory.
// It is nil unless the memory grew: the sessions then went into spare heap, which does not make them free.
func sessionMemory(parts []*part) *float64 {
	each := medianOf(parts, func(p *part) *float64 {
		if p.SessionMemory == nil {
			return nil
		}
		return Known(float64(p.SessionMemory.RSSGrowth) / float64(p.SessionMemory.Opened))
	})
	return aboveZero(*cmp.Or(each, new(0.0)))
}

package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/workloads"
)

// This file fits the loads of the built-in gate to some arms, and to the tools of a user's mix.

const (
	// LargePayload is the size from which a payload is there for its size.
	LargePayload = 1 << 10
	// ManySteps is the number of progress events from which a stream is there for their number.
	ManySteps = 100
)

// lightLoads names the gate's loads of ordinary calls. --rate paces only those: no server could keep it in the others.
var lightLoads = []string{"short", "large", "progress", "poll", "session"}

// Huge reports whether the condition's messages are so large that a server may well refuse them, and keeps a larger
// heap after them.
func (c Condition) Huge() bool { return c.Payload >= 1<<20 }

// aboutServer reports whether a load is one of the server alone, or too costly to repeat through a second client.
func (c Condition) aboutServer() bool {
	return c.Variant != "" || c.Burst > 0 || c.Huge() || c.Untimed || c.Traffic.Has(arms.ActionStart)
}

// OnlyStarts reports whether the condition is the gate's cold start. Its steps are too brief to be judged one by one.
func (c Condition) OnlyStarts() bool { return c.Scenario == "start" && c.Traffic.Has(arms.ActionStart) }

// SitsOut reports whether an arm is a copy of another, and the condition is not for such copies.
func (a Arm) SitsOut(c Condition) bool { return a.isTwin() && c.aboutServer() || a.Control && c.Added }

// mixOf returns the calls of all the plan's mixes with equal weights, so that a rare call is judged as well as a
// common one. It is nil if there is no mix.
func (p *Plan) mixOf() *Traffic {
	var steps []Step
	for _, c := range p.Conditions {
		if c.Traffic != nil && !c.Traffic.Script {
			steps = append(steps, c.Traffic.Steps...)
		}
	}
	if steps = distinct(steps, func(s Step) string { return s.Name }); steps == nil {
		return nil
	}
	for i := range steps {
		steps[i].Weight = 1
	}
	return &Traffic{Steps: steps}
}

// gateLoads returns the conditions of the built-in gate, with a mix in place of the arms' own call.
// A scenario of the plan's own wins over one of the same name.
func (p *Plan) gateLoads(protocols arms.Set, mix *Traffic, overrides Overrides) ([]Condition, error) {
	data, _ := workloads.Plan(GatePlan)
	root, err := readDocument(GatePlan, data)
	if err != nil {
		return nil, err
	}
	d := &draft{Plan: Plan{Arms: p.Arms, Schedule: Interleaved}, warmup: unsetWarmup}
	d.scenarios, overrides.gateLoads = root.find("scenarios").list(), true
	scenarios, err := d.readScenarios(protocols, overrides)
	if err != nil {
		return nil, err
	}
	scenarios = slices.DeleteFunc(scenarios, func(s scenario) bool { return p.hasScenario(s.name) })
	for i := range scenarios {
		scenarios[i].traffic = scenarios[i].traffic.calling(mix)
	}
	err = d.expand(scenarios, thisMachine())
	for i := range d.Conditions {
		d.Conditions[i].Added = true
	}
	return d.Conditions, err
}

func (p *Plan) hasScenario(name string) bool {
	return slices.ContainsFunc(p.Conditions, func(c Condition) bool { return c.Scenario == name })
}

// calling returns a script with the calls of a mix in place of each call of the arm's own, or the mix for nil.
func (t *Traffic) calling(mix *Traffic) *Traffic {
	if t == nil {
		return mix
	}
	script, names := &Traffic{Script: true}, newNamer()
	for _, step := range t.Steps {
		steps := []Step{step}
		if step.Action == arms.ActionCall {
			steps = slices.Clone(mix.Steps)
		}
		for _, next := range steps {
			next.Name, next.Weight, next.Repeat = names.unique(next.Name, next.Name), 0, step.Repeat
			next.HangUp = step.HangUp
			script.Steps = append(script.Steps, next)
		}
	}
	return script
}

// addLoads adds the loads that apply to the plan's arms, and returns the names of the other scenarios.
func (p *Plan) addLoads(protocols arms.Set, loads []Condition) (leftOut []string) {
	onPipes := slices.ContainsFunc(p.Arms, func(arm Arm) bool { return arm.OnPipes(protocols.Find(arm.Protocol)) })
	noList := slices.ContainsFunc(p.Arms, func(arm Arm) bool { return protocols.Find(arm.Protocol).OfferAction == nil })
	for _, c := range loads {
		// A process on stdio has one session, so only the list is left of a new one. Some protocols have no list.
		if (onPipes || noList) && c.Traffic.Has(arms.ActionList) {
			c.Traffic = &Traffic{Script: true, Steps: slices.DeleteFunc(slices.Clone(c.Traffic.Steps),
				func(step Step) bool { return (step.Action == arms.ActionList) != onPipes })}
		}
		if p.fit(protocols, &c) && len(p.Able(protocols, c)) > 0 {
			p.Conditions = append(p.Conditions, c)
		}
	}
	for _, c := range loads {
		if !p.hasScenario(c.Scenario) && !slices.Contains(leftOut, c.inGate()) {
			leftOut = append(leftOut, c.inGate())
		}
	}
	return leftOut
}

// fit changes a load to suit the arms, and reports whether anything is left of what it is there for.
func (p *Plan) fit(protocols arms.Set, c *Condition) bool {
	if c.Variant != "" {
		query := url.Values{}
		for _, arm := range p.Arms {
			for key, value := range c.Variant.changes(protocols.Find(arm.Protocol), arm) {
				if !arm.OnlyUpstream || key != "transport" { // a gateway needs an address
					query.Set(key, value)
				}
			}
		}
		if c.Variant = Variant(query.Encode()); c.Variant == "" && c.Steps < ManySteps {
			return false
		}
	}
	if c.Soak > 0 || c.Idle > 0 {
		return p.fitWatch(protocols, c)
	}
	if c.Payload >= LargePayload && !p.carries(c, "{{text}}") || c.Steps >= ManySteps && !p.carries(c, "{{steps}}") {
		return false
	}
	if c.Burst > 0 && (c.Traffic != nil || !p.carries(c, "{{work_ms}}")) {
		c.Work = 0
	}
	if c.Shrinks = c.Payload >= LargePayload; c.Traffic != nil && !c.Traffic.Script && c.Burst == 0 {
		c.Turns = 2 * len(c.Traffic.Steps) // which draws each call
	}
	return true
}

// carries reports whether a placeholder reaches some server. It takes the calls that lack it out of a mix.
func (p *Plan) carries(c *Condition, placeholder string) bool {
	has := func(input []byte) bool { return bytes.Contains(input, []byte(placeholder)) }
	own := func(arm Arm) bool {
		return has(arm.Input) || arm.Input == nil && (placeholder == "{{text}}" || arm.Server().HasWork)
	}
	if c.Traffic == nil {
		return slices.ContainsFunc(p.Arms, own)
	}
	c.Traffic = &Traffic{Script: c.Traffic.Script, Steps: slices.DeleteFunc(slices.Clone(c.Traffic.Steps),
		func(step Step) bool {
			if call := step.Call(); call != nil && call.Input != nil {
				return !has(call.Input)
			}
			return !slices.ContainsFunc(p.Arms, func(arm Arm) bool {
				tool := cmp.Or(arm.Call, WorkCall)
				return step.Action == arms.ActionCall && cmp.Or(step.Target, tool) == tool && own(arm)
			})
		})}
	return len(c.Traffic.Steps) > 0
}

// keepScenarios leaves a plan the scenarios that were asked for, if any were.
func (p *Plan) keepScenarios(asked []string) error {
	var names []string
	for _, c := range distinct(slices.Clone(p.Conditions), Condition.inGate) {
		names = append(names, c.inGate())
	}
	for _, name := range asked {
		if !slices.Contains(p.LeftOut, name) && !slices.Contains(names, name) {
			return withPlace("--scenario", "", unknownWord(name, "a scenario", names))
		}
	}
	if len(asked) > 0 {
		p.LeftOut = slices.DeleteFunc(p.LeftOut, func(name string) bool { return !slices.Contains(asked, name) })
		p.Conditions = slices.DeleteFunc(p.Conditions,
			func(c Condition) bool { return !slices.Contains(asked, c.inGate()) })
		p.Arms = slices.DeleteFunc(p.Arms, func(arm Arm) bool {
			return !slices.ContainsFunc(p.Conditions, func(c Condition) bool { return !arm.SitsOut(c) })
		})
	}
	if len(p.Conditions) == 0 {
		return fmt.Errorf("%s cannot apply to these arms", strings.Join(p.LeftOut, ", "))
	}
	return nil
}

package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
)

const (
	usualSoak, usualIdle = time.Second, 2 * time.Second
	// unsetSoak stands for the default, since zero is a choice.
	unsetSoak = -1
	// hangUpWork keeps a built-in server in a call until the gate's client has hung up on it.
	hangUpWork = 3 * time.Millisecond
)

// defaultSoak looks for leaks where a plan seems to be after them, and in a server of the user's own wherever that
// adds little to the run and the calls to it are left to the harness.
func (p *Plan) defaultSoak(c Condition) time.Duration {
	own := slices.ContainsFunc(p.Arms, func(arm Arm) bool { return arm.Server().Origin == FromCommand })
	if c.CanWatch() && (c.Traffic.leaves() || own && c.Settle && c.Work == 0 && c.Duration >= 3*usualSoak) {
		return usualSoak
	}
	return 0
}

// CanWatch reports whether a condition's operations share a server, which could then be soaked or left idle.
func (c Condition) CanWatch() bool { return !c.Traffic.Has(arms.ActionStart) }

// inGate is the name of the gate's scenario that a condition belongs to. The soak has several parts.
func (c Condition) inGate() string {
	if name, _, _ := strings.Cut(c.Scenario, " "); c.Soak > 0 && name == "soak" {
		return name
	}
	return c.Scenario
}

// leaves reports whether a client hangs up or abandons its session.
func (t *Traffic) leaves() bool {
	return t != nil && slices.ContainsFunc(t.Steps,
		func(s Step) bool { return s.HangUp > 0 || s.Action == arms.ActionAbandon })
}

// Watch gives a soak, a time without calls or both to the conditions, unless the plan has set some apart for that.
func (p *Plan) Watch(soak, idle bool) {
	soak = soak && !slices.ContainsFunc(p.Conditions, func(c Condition) bool { return c.Untimed && c.Soak > 0 })
	idle = idle && !slices.ContainsFunc(p.Conditions, func(c Condition) bool { return c.Untimed && c.Idle > 0 })
	for i, c := range p.Conditions {
		if soak && c.CanWatch() {
			p.Conditions[i].Soak = cmp.Or(c.Soak, usualSoak)
		}
		if idle && c.CanWatch() {
			p.Conditions[i].Idle = cmp.Or(c.Idle, usualIdle)
		}
	}
}

// KeepWatches takes a gate's soaks or its idle time out of the plan, unless they are wanted or all that it has.
func (p *Plan) KeepWatches(soak, idle bool) {
	if kept := slices.DeleteFunc(slices.Clone(p.Conditions), func(c Condition) bool {
		wanted := soak && c.Soak > 0 || idle && c.Idle > 0
		return c.Untimed && !wanted
	}); len(kept) > 0 {
		p.Conditions = kept
	}
}

// fitWatch suits a soak or the idle time of the built-in gate to the arms, and reports whether bench can read their
// servers at all.
func (p *Plan) fitWatch(protocols arms.Set, c *Condition) bool {
	some := func(is func(Arm) bool) bool { return slices.ContainsFunc(p.Arms, is) }
	c.Untimed = true
	// Where a server can be made stateful, those visits say more, and the clients that leave visit it as it is.
	if c.Variant == "" && c.Traffic.Has(arms.ActionClose) && some(func(arm Arm) bool {
		return len(Variant("session=stateful").changes(protocols.Find(arm.Protocol), arm)) > 0 &&
			arm.Offer(protocols, Condition{Mode: c.Mode, Connection: Reuse, Variant: "session=stateful"}).Skip == ""
	}) {
		return false
	}
	if some(func(arm Arm) bool { return arm.Server().Runtime != Go }) {
		c.Soak *= 2 // resident memory is coarser than a live heap, and an interpreter slower
	}
	if c.Traffic.leaves() && !some(func(arm Arm) bool { return !arm.Server().BuiltIn() || arm.Input != nil }) {
		c.Work = hangUpWork
	}
	if c.Traffic != nil && some(func(arm Arm) bool { return arm.OnPipes(protocols.Find(arm.Protocol)) }) {
		c.Traffic = &Traffic{Script: c.Traffic.Script,
			Steps: slices.DeleteFunc(slices.Clone(c.Traffic.Steps), func(s Step) bool { return s.Call() == nil })}
	}
	return !some(func(arm Arm) bool { return arm.Server().Origin == AtURL })
}

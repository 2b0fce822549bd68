package plan

import (
	"cmp"
	"slices"
	"time"

	"wirecost/arms"
)

// The limits of the calls that warm a server until it has stopped getting faster, for each server and round.
const (
	settleLimit = 20 * time.Second
	SettleCalls = 50_000
)

// SettleLimit is the longest that one server is warmed before a condition.
func (p *Plan) SettleLimit(c Condition) time.Duration {
	return max(cmp.Or(p.SettleFor, settleLimit), c.Warmup)
}

// SettleBriefly shares a few seconds of each round among the arms. A verdict needs many rounds, and servers that have
// had the same calls; it does not need them at their fastest, which takes Node half a minute.
func (p *Plan) SettleBriefly() {
	const eachRound = 8 * time.Second
	p.SettleFor = eachRound / time.Duration(len(p.Arms))
}

// defaultWarmup is the longest that the load before a measured time lasts, unless the plan says otherwise.
const defaultWarmup = 500 * time.Millisecond

// Settles reports whether an arm's server is warmed until it has stopped getting faster, before a condition.
// Only a server that is fresh in each round needs that, and someone else's gets no more than a warmup that the plan
// states. A runtime that is known to compile as it runs is warmed all the same, unless it is to be measured cold.
// The time of a huge message goes into copying, and a variant's server is started for a few calls, so neither waits.
func (a Arm) Settles(c Condition) bool {
	return a.Server().Origin != AtURL && !c.Traffic.Has(arms.ActionStart) &&
		!c.Huge() && c.Variant == "" && (c.Settle || c.Warmup > 0 && a.HasJIT())
}

// HasJIT reports whether the arm's runtime is known to compile as it runs.
func (a Arm) HasJIT() bool {
	runtime := a.Language()
	return runtime != nil && runtime.JIT
}

// LeastWarmCalls is how many calls it takes to tell that the arm's server has stopped getting faster.
func (a Arm) LeastWarmCalls() int {
	switch {
	case a.HasJIT():
		return 3000 // about when V8 optimizes a small function that each call runs once
	case a.Server().BuiltIn():
		return 48 // these are flat after a dozen calls, and each further one makes every round dearer
	}
	return 1000
}

// settleTime is about how long warming an arm's server takes in each round.
func (p *Plan) settleTime(arm Arm) time.Duration {
	const each = 700 * time.Microsecond
	if !slices.ContainsFunc(p.Conditions, arm.Settles) {
		return 0
	}
	if arm.HasJIT() {
		return cmp.Or(p.SettleFor, settleLimit)
	}
	return each * time.Duration(arm.LeastWarmCalls())
}

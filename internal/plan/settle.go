package plan

import (
	"slices"
	"time"

	"wirecost/arms"
)

// Node compiles its hot code only after thousands of calls, far more than a warm-up at
// the plan's rate sends. So in each round such servers first get calls as fast as they
// can take them, until their latency has settled.
const (
	// The first stage warms the code that all calls share. The later ones have only their own left.
	firstStageLimit = 15 * time.Second
	laterStageLimit = 6 * time.Second

	// These are about what a stage takes for each arm, on two cores.
	firstStageTime = 2000 * time.Millisecond
	laterStageTime = 350 * time.Millisecond
)

// SettleStage is one way to call some arms until their latency has settled.
type SettleStage struct {
	Mode       arms.Mode
	Connection Connection
	// Arms holds indexes into Plan.Arms. All of them get the same calls.
	Arms []int
	// Timed is set if the plan's jobs of this kind all wait on a timer, which blurs small changes.
	Timed bool
	// Limit is how long the stage may take.
	Limit time.Duration
}

// SettleStages returns the stages for an arm and all that share its baseline. There are
// none unless one of their runtimes has a JIT, and none for someone else's server, which gets no
// load that the plan does not state. A condition without a warm-up has none either.
func (p *Plan) SettleStages(protocols arms.Set, arm int) []SettleStage {
	unrelated := func(other int) bool {
		return p.rootOf(other) != p.rootOf(arm) || !p.Arms[other].Server().BuiltIn()
	}
	hasJIT := func(other int) bool {
		runtime := p.Arms[other].Language()
		return runtime != nil && runtime.JIT
	}
	var stages []SettleStage
	add := func(c Condition) {
		able := slices.DeleteFunc(p.Able(protocols, c), unrelated)
		if !slices.ContainsFunc(able, hasJIT) {
			return
		}
		at := slices.IndexFunc(stages, func(s SettleStage) bool { return s.Covers(c) })
		if at < 0 {
			stage := SettleStage{Mode: c.Mode, Connection: c.Connection, Arms: able, Timed: true}
			if at, stage.Limit = len(stages), laterStageLimit; at == 0 {
				stage.Limit = firstStageLimit
			}
			stages = append(stages, stage)
		}
		stages[at].Timed = stages[at].Timed && c.Work > 0
		stages[at].Limit = max(stages[at].Limit, c.Warmup)
	}
	for _, c := range p.Conditions {
		if c.Warmup > 0 {
			// A blocking call on an open connection is the cheapest way through the shared code.
			plain := c
			plain.Mode, plain.Connection = arms.Blocking, Reuse
			add(plain)
			add(c)
		}
	}
	return stages
}

// Covers reports whether the stage makes the calls that a condition does.
func (s SettleStage) Covers(c Condition) bool {
	return s.Mode == c.Mode && s.Connection == c.Connection
}

// SettleTime is about how long all stages of one round take.
func (p *Plan) SettleTime(protocols arms.Set) (total time.Duration) {
	for arm := range p.Arms {
		if p.rootOf(arm) != arm {
			continue
		}
		each := firstStageTime
		for _, stage := range p.SettleStages(protocols, arm) {
			total += min(each*time.Duration(len(stage.Arms)), stage.Limit)
			each = laterStageTime
		}
	}
	return total
}

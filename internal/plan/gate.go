package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
)

// GatePlan is the built-in plan that a gate runs when none is named.
const GatePlan = "gate"

const (
	// fewestGateRounds is the fewest rounds that give an interval.
	fewestGateRounds = 3
	// slowRuntimeTime is a gate's time in Python and Node, whose servers take seconds to start and to warm.
	slowRuntimeTime = 15 * time.Minute
	// interpretedTime is the measured time of a light load in Python and Node. One more round takes far longer.
	interpretedTime = time.Second
	// pacedGateTime keeps a gate's rounds short when --rate makes its loads paced.
	pacedGateTime = "500ms"
	// twinSuffix ends the name of an arm's copy that is called through its SDK's own client.
	twinSuffix = "-sdk-client"
)

// LoadGate reads the plan of a gate: the built-in one fitted to the arms, or a user's. One with a mix gains the
// built-in loads, made of that mix's calls.
func LoadGate(protocols arms.Set, source string, overrides Overrides) (*Plan, []string, error) {
	builtIn := source == "" || source == GatePlan
	if builtIn && len(overrides.Arms) == 0 {
		return nil, nil, Invalid(errors.New("a gate needs two arms, the old one first: --arm OLD --arm NEW"))
	}
	if builtIn {
		source, overrides.gateLoads = GatePlan, true
	}
	if builtIn && overrides.Duration == "" && len(overrides.Rate) > 0 {
		overrides.Duration = pacedGateTime
	}
	overrides.paired = true
	p, warnings, err := Load(protocols, source, overrides)
	switch {
	case err != nil:
		return nil, nil, err
	case !slices.ContainsFunc(p.Pairs(), func(pair Pair) bool { return !p.Arms[pair.Arm].Control }):
		return nil, nil, Invalid(fmt.Errorf("%s has no arm to judge against its baseline: "+
			"a gate needs two arms, the old one first, as in --arm OLD --arm NEW, or one at a git ref", source))
	case p.Rounds < fewestGateRounds:
		return nil, nil, Invalid(fmt.Errorf("a gate needs at least %d rounds before it can judge", fewestGateRounds))
	case !p.Precision.IsZero():
		p.Precision = Precision{}
		warnings = append(warnings, "precision has no effect in a gate, which measures until it is decided")
	}
	if p.MaxTime == 0 {
		p.MaxTime = DefaultMaxTime
	}
	var loads []Condition
	if mix := p.mixOf(); builtIn {
		if rounds, _ := p.serialDefaults(); rounds == slowSerialRounds && overrides.MaxTime == "" {
			p.MaxTime = slowRuntimeTime
		}
		loads, p.Conditions = p.Conditions, nil
		slow := slices.ContainsFunc(p.Arms, Arm.interpreted)
		for i, c := range loads {
			if slow && overrides.Duration == "" && slices.Contains(lightLoads, c.Scenario) {
				loads[i].Duration = interpretedTime
			}
		}
	} else if mix != nil {
		if loads, err = p.gateLoads(protocols, mix, overrides); err != nil {
			return nil, nil, Invalid(err)
		}
	}
	p.LeftOut = p.addLoads(protocols, loads)
	if err := p.keepScenarios(overrides.Scenarios); err != nil || !builtIn {
		return p, warnings, Invalid(err)
	}
	p.addClientTwins(protocols)
	hasSDK := func(arm Arm) bool { return arm.Package() != "" }
	if overrides.Scenarios == nil && slices.ContainsFunc(p.Arms, hasSDK) &&
		!slices.ContainsFunc(p.Arms, func(arm Arm) bool { return arm.Client == SDKClient }) {
		p.LeftOut = append(p.LeftOut, "the SDK's own client")
	}
	return p, warnings, nil
}

func (a Arm) interpreted() bool { return a.Language() != nil && a.Language().Interpreter != "" }

// addClientTwins gives each arm a copy that is called through its SDK's own client. The copies are paired as the
// arms are. Someone else's server has none: both copies would have the same client.
func (p *Plan) addClientTwins(protocols arms.Set) {
	twins := slices.Clone(p.Arms)
	for i, arm := range twins {
		if arm.Client == SDKClient || arm.Package() == "" ||
			p.ArmIndex(arm.Name+twinSuffix) >= 0 {
			return
		}
		baseline, _ := p.BaselineOf(i)
		arm.Name, arm.Baseline, arm.Client = arm.Name+twinSuffix, p.Arms[baseline].Name+twinSuffix, SDKClient
		twin, err := arm.Resolved(protocols)
		able := func(c Condition) bool { return twin.Offer(protocols, c).Skip == "" }
		if err != nil || !slices.ContainsFunc(p.Conditions, able) {
			return
		}
		twins[i] = twin
	}
	p.Arms = append(p.Arms, twins...)
	alignClients(p.Arms)
}

// TwinOf returns the name of the arm of which another is the copy with the SDK's own client, or "".
func (p *Plan) TwinOf(arm Arm) string {
	if name := strings.TrimSuffix(arm.Name, twinSuffix); arm.isTwin() && p.ArmIndex(name) >= 0 {
		return name
	}
	return ""
}

func (a Arm) isTwin() bool {
	return strings.HasSuffix(a.Name, twinSuffix) && a.Client == SDKClient && !a.Added
}

// LengthenRounds makes each condition long enough for some number of results a round, as a high percentile needs.
// The time limit grows in proportion. What a flag has set stays, and so do the loads whose calls take far too long for
// that.
func (p *Plan) LengthenRounds(results int, overrides Overrides) {
	if overrides.Duration != "" {
		return
	}
	var before, after time.Duration
	for i := range p.Conditions {
		c := &p.Conditions[i]
		if c.Steps >= ManySteps || c.aboutServer() {
			continue
		}
		before += c.Duration
		if c.Serial {
			// No call is quicker than this, so the time limit errs on the short side.
			const perTurn = time.Millisecond
			c.Turns = max(c.Turns, results)
			after += max(time.Duration(results)*(2*(c.Work+c.Poll)+perTurn)-c.Duration, 0)
		}
		if c.Rate > 0 && c.Operations(c.Duration) < results {
			c.Duration = time.Duration(math.Ceil(1000*float64(results)/c.Rate)) * time.Millisecond
		}
		after += c.Duration
	}
	if overrides.MaxTime == "" && after > before {
		p.MaxTime = time.Duration(float64(p.MaxTime) * float64(after) / float64(before)).Round(time.Second)
	}
}

package plan

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"wirecost/arms"
)

// GatePlan is the built-in plan that a gate runs when none is named.
const GatePlan = "gate"

const (
	// fewestGateRounds is the fewest rounds that give an interval.
	fewestGateRounds = 3
	// largePayload is the size from which the gate's payload is there for its size.
	largePayload = 1 << 10
	// slowRuntimeTime is a gate's time in Python and Node, whose servers take seconds to start and to warm.
	slowRuntimeTime = 15 * time.Minute
)

// LoadGate reads the plan of a gate: a user's as it is, or the built-in one fitted to the arms.
func LoadGate(protocols arms.Set, source string, overrides Overrides) (*Plan, []string, error) {
	builtIn := source == "" || source == GatePlan
	if builtIn && len(overrides.Arms) < 2 {
		return nil, nil, Invalid(errors.New("a gate needs two arms, the old one first: --arm OLD --arm NEW"))
	}
	if builtIn {
		source = GatePlan
	}
	p, warnings, err := Load(protocols, source, overrides)
	switch {
	case err != nil:
		return nil, nil, err
	case !slices.ContainsFunc(p.Pairs(), func(pair Pair) bool { return !p.Arms[pair.Arm].Control }):
		return nil, nil, Invalid(fmt.Errorf("%s has no arm to judge against its baseline: "+
			"give two, the old one first, with --arm OLD --arm NEW", source))
	case p.Rounds < fewestGateRounds:
		return nil, nil, Invalid(fmt.Errorf("a gate needs at least %d rounds before it can judge", fewestGateRounds))
	case !p.Precision.IsZero():
		p.Precision = Precision{}
		warnings = append(warnings, "precision has no effect in a gate, which measures until it is decided")
	}
	if p.MaxTime == 0 {
		p.MaxTime = DefaultMaxTime
	}
	if builtIn {
		p.addClientTwins(protocols)
		p.easeForSlowRuntimes(overrides)
		warnings = append(warnings, p.dropUnusedPayloads()...)
	}
	return p, warnings, nil
}

// addClientTwins gives each arm a copy that is called through its SDK's own client. The copies are paired as the
// arms are. Someone else's server has none: both copies would have the same client.
func (p *Plan) addClientTwins(protocols arms.Set) {
	const suffix = "-sdk-client"
	twins := slices.Clone(p.Arms)
	for i, arm := range twins {
		if !arm.Server().BuiltIn() || arm.Client == SDKClient || protocols.Find(arm.Protocol).SDK == nil ||
			p.ArmIndex(arm.Name+suffix) >= 0 {
			return
		}
		baseline, _ := p.BaselineOf(i)
		arm.Name, arm.Baseline, arm.Client = arm.Name+suffix, p.Arms[baseline].Name+suffix, SDKClient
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

// easeForSlowRuntimes sends the same operations at half the rate, unless all servers are built in and in Go.
// A slower server would otherwise be measured with a queue before it.
func (p *Plan) easeForSlowRuntimes(overrides Overrides) {
	if !slices.ContainsFunc(p.Arms, func(arm Arm) bool { return arm.Server().Runtime != Go }) {
		return
	}
	if overrides.MaxTime == "" {
		p.MaxTime = slowRuntimeTime
	}
	if len(overrides.Rate) > 0 || overrides.Duration != "" {
		return
	}
	for i := range p.Conditions {
		c := &p.Conditions[i]
		c.Rate, c.Duration, c.Warmup = c.Rate/2, c.Duration*2, c.Warmup*2
	}
}

// dropUnusedPayloads leaves out the large payload if no arm's input would carry it, and says so.
func (p *Plan) dropUnusedPayloads() (warnings []string) {
	carries := func(arm Arm) bool { return arm.Input == nil || bytes.Contains(arm.Input, []byte("{{text}}")) }
	small := slices.DeleteFunc(slices.Clone(p.Conditions), func(c Condition) bool { return c.Payload >= largePayload })
	if slices.ContainsFunc(p.Arms, carries) || len(small) == 0 || len(small) == len(p.Conditions) {
		return nil
	}
	p.Conditions = small
	return []string{`the large payload is left out, since no arm's input has "{{text}}" to carry it`}
}

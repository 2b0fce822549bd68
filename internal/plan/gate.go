package plan

import (
	"bytes"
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
	// largePayload is the size from which the gate's payload is there for its size.
	largePayload = 1 << 10
	// slowRuntimeTime is a gate's time in Python and Node, whose servers take seconds to start and to warm.
	slowRuntimeTime = 15 * time.Minute
	// pacedGateTime keeps a gate's rounds short when --rate makes its loads paced.
	pacedGateTime = "500ms"
	// twinSuffix ends the name of an arm's copy that is called through its SDK's own client.
	twinSuffix = "-sdk-client"
)

// LoadGate reads the plan of a gate: a user's as it is, or the built-in one fitted to the arms.
func LoadGate(protocols arms.Set, source string, overrides Overrides) (*Plan, []string, error) {
	builtIn := source == "" || source == GatePlan
	if builtIn && len(overrides.Arms) == 0 {
		return nil, nil, Invalid(errors.New("a gate needs two arms, the old one first: --arm OLD --arm NEW"))
	}
	if builtIn {
		source = GatePlan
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
	if builtIn {
		p.addClientTwins(protocols)
		if rounds, _ := p.serialDefaults(); rounds == slowSerialRounds && overrides.MaxTime == "" {
			p.MaxTime = slowRuntimeTime
		}
		p.keepSessionOnPipes(protocols)
		warnings = append(warnings, p.dropUnusedPayloads()...)
	}
	return p, warnings, nil
}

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
	if name, is := strings.CutSuffix(arm.Name, twinSuffix); is && arm.Client == SDKClient && p.ArmIndex(name) >= 0 {
		return name
	}
	return ""
}

// LeftOutOfGate names the paths that the built-in plan of a gate lost when it was fitted to its arms.
func (p *Plan) LeftOutOfGate(protocols arms.Set) (paths []string) {
	if !slices.ContainsFunc(p.Conditions, func(c Condition) bool { return c.Payload >= largePayload }) {
		paths = append(paths, "a large payload")
	}
	if !slices.ContainsFunc(p.Conditions, func(c Condition) bool { return c.Traffic.Has(arms.ActionConnect) }) {
		paths = append(paths, "starting and connecting, which bench survey measures on stdio")
	}
	hasSDK := func(arm Arm) bool { return arm.Package() != "" }
	if slices.ContainsFunc(p.Arms, hasSDK) &&
		!slices.ContainsFunc(p.Arms, func(arm Arm) bool { return arm.Client == SDKClient }) {
		paths = append(paths, "the SDK's own client")
	}
	return paths
}

// LengthenRounds makes each condition long enough for some number of results a round, as a high percentile needs.
// The time limit grows in proportion. What a flag has set stays.
func (p *Plan) LengthenRounds(results int, overrides Overrides) {
	if overrides.Duration != "" {
		return
	}
	var before, after time.Duration
	for i := range p.Conditions {
		c := &p.Conditions[i]
		before += c.Duration
		if c.Serial {
			// No call is quicker than this, so the time limit errs on the short side.
			const perTurn = time.Millisecond
			c.Turns, after = results, after+max(time.Duration(results)*(2*(c.Work+c.Poll)+perTurn)-c.Duration, 0)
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

// keepSessionOnPipes leaves the script only its listing if a server is on stdio, where a process has one session.
func (p *Plan) keepSessionOnPipes(protocols arms.Set) {
	onPipes := func(arm Arm) bool { return arm.OnPipes(protocols.Find(arm.Protocol)) }
	for i, c := range p.Conditions {
		if c.Traffic != nil && slices.ContainsFunc(p.Arms, onPipes) {
			p.Conditions[i].Traffic = &Traffic{Script: true, Steps: slices.DeleteFunc(slices.Clone(c.Traffic.Steps),
				func(step Step) bool { return step.Action != arms.ActionList })}
		}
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

package plan

import (
	"cmp"

	"wirecost/arms"
)

const (
	profilePlan = "profile"
	// profiledGateTime replaces the short windows of the gate's loads, which would give a sampler too little.
	profiledGateTime = "2s"
)

// LoadProfile reads the plan of a profile. Scenarios that are asked for by name are those that a gate would run.
func LoadProfile(protocols arms.Set, source string, overrides Overrides) (*Plan, []string, error) {
	if source == "" && len(overrides.Scenarios) > 0 {
		source = GatePlan
	}
	if overrides.gateLoads = source == GatePlan; overrides.gateLoads {
		overrides.Duration = cmp.Or(overrides.Duration, profiledGateTime)
	}
	p, warnings, err := Load(protocols, cmp.Or(source, profilePlan), overrides)
	if err != nil {
		return nil, nil, err
	}
	var loads []Condition
	if mix := p.mixOf(); source == GatePlan {
		loads, p.Conditions = p.Conditions, nil
	} else if mix != nil && len(overrides.Scenarios) > 0 {
		overrides.Duration = cmp.Or(overrides.Duration, profiledGateTime)
		loads, err = p.gateLoads(protocols, mix, overrides)
	}
	p.LeftOut = p.addLoads(protocols, loads)
	return p, warnings, Invalid(cmp.Or(err, p.keepScenarios(overrides.Scenarios)))
}

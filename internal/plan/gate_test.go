package plan

import (
	"slices"
	"testing"

	"wirecost/arms"
	"wirecost/internal/registry"
)

func TestAGatePairsTheSDKsOwnClients(t *testing.T) {
	p, _, err := LoadGate(registry.Protocols(), "", Overrides{Arms: []string{"mcp,name=old", "mcp,name=new"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := armNames(p.Arms); got != "old new old-sdk-client new-sdk-client" || p.Arms[3].Client != SDKClient ||
		!slices.Equal(p.Pairs(), []Pair{{1, 0}, {3, 2}}) {
		t.Errorf("got %s, paired as %v", got, p.Pairs())
	}
}

func TestAGateLeavesOutWhatAServerCannotTake(t *testing.T) {
	const arm = `mcp,command=[./server],transport=stdio,call=search,input={"query": "a"}`
	p, warnings, err := LoadGate(registry.Protocols(), "", Overrides{Arms: []string{arm, arm}})
	if err != nil {
		t.Fatal(err)
	}
	large := slices.ContainsFunc(p.Conditions, func(c Condition) bool { return c.Scenario == "large" })
	if large || len(p.Arms) != 2 || len(warnings) != 1 {
		t.Errorf("got %s, large: %v, %q", armNames(p.Arms), large, warnings)
	}
	session := p.Conditions[len(p.Conditions)-1]
	skip := p.Arms[0].Offer(registry.Protocols(), session).Skip
	if skip != "" || !session.Traffic.Has(arms.ActionList) {
		t.Errorf("the listing is not measured on stdio: %s", skip)
	}
	if paths := p.LeftOutOfGate(registry.Protocols()); len(paths) != 2 {
		t.Errorf("left out: %q", paths)
	}
}

func TestAGatesRoundsGrowForAPercentile(t *testing.T) {
	p, _, err := LoadGate(registry.Protocols(), "", Overrides{Arms: []string{"mcp", "mcp"}})
	if err != nil {
		t.Fatal(err)
	}
	usual := p.MaxTime
	p.LengthenRounds(100, Overrides{Duration: "1s"})
	if p.LengthenRounds(1, Overrides{}); p.MaxTime != usual {
		t.Errorf("the time grew to %v without need", p.MaxTime)
	}
	p.LengthenRounds(100, Overrides{})
	for _, c := range p.Conditions {
		if c.Turns != 100 || p.MaxTime < 3*usual {
			t.Errorf("%s has %d results a round, and the gate %v", c.Scenario, c.Turns, p.MaxTime)
		}
	}
}

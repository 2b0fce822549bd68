package plan

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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

// gateOf returns the gate of an arm against itself, and its conditions by label.
func gateOf(t *testing.T, source, arm string) (*Plan, map[string]Condition) {
	t.Helper()
	p, _, err := LoadGate(registry.Protocols(), source, Overrides{Arms: []string{arm, arm}})
	if err != nil {
		t.Fatal(err)
	}
	loads := map[string]Condition{}
	for i, c := range p.Conditions {
		loads[p.Label(i)] = c
	}
	return p, loads
}

func TestAGateLeavesOutWhatAServerCannotTake(t *testing.T) {
	const own = "mcp,command=[./server],transport=stdio,call=search,input="
	for arm, want := range map[string]string{
		"mcp": "", "a2a": "", "mcp,transport=stdio": "", "mcp,tools=300": "catalog",
		own + `{query: a}`:                          "large poll catalog huge chunks",
		own + `{query: "{{text}}"}`:                 "poll catalog chunks",
		own + `{query: "{{text}}", n: "{{steps}}"}`: "poll catalog",
	} {
		p, loads := gateOf(t, "", arm)
		if got := strings.Join(p.LeftOut, " "); got != want {
			t.Errorf("%s: left out %q, want %q", arm, got, want)
		}
		if burst := loads["burst blocking"]; burst.Burst < 2 || (burst.Work > 0) != p.Arms[0].Server().BuiltIn() {
			t.Errorf("%s: only a server that takes work_ms can have a slow job, and the burst is %+v", arm, burst)
		}
	}
}

func TestAVariantKeepsTheOptionsThatItDoesNotRuleOut(t *testing.T) {
	p, loads := gateOf(t, "", "mcp,setup=tuned,output=structured,session=stateful")
	c, mcp := loads["huge blocking transport=stdio"], registry.Protocols().Find("mcp")
	arm, err := p.Arms[0].In(mcp, c.Variant)
	if err != nil || !arm.OnPipes(mcp) || arm.Options["output"] != "structured" || arm.Options["session"] != "" ||
		arm.Options["version"] != "2025-11-25" || p.Arms[0].OnPipes(mcp) {
		t.Errorf("got %v, %v from %v", arm.Options, err, p.Arms[0].Options)
	}
	if able := p.Able(registry.Protocols(), c); !slices.Equal(able, []int{0, 1}) {
		t.Errorf("the arms %v would get servers for it", able)
	}
}

func TestAMixGetsTheGatesLoads(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plan.yaml")
	err := os.WriteFile(file, []byte(`scenarios:
  - mix: [{call: search, input: {q: "{{text}}"}, weight: 99}, {call: fetch, input: {id: 1}}]`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	p, loads := gateOf(t, file, `mcp,command=[./server,"{{port}}"]`)
	able := func(label string) int { return len(p.Able(registry.Protocols(), loads[label])) }
	if own, added := able("mix blocking"), able("huge blocking"); own != 3 || added != 2 {
		t.Errorf("%d arms have the mix and %d an added load, which is not for the control", own, added)
	}
	for label, want := range map[string]string{
		"mix blocking": "search×99 fetch×1", "burst blocking": "search×1 fetch×1", "huge blocking": "search×1",
		"start blocking": "start×0 connect×0 search×0 fetch×0",
	} {
		var steps []string
		for _, step := range cmp.Or(loads[label].Traffic, &Traffic{}).Steps {
			steps = append(steps, fmt.Sprint(step.Name, "×", step.Weight))
		}
		if got := strings.Join(steps, " "); got != want {
			t.Errorf("%s has %q, want %q", label, got, want)
		}
	}
}

func TestAGateCanBeLimitedToScenarios(t *testing.T) {
	for asked, want := range map[string]string{
		"start": "", "start,catalog": "", "stert": `did you mean "start"`, "catalog": "cannot apply",
	} {
		p, _, err := LoadGate(registry.Protocols(), "",
			Overrides{Arms: []string{"mcp,tools=300", "mcp,tools=300"}, Scenarios: strings.Split(asked, ",")})
		if want == "" && (err != nil || len(p.Conditions) != 1 || len(p.Arms) != 2) ||
			want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", asked, err)
		}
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
		if light := c.Threshold == 0 && !c.aboutServer(); (c.Turns == 100) != light || p.MaxTime < 2*usual {
			t.Errorf("%s has %d results a round, and the gate %v", c.Scenario, c.Turns, p.MaxTime)
		}
	}
}

func TestARateLeavesTheHeavyLoadsSerial(t *testing.T) {
	p, _, err := LoadGate(registry.Protocols(), "", Overrides{Arms: []string{"mcp", "mcp"}, Rate: []string{"100"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range p.Conditions {
		if c.Scenario == "short" && c.Rate != 100 || (c.Huge() || c.OnlyStarts()) && !c.Serial {
			t.Errorf("%s has the rate %s", c.Scenario, c.RateName())
		}
	}
}

func TestAGatesArmsShareOneShortWarmUp(t *testing.T) {
	p, _ := gateOf(t, "", "mcp,runtime=node")
	p.SettleBriefly()
	if all := time.Duration(len(p.Arms)) * p.SettleLimit(p.Conditions[0]); all != 8*time.Second {
		t.Errorf("%d arms are warmed for up to %v a round", len(p.Arms), all)
	}
	if got := p.SettleLimit(Condition{Warmup: time.Minute}); got != time.Minute {
		t.Errorf("a warmup of a minute gets %v", got)
	}
}

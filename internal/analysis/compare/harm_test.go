package compare

import (
	"strings"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func TestProvedHarmFailsByDefault(t *testing.T) {
	memory := func(mebibytes int64) func(*store.Part) {
		return func(p *store.Part) { p.Server.PeakRSS = new(mebibytes << 20) }
	}
	tripledCPU := func(p *store.Part) { p.Server.CPU *= 3 }
	for name, c := range map[string]struct {
		harm      func(*store.Part)
		options   Options
		threshold float64
		want      Verdict
	}{
		"memory":                     {harm: memory(320), want: Worse},
		"CPU time":                   {harm: tripledCPU, want: Worse},
		"less than the least size":   {harm: memory(23), want: Same},
		"the same, if it is named":   {harm: memory(23), options: Options{Gate: Gate{analysis.Memory}}, want: Worse},
		"the metrics of old":         {harm: tripledCPU, options: Options{Gate: DefaultGate}, want: Same},
		"within a scenario's limit":  {harm: tripledCPU, threshold: 2.5, want: Same},
		"a server that is not seen":  {harm: func(p *store.Part) { p.Server = nil }, want: Same},
		"a clock that is too coarse": {harm: func(p *store.Part) { p.Server.CPU = 0 }, want: Same},
		"a metric's own threshold": {harm: tripledCPU, threshold: 2.5, want: Worse,
			options: Options{Thresholds: map[analysis.Metric]Threshold{analysis.CPU: 1}}},
		"memory for twice the calls": {want: Same, harm: func(p *store.Part) {
			p.Samples, p.Counts = append(p.Samples, p.Samples...), p.Counts.Plus(p.Counts)
			p.Server = &measure.Usage{CPU: 2 * p.Server.CPU, PeakRSS: new(int64(40 << 20))}
		}},
	} {
		run := analysistest.Planted{Arms: []analysistest.Arm{{Name: "old"}, {Name: "new"}}}.Make()
		run.Header.Plan.Conditions[0].Threshold = c.threshold
		for _, block := range run.Blocks {
			c.harm(&block.Parts[1])
		}
		side, err := NewSide("run", run)
		if err != nil {
			t.Fatal(err)
		}
		c.options.Threshold = DefaultThreshold
		if result, err := Within(side, c.options); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if result.Verdict != c.want {
			t.Errorf("%s: got %s, want %s", name, result.Verdict, c.want)
		}
	}
}

func TestTheGarbageInNodesHeapIsNoRegression(t *testing.T) {
	for _, c := range []struct {
		runtime   plan.Runtime
		mebibytes int64
		want      Verdict
	}{{"node", 55, Same}, {"node", 70, Worse}, {"python", 55, Worse}} {
		run := analysistest.Planted{Arms: []analysistest.Arm{{Name: "old"}, {Name: "new"}}}.Make()
		run.Header.Plan.Arms[0].Runtime, run.Header.Plan.Arms[1].Runtime = c.runtime, c.runtime
		for _, block := range run.Blocks {
			block.Parts[1].Server.PeakRSS = new(c.mebibytes << 20)
		}
		side, err := NewSide("run", run)
		if err != nil {
			t.Fatal(err)
		}
		if result, err := Within(side, Options{Threshold: DefaultThreshold}); err != nil || result.Verdict != c.want {
			t.Errorf("%+v: got %+v, %v", c, result, err)
		}
	}
}

func TestAGateWarnsOfABriefWarmUpOnlyForAUsersServer(t *testing.T) {
	for want, command := range map[bool][]string{false: nil, true: {"java", "Server"}} {
		run := analysistest.Planted{Arms: []analysistest.Arm{{Name: "old"}, {Name: "new"}}}.Make()
		run.Header.Plan.SettleBriefly()
		run.Header.Plan.Arms[0].Command, run.Header.Plan.Arms[1].Command = command, command
		for _, block := range run.Blocks {
			block.Parts[1].Settling = &measure.Settling{Calls: 800}
		}
		side, err := NewSide("run", run)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(side.RelevantWarnings(), " "); strings.Contains(got, "[not_settled]") != want {
			t.Errorf("with the command %q, the warnings are %q", command, got)
		}
	}
}

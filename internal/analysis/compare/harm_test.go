package compare

import (
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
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

package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// twoRuntimes plants a run in which MCP adds 200 µs in Go and 1,500 µs in Python. Edit may change its arms first.
func twoRuntimes(edit func(arms []analysistest.Arm)) *analysistest.Run {
	planted := []analysistest.Arm{
		{Name: "http", Micros: []float64{200}, Bytes: 300},
		{Name: "control", Micros: []float64{200}, Bytes: 300},
		{Name: "mcp", Protocol: "mcp", Micros: []float64{400}, Bytes: 800, SDK: "v1.9.0", Revision: "new"},
		{Name: "http-python", Micros: []float64{1000}, Bytes: 350},
		{Name: "control-python", Micros: []float64{1000}, Bytes: 350},
		{Name: "mcp-python", Protocol: "mcp", Micros: []float64{2500}, Bytes: 950, SDK: "2.0.0", Revision: "new"},
	}
	if edit != nil {
		edit(planted)
	}
	run := analysistest.Planted{Arms: planted}.Make()
	for i := range planted {
		arm, server := &run.Header.Plan.Arms[i], &run.Header.Servers[i]
		if server.SDK, server.Go = "sdk", "go1.26"; i >= 3 {
			arm.Runtime, arm.Baseline, arm.Control = "python", "http-python", i == 4
			server.Go, server.RuntimeVersion = "", "python 3.11.7"
		}
	}
	for _, block := range run.Blocks {
		for i, part := range block.Parts {
			// The peak holds the jobs that a server kept, and Go's servers are all one program.
			block.Parts[i].FreshRSS, part.Server.PeakRSS = int64(10+i*i)<<20, new(int64(100*i)<<20)
		}
	}
	return run
}

func TestEachRuntimeIsSetAgainstItsOwnBaseline(t *testing.T) {
	wantText(t, renderAs(t, twoRuntimes(nil), "table"), []string{
		"http 200 µs baseline – 300 B 100 µs – mcp 400 µs +200 µs ± 0.0 µs 2.0000× ± 0.0001 800 B 200 µs",
		"http-python 1.00 ms baseline – 350 B 500 µs 19.0 MiB " +
			"mcp-python 2.50 ms +1.50 ms ± 0.0 µs 2.5000× ± 0.0001 950 B 1.25 ms 35.0 MiB",
		"go 1.26: sdk v1.9.0", "python 3.11.7: sdk 2.0.0",
	})
}

func TestTheCheaperProtocolIsNamedForEachRuntime(t *testing.T) {
	in := func(runtime plan.Runtime, protocol string, adds float64) *analysis.Cell {
		return &analysis.Cell{Runtime: &runtime, Protocol: protocol,
			Overhead: &analysis.Overhead{P50: adds, Bounds: analysis.Bounds{Low: new(adds - 10), High: new(adds + 10)}}}
	}
	wantText(t, cheapestByRuntime([][]*analysis.Cell{
		{in("go", "mcp", 100), in("go", "a2a", 200)}, {in("node", "mcp", 300), in("node", "a2a", 200)},
		{in("python", "mcp", 100), in("python", "a2a", 200)}, {in("rust", "mcp", 100), in("rust", "a2a", 110)},
	}, basis{}), []string{"In Go and Python, MCP adds less time. In Node, A2A adds less time. In Rust, noise hides"})
}

func TestFindingsKeepToOneBaseline(t *testing.T) {
	run := twoRuntimes(func(arms []analysistest.Arm) { arms[5].Revision = "old" })
	run.Header.Servers[2].Transport, run.Header.Servers[5].Transport = store.HTTP2, store.HTTP2
	s, err := analysis.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range s.Findings {
		if strings.HasSuffix(f.Code, "_differ") {
			got = append(got, fmt.Sprint(f.Code, " ", f.Level))
		}
	}
	// No overhead rests on two revisions, so that is no warning.
	want := []string{"transports_differ note", "transports_differ note", "revisions_differ note"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStartHasNoOverheadInAProgramThatHoldsEverySDK(t *testing.T) {
	run := twoRuntimes(nil)
	run.Header.Plan.Conditions[0].Traffic = &plan.Traffic{Steps: []plan.Step{{Name: "up", Action: arms.ActionStart}}}
	for _, block := range run.Blocks {
		for _, part := range block.Parts {
			for i := range part.Samples {
				part.Samples[i].Detail = &measure.Detail{Call: "up"}
			}
		}
	}
	s := summaryOf(t, run)
	if inGo, inPython := s.Cell(0, "mcp").Calls[0], s.Cell(0, "mcp-python").Calls[0]; inGo.Overhead != nil ||
		inGo.Latency == nil || inPython.Overhead == nil {
		t.Errorf("a start adds %v in Go, and %v in Python", inGo.Overhead, inPython.Overhead)
	}
}

package report

import (
	"math"
	"strings"
	"testing"

	"wirecost/internal/analysis/releases"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// A gain that is lost again comes to nothing against the first release, and must show as two steps.
func TestEachReleaseIsJudgedAgainstTheOneBefore(t *testing.T) {
	release := func(version, revision string, micros ...float64) arm {
		return arm{Name: version, Protocol: "mcp", SDK: version, Revision: revision, Micros: micros}
	}
	// The machine's speed differs from round to round, and averages out at 1000.
	run := of(release("1.0", "old", 500, 2000), release("1.1", "old", 250, 1000), release("2.0", "new", 500, 2000),
		release("2.1", "new", 495, 2000, 505, 1980, 500, 2020)).Make()
	header := &run.Header
	header.Gate, header.Releases = defaults.Stored(6), []store.Release{{Version: "0.9", Error: "too <old>"}}
	for i, arm := range header.Plan.Arms {
		header.Releases = append(header.Releases, store.Release{Version: arm.Name})
		if header.Servers[i].SDK = "sdk"; i > 0 {
			header.Plan.Arms[i].Baseline = header.Plan.Arms[i-1].Name
		}
	}
	result, err := releases.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	if last := result.Releases[4].Metrics[0]; *last.Verdict != "same" || math.Abs(last.Value-1000) > 1 ||
		*last.Low > 995 ||
		*last.Low < 960 || *last.High < 1005 || *last.High > 1040 {
		t.Errorf("the last release has %v (%v to %v), which is %s", last.Value, *last.Low, *last.High, *last.Verdict)
	}
	for format, wanted := range map[string][]string{
		"table": {"rose in 2.0; some cost fell in 1.1.", "2.0 moves to protocol revision new", "1.1 old ▼ 500 µs",
			"2.0 p50 short ▲ +100%", "0.9: too <old>"},
		"svg": {">-50%<", "100%<", ">protocol new<", ">2.1<", "2026-01-02",
			"usual", "6 rounds", ">0<"},
		page.ChartFormat("short p90"): {">p90: the time within"},
		"json":                        {`"change": null, "verdict": null`, `"error": "too \u003cold\u003e"`},
	} {
		var out strings.Builder
		if err := WriteStored(&out, format, run); err != nil {
			t.Fatal(err)
		}
		wantText(t, out.String(), wanted)
	}
}

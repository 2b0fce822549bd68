package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis/profile"
	"wirecost/internal/report/page"
)

func profiled(revisionAfter string) Profile {
	run := of(arm{Name: "old", Protocol: "mcp", Revision: "2026-07-28"},
		arm{Name: "new", Protocol: "mcp", Revision: revisionAfter}).Make()
	rose := profile.Row{Name: "JSON", Before: 100e3, After: 300e3, Margin: 20e3}
	level := profile.Row{Name: "HTTP", Before: 100e3, After: 107e3, Margin: 20e3}
	decode := rose
	decode.Name = "decode"
	return Profile{Header: &run.Header, Arms: []string{"old", "new"}, Rounds: 6, CPU: profile.Table{
		Total:  profile.Row{Name: "total", Before: 200e3, After: 407e3, Margin: 30e3},
		Layers: []profile.Row{rose, level}, Functions: []profile.Row{decode},
	}}
}

func TestAProfileWarnsOfTwoRevisions(t *testing.T) {
	for _, format := range []string{"table", "markdown", "html", "json"} {
		for revision, want := range map[string]bool{"2026-07-28": false, "2025-11-25": true} {
			var out strings.Builder
			if err := WriteProfile(&out, page.Full(format), profiled(revision)); err != nil {
				t.Fatal(err)
			}
			if strings.Contains(words(out.String()), "different protocol revisions (2026-07-28 → 2025-11-25)") != want {
				t.Errorf("%s against %s: %s", format, revision, &out)
			}
		}
	}
}

func TestAProfilesSizesShareAUnit(t *testing.T) {
	p := profiled("2026-07-28")
	p.Alloc = &profile.Table{Total: profile.Row{Before: 50 << 10, After: 530 << 10, Margin: 6 << 10}}
	if got := p.page().Sections[3].Table.Rows[0].Cells; got[1] != "50 KiB" || got[3] != "+480 KiB ± 6 KiB" {
		t.Errorf("got %q", got)
	}
}

func TestAProfileHasOneValueForEachChange(t *testing.T) {
	p := profiled("2026-07-28").page()
	wantText(t, p.Answer[0], []string{"CPU time rose most in decode."})
	layers := p.Sections[1]
	layers.Charts = p.Lead[0].Charts
	if chart := layers.Charts[0]; !strings.Contains(chart.X.Label, "(µs)") || chart.Intervals[0].High != 220 {
		t.Errorf("on the axis %q, the first mark is %+v", chart.X.Label, chart.Intervals[0])
	}
	for i, want := range []page.Interval{{Text: "+200 µs ± 20 µs", Tone: page.Bad}, {Text: "within noise"}} {
		mark, row := layers.Charts[0].Intervals[i], layers.Table.Rows[i]
		if mark.Text != want.Text || row.Cells[3] != want.Text || mark.Tone != want.Tone || row.Tone != want.Tone {
			t.Errorf("the chart has %+v and the table %+v, want %+v", mark, row, want)
		}
	}
}

func TestAProfileNamesALikelyFunctionThatItsRoundsDisagreeOn(t *testing.T) {
	p := profiled("2026-07-28")
	p.CPU.Functions = []profile.Row{{Name: "new", After: 400e3, AfterSamples: 127, Margin: 600e3, SamplingMargin: 1e5}}
	wantText(t, p.page().Answer[0], []string{"probably rose most in new"})
	p.CPU.Functions[0].SamplingMargin = 500e3
	wantText(t, p.page().Answer[0], []string{"no single function"}, "probably")
	p.CPU.Functions = []profile.Row{{Name: "small", After: 10e3, Margin: 1e3}}
	wantText(t, p.page().Answer[0], []string{"rose most in the layer JSON, and no single function"}, "small")
	p.CPU.Layers = append(p.CPU.Layers, profile.Row{Name: "runtime", After: 300e3, Margin: 400e3})
	wantText(t, p.page().Answer[0], []string{"CPU time rose, and no single function"})
}

func TestAProfileNamesOnlyALeakThatStandsOut(t *testing.T) {
	p := profiled("2026-07-28")
	p.Retained = &profile.Table{Functions: []profile.Row{
		{Name: "comesAndGoes", After: 9000, Margin: 20000}, {Name: "fillsAPool", After: 2, Margin: 1},
	}}
	wantText(t, p.page().Answer[0], []string{"no new leak"})
	p.Retained.Functions[1] = profile.Row{Name: "bytes.Clone", OwnCaller: "main.note", After: 4096, Margin: 100}
	wantText(t, p.page().Answer[0], []string{"allocated in bytes.Clone, mostly under main.note."})
}

func TestAProfilesAnswerNamesWhereMoreIsAllocated(t *testing.T) {
	p := profiled("2026-07-28")
	rose := profile.Row{Name: "readValue", Before: 50 << 10, After: 530 << 10, Margin: 6 << 10}
	p.Alloc = &profile.Table{Total: rose, Functions: []profile.Row{rose}}
	wantText(t, p.page().Answer[0], []string{"allocated memory rose most in readValue"})
	p.Alloc.Functions[0].Before = 1 << 20
	wantText(t, p.page().Answer[0], []string{"allocated memory rose."})
	p.Alloc.Total.Margin = 1 << 20
	wantText(t, p.page().Answer[0], nil, "allocated")
}

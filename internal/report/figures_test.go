package report

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

var quantitySpan = regexp.MustCompile(`<span class="q">([^<]*)</span>`)

func words(text string) string {
	return strings.Join(strings.Fields(quantitySpan.ReplaceAllString(text, "$1")), " ")
}

func wantText(t *testing.T, text string, says []string, never ...string) {
	t.Helper()
	for _, want := range says {
		if !strings.Contains(words(text), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	for _, wrong := range never {
		if strings.Contains(words(text), wrong) {
			t.Errorf("%q in:\n%s", wrong, text)
		}
	}
}

// busy makes a run on a machine that other programs used half of. They slow a seventh of the baseline's calls,
// and all but one in so many of heavy's.
func busy(undisturbedOneIn int) *analysistest.Run {
	return analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
		for i := range b.Parts {
			b.Parts[i].Machine = &measure.MachineLoad{Cores: 2, Span: time.Second, Others: time.Second}
		}
		for i := range b.Parts[3].Samples {
			b.Parts[0].Samples[i].Done += time.Duration(i%7/6) * 3 * time.Millisecond
			b.Parts[3].Samples[i].Done += time.Duration(min(i%undisturbedOneIn, 1)) * 3 * time.Millisecond
		}
	})
}

func TestOnANoisyMachineTheFloorLeads(t *testing.T) {
	wantText(t, renderAs(t, busy(3), "table"), []string{"arm floor adds", "times are floors", " +6"}, "+3.", "×")
	wantText(t, render(t, busy(3), "svg"), []string{"overhead at p10"})
	wantText(t, renderAs(t, busy(25), "table"), []string{"too noisy", "there is no floor left"}, "+3.")
	quiet := analysistest.Make(analysistest.Header(analysistest.Short), nil)
	wantText(t, render(t, quiet, "table"), []string{"p50 overhead floor", "arm median adds"}, "times are floors")
	wantText(t, render(t, quiet, "svg"), []string{"overhead at p50"})
}

func TestThreeSamplesShowNoTail(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	header.Plan.Rounds, header.Plan.Conditions[0].Rate = 1, 2
	run := analysistest.Make(header, func(b *store.Block) {
		for i := range b.Parts[3].Samples {
			b.Parts[3].Samples[i].Done = b.Parts[3].Samples[i].Sent + time.Duration(i+1)*time.Second
		}
	})
	for _, format := range []string{"table", "markdown", "html"} {
		wantText(t, render(t, run, format), []string{"2.0 s"}, "2.98 s")
	}
	wantText(t, render(t, run, "table"), []string{"heavy 3 – 2.0 s – –"})
	wantText(t, render(t, run, "benchstat"), nil, "p99")
	wantText(t, render(t, run, "csv"), []string{",base,go,3,p90 p99,,,"})
}

func skippingWork() *analysistest.Run {
	return analysistest.Make(analysistest.Header(analysistest.Long), func(b *store.Block) {
		for i := range b.Parts[3].Samples {
			b.Parts[3].Samples[i].Done = b.Parts[3].Samples[i].FirstEvent
		}
	})
}

func TestAServerThatSkipsTheWorkSavesNothing(t *testing.T) {
	wantText(t, render(t, skippingWork(), "table"), []string{"skipped the work", "[work_skipped]"}, "saves", "-400 ms")
	result := within(t, skippingWork(), compare.DefaultGate...)
	wantText(t, text(t, result, "table"), []string{"heavy (long, streamed) cannot be compared"}, "-99.")
}

func within(t *testing.T, run analysis.Source, gate ...analysis.Metric) *compare.Comparison {
	t.Helper()
	side, err := compare.NewSide("run", run)
	if err != nil {
		t.Fatal(err)
	}
	result, err := compare.Within(side, compare.Options{Threshold: 100, Gate: gate})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestCompareSaysWhereATailLacksItsSamples(t *testing.T) {
	some := within(t, analysistest.Make(analysistest.Header(analysistest.Short, analysistest.Long), nil), analysis.P99)
	wantText(t, text(t, some, "table"), []string{"No regression", "p99 was not judged in 2 of 4 cells"})
	none := within(t, analysistest.Make(analysistest.Header(analysistest.Long), nil), analysis.P50, analysis.P99)
	if none.Verdict != compare.Undecided {
		t.Errorf("a gate that no cell has the samples for gives %s", none.Verdict)
	}
}

func TestCapacityShowsNoTailWithoutItsSamples(t *testing.T) {
	var out strings.Builder
	cells := []analysis.CapacityCell{
		{Arm: "few", Rate: 5, P99: new(111.0), Samples: 5}, {Arm: "many", Rate: 500, P99: new(222.0), Samples: 500},
	}
	result := &analysis.Capacity{Cells: cells, Header: new(analysistest.Header())}
	if err := WriteCapacity(&out, page.Full("table"), result); err != nil {
		t.Fatal(err)
	}
	wantText(t, out.String(), []string{"as few as 5 results", "222 µs"}, "111 µs")
}

func TestCapacityLeadsWithItsRatesAndSaysWhatToDistrust(t *testing.T) {
	p := capacityPage(&analysis.Capacity{Header: new(analysistest.Header()), Cells: []analysis.CapacityCell{
		{Arm: "open", Rate: 400, Limit: analysis.MaxRateLimit}, {Arm: "busy", Rate: 196, NoisyMachine: "others ran"},
	}})
	wantText(t, strings.Join(p.Sections[0].Items, " "), []string{"busy in 1 of 2 cases", "For busy, others ran."})
	if rates := p.Lead[0]; rates.Table.Rows[0].Cells[1] != "at least 400" ||
		rates.Charts[0].Intervals[0].Text != "at least 400" {
		t.Errorf("got %+v", rates)
	}
}

func TestAWideRatioHasBothEnds(t *testing.T) {
	for want, high := range map[string]float64{"5.00× ± 0.50": 5.5, "5.00× (4.60–25.00)": 25} {
		ratio := analysis.Ratio{P50: 5, Bounds: analysis.Bounds{Low: new(4.6), High: &high}}
		if got := proportion(ratio); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARunThatChoseWhenToStopHasWiderIntervalsEverywhere(t *testing.T) {
	widths := func(precision plan.Precision) map[string]float64 {
		header := analysistest.Header(analysistest.Short)
		header.Plan.Rounds, header.Plan.Ladder, header.Plan.Precision = 12, true, precision
		run := analysistest.Make(header, nil)
		s, err := analysis.Of(run)
		if err != nil {
			t.Fatal(err)
		}
		width := func(b analysis.Bounds) float64 { return *b.High - *b.Low }
		heavy, change := s.Cell(0, "heavy"), within(t, run, analysis.P50).Cells[2].Changes[0]
		return map[string]float64{
			"overhead": width(heavy.Overhead.Bounds), "floor": width(heavy.Floor.Bounds),
			"ratio": width(heavy.Ratio.Bounds), "step": width(s.Ladders[0].Steps[1].Overhead.Bounds),
			"compare": *change.AtMost - *change.AtLeast,
		}
	}
	fixed := widths(plan.Precision{})
	for name, width := range widths(plan.Precision{Share: 0.5}) {
		if width < 1.2*fixed[name] {
			t.Errorf("%s: %v wide, and %v with fixed rounds", name, width, fixed[name])
		}
	}
}

func TestCompareSaysWhatTheMediansLeaveOut(t *testing.T) {
	wantText(t, text(t, within(t, busy(3), analysis.P50), "table"),
		[]string{"busy with other work during the run", "The medians of the run leave something out"})
	wantText(t, text(t, within(t, busy(3), analysis.Bytes), "table"), nil, "during run", "leave something out")
}

func TestCapacityNamesTheBestArmOnlyIfNoOtherCouldBe(t *testing.T) {
	for want, other := range map[string][]analysis.CapacityCell{
		"best": {{Rate: 400, High: 450}},
		"":     {{Rate: 400, High: 460}, {Rate: 400, High: 400, Limit: analysis.DriverLimit}},
	} {
		for _, rival := range other {
			if got := holdsMost([][]analysis.CapacityCell{{rival, {Arm: "best", Rate: 500, Low: 460}}}); got != want {
				t.Errorf("beside %+v: %q", rival, got)
			}
		}
	}
}

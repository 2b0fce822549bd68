package report

import (
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

func TestTheAnswerNamesOptionsThatAnArmsNameHides(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	header.UnusualOptions = map[string][]string{"light": {"store=lean"}}
	wantText(t, render(t, analysistest.Make(header, nil), "table"),
		[]string{"In place of the defaults, light has store=lean."})
}

func TestACalibrationOwnsUpToAReadingThatIsOff(t *testing.T) {
	reading := func(planted, low, high float64) analysis.Reading {
		bounds := analysis.Bounds{Low: &low, High: &high}
		return analysis.Reading{Planted: planted, Overhead: &analysis.Overhead{P50: (low + high) / 2, Bounds: bounds}}
	}
	result := &analysis.Calibration{Readings: []analysis.Reading{reading(20, 12, 22), reading(100, 108, 112)}}
	wantText(t, misreadings(result), []string{"But a true 100 µs was read as +110 µs, which"}, "20 µs")
}

func TestAClusterRunSaysWhereItsServersWere(t *testing.T) {
	for want, nodes := range map[string]map[string][]string{
		"; no server shared":    {"a": {"two"}, "b": {"two", "three"}},
		"; every server shared": {"a": {"one"}, "b": {"one"}},
		"; some servers shared": {"a": {"one", "two"}},
	} {
		header := analysistest.Header(analysistest.Short)
		header.Cluster = &store.Cluster{DriverNodes: []string{"one"}, ServerNodes: nodes}
		wantText(t, placeFacts(&header)[0].Value, []string{want})
	}
}

func TestARunOfTheDefaultPlanFitsOnAScreen(t *testing.T) {
	run := analysistest.Make(allModes(), nil)
	for _, format := range []string{"table", "markdown"} {
		first, all := renderAs(t, run, format), render(t, run, format)
		if lines := strings.Count(first, "\n"); lines > 35 || strings.Count(all, "\n") < 3*lines {
			t.Errorf("%s has %d lines:\n%s", format, lines, first)
		}
		wantText(t, first, []string{"light adds the least time to the baseline, base.", "2 cores of some CPU"},
			"by percentile")
		wantText(t, all, []string{"light adds the least time to the baseline, base.", "by percentile"})
	}
}

func TestTheLightestModeIsNamedOnlyIfEveryArmAgrees(t *testing.T) {
	answer := func(edit func(*store.Block)) string {
		return strings.Join(pageOf(t, analysistest.Make(allModes(), edit)).Answer, " ")
	}
	lighten := func(arms ...int) func(*store.Block) {
		return func(b *store.Block) {
			for _, arm := range arms {
				if counts := &b.Parts[arm].Counts; b.Condition == 5 {
					counts.SentBytes, counts.ReceivedBytes = 100, 100
				}
			}
		}
	}
	wantText(t, answer(lighten(0, 2, 3)), []string{"push takes fewer bytes than polling or streaming."})
	wantText(t, answer(lighten(3)), nil, "fewer bytes")
}

func TestTheFirstScreenQuotesNoLagThatThePlanItselfSets(t *testing.T) {
	polled := func(jitter time.Duration) string {
		header := allModes()
		header.Plan.Conditions[3].Jitter = jitter
		return pageOf(t, analysistest.Make(header, nil)).Lead[1].Table.Rows[0].Cells[2]
	}
	if inStep, varied := polled(0), polled(50*time.Millisecond); !strings.HasPrefix(inStep, "–") ||
		strings.HasPrefix(varied, "–") {
		t.Errorf("in step %q, and with jitter %q", inStep, varied)
	}
}

func TestTheAnswerTellsOfAnOddRound(t *testing.T) {
	usual, odd := []float64{600, 610, 590}, []float64{600, 610, 590, 20_600, 605, 595}
	for _, oddArm := range []string{"", "base", plan.ControlName, "mine"} {
		var run analysistest.Planted
		for _, name := range []string{"base", plan.ControlName, "mine"} {
			arm := analysistest.Arm{Name: name, Micros: usual}
			if name == oddArm {
				arm.Micros = odd
			}
			run.Arms = append(run.Arms, arm)
		}
		text := strings.Join(pageOf(t, run.Make()).Answer, " ")
		if named := strings.Contains(text, oddArm+" had a median latency of 20.6 ms in round 4."); named != (oddArm != "") {
			t.Errorf("with an odd round of %q: %s", oddArm, text)
		}
	}
}

func TestManyArmsAreRanked(t *testing.T) {
	run := of(taking("base", 200), taking("c", 900), taking("a", 300), taking("d", 1200), taking("b", 600)).Make()
	p, order := pageOf(t, run), ""
	for _, row := range p.Lead[0].Table.Rows {
		order += row.Cells[0] + " "
	}
	if order != "base a b c d " || p.Answer[0] != "a adds the least time to the baseline, base." {
		t.Errorf("%s: %q", order, p.Answer)
	}
}

func TestALadderAddsUpOnABusyMachine(t *testing.T) {
	run := busy(3)
	run.Header.Plan.Ladder = true
	p := pageOf(t, run)
	bars, rows := p.Lead[0].Charts[0].Bars, p.Lead[0].Table.Rows
	last := bars[len(bars)-1]
	if sum := units.SignedMicros(last.Start + last.Values[0]); len(p.Lead) != 1 ||
		!strings.HasPrefix(rows[len(rows)-1].Cells[1], sum) {
		t.Errorf("the steps add up to %s in %+v", sum, p.Lead)
	}
	wantText(t, p.Answer[0], []string{"The largest step measured is from light to heavy."})
}

func TestTheStudysPlanShowsItsFindingsBesideOurs(t *testing.T) {
	run := of(arm{Name: "http", Protocol: "http", Micros: []float64{200}},
		arm{Name: "mcp", Protocol: "mcp", Micros: []float64{400}},
		arm{Name: "a2a", Protocol: "a2a", Revision: "1.0", Micros: []float64{700}}).Make()
	wantText(t, renderAs(t, run, "table"), nil, "the study")
	run.Header.Plan.Name = "study"
	wantText(t, renderAs(t, run, "table"), []string{"more time here", "1.0 to 1.5× 2.5 to 2.5×",
		"an A2A 1.0 response 550 B"}, "A2A 0.3")
}

func TestAFewSamplesGiveTwoDigits(t *testing.T) {
	for us, want := range map[float64]string{4.26: "4.3 µs", 317: "320 µs", 1442: "1.4 ms", 24_600: "25 ms", 996: "1.0 ms",
		217_000: "220 ms"} {
		if few, many := timeOf(us, 6), timeOf(us, 600); few != want || many != units.Micros(us) {
			t.Errorf("%v µs is %s from few samples, and %s from many", us, few, many)
		}
	}
}

func TestTheFirstChartIsOfTheLoadInTheFirstTable(t *testing.T) {
	blocking := analysistest.Long
	blocking.Mode = arms.Blocking
	lead := pageOf(t, analysistest.Make(analysistest.Header(blocking, analysistest.Long, analysistest.Short), nil)).Lead[0]
	wantText(t, lead.Title+"; "+lead.Charts[0].Title, []string{"Load: short", "median: short"})
}

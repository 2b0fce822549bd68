package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// twoFamilies has two baselines, as a run in two runtimes does, each with one arm.
func twoFamilies(t *testing.T, dir, secondBaselineSDK string, firstArm float64) *compare.Side {
	t.Helper()
	run := of(taking("base", 600), taking("first", firstArm), mcp("other", secondBaselineSDK, 2000),
		taking("second", 3000)).Make()
	arms := run.Header.Plan.Arms
	arms[2].Baseline, arms[3].Baseline = "other", "other"
	side, err := compare.NewSide(dir, run)
	if err != nil {
		t.Fatal(err)
	}
	return side
}

func TestAChangedBaselineCostsOnlyItsOwnArmsTheirTimes(t *testing.T) {
	const lost = "The times of other and second cannot be compared, since the baseline itself has changed (other)."
	for _, c := range []struct {
		gate     compare.Gate
		firstArm float64
		want     compare.Verdict
	}{
		{compare.DefaultGate, 900, compare.Undecided},
		{compare.DefaultGate, 1800, compare.Worse},
		{compare.Gate{analysis.Bytes}, 900, compare.Same},
	} {
		result, err := compare.Between(twoFamilies(t, "older", "v1", 900), twoFamilies(t, "newer", "v2", c.firstArm),
			compare.Options{Threshold: compare.DefaultThreshold, Gate: c.gate})
		if err != nil || result.Verdict != c.want {
			t.Fatalf("%+v: got %+v, %v", c, result, err)
		}
		wantText(t, text(t, result, "table"), []string{lost})
	}
}

func TestAGateNamesWhatItDidNotCover(t *testing.T) {
	const lacks = "it makes only one kind of call; leave out client"
	run := of(taking("old", 600), taking("new", 600), arm{Name: "old-sdk-client", Skip: lacks},
		arm{Name: "new-sdk-client", Skip: lacks}).Make()
	run.Header.Gate = &store.Gate{FirstLook: 6, LeftOut: []string{"large", "huge"}}
	for i := 2; i < 4; i++ {
		twin := &run.Header.Plan.Arms[i]
		twin.Client, twin.Baseline = plan.SDKClient, "old-sdk-client"
	}
	result, _ := changeIn(t, run, analysis.P50)
	for _, format := range []string{"table", "markdown", "junit"} {
		wantText(t, strings.ReplaceAll(text(t, result, format), "&#39;", "'"),
			[]string{"Not covered by this verdict: “short” through the SDK's own client; large and huge, which cannot"},
			"leave out client")
	}
}

func TestColoursFollowVerdicts(t *testing.T) {
	result, err := judge(t, nil, of(taking("base", 600), taking("control", 900), taking("slower", 900),
		taking("faster", 300), taking("level", 600), taking("noisy", 540, 660), arm{Name: "failing", Failed: 3},
		arm{Name: "mixed", Micros: []float64{300}, Bytes: 900}))
	if err != nil {
		t.Fatal(err)
	}
	view := newComparisonView(result)
	overview := view.overview()
	rows, marks := map[string]page.Tone{}, map[string]page.Tone{}
	for i, row := range overview.Table.Rows {
		mark := overview.Charts[0].Intervals[i]
		rows[row.Cells[1]], marks[row.Cells[1]] = row.Tone, mark.Tone
		if mark.Series != "" || mark.Text != row.Cells[3] {
			t.Errorf("the chart has %+v where the table has %q", mark, row.Cells)
		}
	}
	for name, want := range map[string][2]page.Tone{
		"control": {}, "level": {}, "slower": {page.Bad, page.Bad}, "faster": {page.Good, page.Good},
		"noisy": {page.Doubtful, page.Doubtful}, "failing": {page.Bad, page.Plain}, "mixed": {page.Bad, page.Good},
	} {
		if got := [2]page.Tone{rows[name], marks[name]}; got != want {
			t.Errorf("%s has the tones %v in its row and in the chart of p50, want %v", name, got, want)
		}
	}
	if view.page().Tone != page.Bad {
		t.Error("the answer of a regression is not marked as bad")
	}
}

func TestTheFirstScreenGivesAChangeOneSize(t *testing.T) {
	for want, run := range map[bool]planted{
		false: of(taking("base", 600), taking("b", 900)),
		true:  of(taking("base", 400, 600, 800), taking("b", 1000, 1400, 2000)),
	} {
		result, _ := judge(t, nil, run)
		said := text(t, result, "table")
		first, _, _ := strings.Cut(said, "What was measured")
		if strings.Contains(first, "before after change") == want || strings.Contains(said, "may differ from it") != want {
			t.Errorf("want a reason: %v, in %s", want, said)
		}
	}
}

func TestARowWhoseTimeWasNotJudgedIsNotCalledNoWorse(t *testing.T) {
	older := of(taking("base", 600), taking("b", 900))
	result, _ := judge(t, nil, older, planted{Day: 1, Arms: []arm{taking("base", 940), taking("b", 1410)}})
	wantText(t, text(t, result, "table"), []string{"short base time not judged"}, "short base no worse")
}

func TestAComparisonQuotesTheReportsOwnFigures(t *testing.T) {
	run := twins(analysistest.Short, func(int, int) time.Duration { return 0 })
	first := run.Blocks[run.Keys[0]].Parts[1]
	first.Server.CPU *= 7
	summary, _ := analysis.Of(run)
	if _, change := changeIn(t, run, analysis.CPU); *change.After != summary.Cells[1].Server.CPUPerOp {
		t.Errorf("compare has %v, and the report %v", *change.After, summary.Cells[1].Server.CPUPerOp)
	}
}

func TestAComparisonNamesItsMachineAndBench(t *testing.T) {
	older, newer := of(taking("base", 600), taking("b", 600)), of(taking("base", 600), taking("b", 600))
	newer.CPU = "another"
	for _, runs := range [][]planted{{older}, {older, newer}} {
		result, _ := judge(t, nil, runs...)
		facts := factLines(newComparisonView(result).facts())
		wantText(t, strings.Join(facts, "\n"), []string{"usual, 2 cores", "bench: v1"})
		if slices.ContainsFunc(facts, func(f string) bool { return strings.HasPrefix(f, "Machine after: another") }) !=
			(len(runs) == 2) {
			t.Errorf("%d runs have the facts %q", len(runs), facts)
		}
	}
}

func TestHarmFailsInEveryFormatAndIsNamed(t *testing.T) {
	run := of(taking("old", 600), taking("new", 540, 660)).Make()
	for _, block := range run.Blocks {
		block.Parts[1].Server.PeakRSS = new(int64(320 << 20))
	}
	side, err := compare.NewSide("run", run)
	if err != nil {
		t.Fatal(err)
	}
	result, err := compare.Within(side, compare.Options{Threshold: compare.DefaultThreshold})
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"table", "markdown", "junit"} {
		wantText(t, text(t, result, format), []string{"Regression", "20.0 MiB", "320 MiB"})
	}
	// The median is undecided, and must not stand beside the cause as a second failure.
	if junit := text(t, result, "junit"); strings.Count(junit, "<failure") != 1 {
		t.Errorf("got %s", junit)
	}
}

func TestAPassListsFirstTheCostThatCameNearest(t *testing.T) {
	result, err := judge(t, nil, of(taking("old", 600), arm{Name: "new", Bytes: 520}))
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, text(t, result, "table"), []string{"─ short bytes 500 B 520 B +4.0%"})
}

func TestAGateWithManyCausesAndWarningsFitsOnAScreen(t *testing.T) {
	var loads []plan.Condition
	for i := range 12 {
		loads = append(loads, analysistest.Short)
		loads[i].Scenario = fmt.Sprint("a load whose name takes some room, number ", i)
	}
	header := analysistest.Header(loads...)
	header.Gate = &store.Gate{FirstLook: 6}
	header.Plan.Arms[1].Name, header.Plan.Arms[1].Control = "new", false
	for i, name := range []string{"base-sdk-client", "new-sdk-client"} {
		twin := &header.Plan.Arms[2+i]
		twin.Name, twin.Client, twin.Baseline = name, plan.SDKClient, "base-sdk-client"
	}
	result, _ := changeIn(t, analysistest.Make(header, nil), analysis.P50)
	result.Warnings = slices.Repeat([]string{strings.Repeat("A warning about one cell. ", 8)}, 9)
	var out strings.Builder
	if err := WriteComparison(&out, "table", result); err != nil {
		t.Fatal(err)
	}
	wantText(t, out.String(), []string{"Regression", "(SDK's client)", "Warnings (2 of 9 shown)"})
	if lines := strings.Count(out.String(), "\n"); lines > 35 {
		t.Errorf("a gate prints %d lines:\n%s", lines, &out)
	}
}

package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/history"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

var defaults = compare.Options{Threshold: compare.DefaultThreshold, Gate: compare.DefaultGate}

func day(n int, sdk string, baseline, mcp float64) planted {
	return planted{Day: n, Arms: []arm{
		{Name: "http", Micros: []float64{baseline}},
		{Name: "control", Micros: []float64{baseline}},
		{Name: "mcp-" + sdk, Protocol: "mcp", SDK: sdk, Micros: []float64{mcp}},
	}}
}

func firstScreen(t *testing.T, h *history.History) string {
	var out strings.Builder
	if err := WriteHistory(&out, "markdown", h); err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer("|", "", `\`, "", "**", "").Replace(out.String())
}

func TestStepsAreMarkedAndDriftIsNot(t *testing.T) {
	other := day(2, "v1", 300, 3000)
	other.Scenario = "other"
	// The names sort against the dates, and another plan's run comes between two of these.
	var runs []*compare.Side
	for name, run := range map[string]planted{
		"z": day(0, "v1", 300, 600), "y": day(1, "v1", 345, 690), "x": other,
		"deep/er": day(3, "v2", 300, 750), "a": day(4, "v3", 300, 600),
	} {
		runs = append(runs, sideOf(t, name, run))
	}
	h, err := history.Of(t.Context(), "results", runs, []error{errors.New("broken")}, defaults)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string][]string{}
	for _, track := range h.Cells {
		for _, point := range track.Points {
			name := track.Arm + " in " + track.Condition
			got[name] = append(got[name],
				strings.TrimSpace(fmt.Sprintf("%d %.1f %s", point.Run, *point.P50Ratio, stepsOf(point))))
		}
	}
	if diff := cmp.Diff(map[string][]string{
		"http in short blocking":   {"0 1.0", "1 1.0", "3 1.0", "4 1.0"},
		"mcp in short blocking":    {"0 2.0", "1 2.0", "3 2.5 p50 +25.0% (worse)", "4 2.0 p50 -20.0% (better)"},
		"http in other blocking":   {"2 1.0"},
		"mcp-v1 in other blocking": {"2 10.0"},
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	for format, wanted := range map[string][]string{
		"table": {"SDK v1 → v2", "broken", "▲ 2.50×", "▼ 2.00×", timeNotJudged},
		"html":  {`<circle r="9"`, ">2026-01-05</text>", "25%</text>", ">SDK v2</text>"},
		"json":  {`"verdict": "worse"`},
		"junit": {`tests="4" failures="0" errors="0" skipped="2"`},
	} {
		var out strings.Builder
		if err := WriteHistory(&out, page.Full(format), h); err != nil {
			t.Fatal(err)
		}
		for _, want := range wanted {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s lacks %q:\n%s", format, want, &out)
			}
		}
	}
}

func TestARunIsNamedByItsVersionOrElseItsDate(t *testing.T) {
	for want, runs := range map[string][]planted{
		"v1,v2":                               {day(0, "v1", 300, 600), day(0, "v2", 300, 600)},
		"2026-01-02,2026-01-03":               {day(0, "v1", 300, 600), day(1, "v1", 300, 600)},
		"Jan 2 03:04:05 #1,Jan 2 03:04:05 #2": {day(0, "v1", 300, 600), day(0, "v1", 300, 600)},
	} {
		sides := []*compare.Side{sideOf(t, "a", runs[0]), sideOf(t, "b", runs[1])}
		h, err := history.Of(t.Context(), "results", sides, nil, defaults)
		if got := strings.Join(runLabels(h), ","); err != nil || got != want {
			t.Errorf("got %s, want %s: %v", got, want, err)
		}
	}
}

func TestAFolderWithoutRunsIsRefused(t *testing.T) {
	if _, err := history.Of(t.Context(), "results", nil, nil, defaults); !plan.IsInvalid(err) {
		t.Error(err)
	}
}

func TestAShortRunDoesNotHideAStep(t *testing.T) {
	for _, between := range []float64{600, 4200} {
		short := day(1, "v1", 300, between)
		short.LostRounds = 5
		h, err := history.Of(t.Context(), "results", []*compare.Side{
			sideOf(t, "a", day(0, "v1", 300, 600)), sideOf(t, "b", short), sideOf(t, "c", day(2, "v1", 300, 4200)),
			sideOf(t, "d", day(3, "v1", 300, 4200)),
		}, nil, defaults)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, firstScreen(t, h), []string{"The latest step is in the run of 2026-01-04", "2026-01-02 → 2026-01-04",
			"2.00× 14.00× +600.0%"}, "2026-01-03 →", "2026-01-04 →")
	}
}

func TestEachStepIsFoundOnceBesideARunThatDecidesSomeMetrics(t *testing.T) {
	short := day(1, "v1", 300, 600)
	short.LostRounds, short.Arms[2].Failed = 5, 1
	h, err := history.Of(t.Context(), "results", []*compare.Side{
		sideOf(t, "a", day(0, "v1", 300, 600)), sideOf(t, "b", short), sideOf(t, "c", day(2, "v1", 300, 4200)),
		sideOf(t, "d", day(3, "v1", 300, 4200)),
	}, nil, defaults)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, point := range h.Cells[1].Points {
		for _, step := range point.Steps {
			got = append(got, fmt.Sprint(step.Metric, " ", step.Verdict, " ", step.Against, point.Run))
		}
	}
	if diff := cmp.Diff([]string{"failures worse 0 1", "p50 worse 0 2", "failures better 1 2"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAHistorySaysWhyItCannotDecide(t *testing.T) {
	alone := func(n int, sdk string) *compare.Side {
		return sideOf(t, sdk, planted{Day: n, Arms: []arm{mcp("mcp", sdk, 600), taking("b", 900)}})
	}
	h, err := history.Of(t.Context(), "results", []*compare.Side{alone(0, "v1"), alone(1, "v2")}, nil, defaults)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, firstScreen(t, h),
		[]string{"2 of 2 changes", "the baseline itself has changed (mcp)"}, "more rounds")
}

func TestAHistoryCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	runs := []*compare.Side{sideOf(t, "a", day(0, "v1", 300, 600))}
	if _, err := history.Of(ctx, "results", runs, nil, defaults); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// hardRuns each have an arm that no other has, which is the worst case: its track is looked for, and never found.
func hardRuns(t testing.TB, count int) (runs []*compare.Side) {
	for n := range count {
		run := day(n, "v1", 300, 600)
		run.Arms = append(run.Arms, arm{Name: fmt.Sprint("only-", n), Protocol: fmt.Sprint("p", n)})
		side, err := compare.NewSide(fmt.Sprint(n), run.Make())
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, side)
	}
	return runs
}

// Allocations stand for the work, since they do not depend on the machine's speed.
func TestAHistorysWorkGrowsInStepWithItsRuns(t *testing.T) {
	runs := hardRuns(t, 96)
	work := func(count int) float64 {
		return testing.AllocsPerRun(1, func() {
			_, _ = history.Of(t.Context(), "results", runs[:count], nil, defaults)
		})
	}
	if ratio := work(96) / work(32); ratio > 5 {
		t.Errorf("three times the runs took %.1f times the work", ratio)
	}
}

func BenchmarkHistory(b *testing.B) {
	for _, count := range []int{30, 300} {
		runs := hardRuns(b, count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				h, err := history.Of(b.Context(), "results", runs, nil, defaults)
				if err != nil || WriteHistory(io.Discard, "table", h) != nil {
					b.Fatal("no history", err)
				}
			}
		})
	}
}

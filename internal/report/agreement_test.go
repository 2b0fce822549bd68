package report

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/history"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// These tests hold tables, charts, budgets and verdicts to one value, and to what was really measured.

func summaryOf(t *testing.T, run *analysistest.Run, budgets ...string) *analysis.Summary {
	t.Helper()
	run.Header.Budgets = budgets
	s, err := analysis.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// edit changes each part of an arm.
func edit(run *analysistest.Run, arm string, change func(part *store.Part, round int)) *analysistest.Run {
	for _, key := range run.Keys {
		for i, part := range run.Blocks[key].Parts {
			if part.Arm == arm {
				change(&run.Blocks[key].Parts[i], key.Round)
			}
		}
	}
	return run
}

func judgeRuns(t *testing.T, gate compare.Gate, runs ...*analysistest.Run) *compare.Comparison {
	t.Helper()
	options := compare.Options{Threshold: compare.DefaultThreshold, Gate: gate}
	var result *compare.Comparison
	var err error
	if sides := sidesOf(t, runs); len(sides) == 1 {
		result, err = compare.Within(sides[0], options)
	} else {
		result, err = compare.Between(sides[0], sides[1], options)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func sidesOf(t *testing.T, runs []*analysistest.Run) (sides []*compare.Side) {
	t.Helper()
	for _, run := range runs {
		side, err := compare.NewSide("run", run)
		if err != nil {
			t.Fatal(err)
		}
		sides = append(sides, side)
	}
	return sides
}

func TestACellWithTwoSpeedsHasOneMedianAndOnePeak(t *testing.T) {
	for name, slow := range map[string]func(round, seq int) bool{
		"half of each round":  func(_, seq int) bool { return seq%2 == 0 },
		"most of some rounds": func(round, seq int) bool { return round > 2 && seq%5 < 3 },
	} {
		run := edit(of(taking("base", 600), taking("b", 600)).Make(), "b", func(p *store.Part, round int) {
			p.Server.PeakRSS = new(int64(round) << 20)
			for i := range p.Samples {
				if p.Samples[i].Done += time.Duration(i) * time.Microsecond; slow(round, i) {
					p.Samples[i].Done += 400 * time.Millisecond
				}
			}
		})
		s := summaryOf(t, run, "p50=1us", "memory=1")
		cell := s.Cell(0, "b")
		_, median := changeIn(t, run, analysis.P50)
		_, memory := changeIn(t, run, analysis.Memory)
		drawn := newView(s).percentileCharts().Charts[0].Lines[1].Points
		for place, got := range map[string]float64{
			"the budget": *s.Budgets[0].Cells[1].Value, "the verdict": *median.After,
			"the chart": drawn[3].Y, "the JSON curve": cell.Curve[3].Latency,
		} {
			if got != cell.Latency.P50 {
				t.Errorf("%s: the table's median is %v, and that of %s %v", name, cell.Latency.P50, place, got)
			}
		}
		if peak := float64(*cell.Server.PeakRSS); peak != 6<<20 || *s.Budgets[1].Cells[1].Value != peak ||
			*memory.After != peak {
			t.Errorf("%s: the table's peak is %v, and the verdict's %v", name, peak, *memory.After)
		}
	}
}

func TestABudgetIsMetOnlyWhereEveryCellWasChecked(t *testing.T) {
	unseen := func(p *store.Part, _ int) { p.Server = nil }
	modes := analysistest.Make(analysistest.Header(analysistest.Short, analysistest.Long), nil)
	for says, c := range map[string]struct {
		run    *analysistest.Run
		budget string
	}{
		"not checked for b (short): too old": {of(taking("a", 600), arm{Name: "b", Skip: "too old"}).Make(), "p50=1s"},
		"not checked for b (short): bench cannot see the server's processes": {
			edit(of(taking("a", 600), taking("b", 600)).Make(), "b", unseen), "memory=1GiB"},
		"it has under 100 results": {modes, "p99=1s"},
		// A blocking call has no first event, so it lacks none.
		"first event budget of 1.00 s is met": {modes, "first_event=1s"},
	} {
		exceeded, unchecked := summaryOf(t, c.run, c.budget).BudgetErrors()
		if exceeded != nil || (unchecked == nil) != strings.HasSuffix(says, "is met") {
			t.Errorf("%s: %v, %v", c.budget, exceeded, unchecked)
		}
		wantText(t, render(t, c.run, "table"), []string{says})
	}
}

func TestAComparisonDoesNotPassWithoutWhatWasPlanned(t *testing.T) {
	three := func() *analysistest.Run { return of(taking("a", 600), taking("b", 600), taking("c", 600)).Make() }
	shed := func(every int) func(*store.Part, int) {
		return func(p *store.Part, _ int) {
			for i := 0; i < len(p.Samples); i += every {
				p.Samples[i].Outcome = measure.Shed
			}
		}
	}
	oneMode := analysistest.Make(analysistest.Header(analysistest.Short, analysistest.Long), func(b *store.Block) {
		if b.Condition == 1 {
			b.Parts = b.Parts[:3]
		}
	})
	oneMode.Header.Cells[7].Skip = "it cannot stream"
	for says, run := range map[string]*analysistest.Run{
		"it cannot stream": oneMode,
		"0% → 25.3%":       edit(three(), "c", shed(4)),
		"25.3% → 0%":       edit(three(), "a", shed(4)),
		"0% → 10%":         edit(three(), "c", shed(10)),
		"cannot see":       edit(three(), "c", func(p *store.Part, _ int) { p.Server = nil }),
	} {
		result := judgeRuns(t, compare.Gate{analysis.Memory}, run)
		if !errors.Is(result.Err(), compare.ErrUndecided) {
			t.Errorf("%s: %s", says, result.Verdict)
		}
		wantText(t, text(t, result, "table"), []string{says})
	}
}

// withJobs gives both arms the same jobs of varied length. Latency is in microseconds, for the old arm or the new.
func withJobs(
	c plan.Condition, latency func(isNew bool, work time.Duration) (micros float64, trips int64),
) *analysistest.Run {
	run := twins(c, func(int, int) time.Duration { return 0 })
	for _, arm := range []string{"base", "new"} {
		edit(run, arm, func(p *store.Part, round int) {
			random := rand.New(rand.NewPCG(uint64(round), 1))
			p.Counts.RoundTrips = 0
			for i := range p.Samples {
				s := &p.Samples[i]
				s.Work = c.Work + time.Duration(random.Int64N(int64(c.Jitter)+1))
				micros, trips := latency(arm == "new", s.Work)
				s.Done, p.Counts.RoundTrips = s.Sent+time.Duration(1000*micros), p.Counts.RoundTrips+trips
			}
		})
	}
	return run
}

func TestAPolledVerdictLeavesOutTheWait(t *testing.T) {
	for _, c := range []struct {
		work, jitter, poll time.Duration
		trip               float64
		want               compare.Verdict
	}{
		{2e6, 0, 6e6, 330, compare.Worse}, {2e6, 0, 6e6, 303, compare.Same},
		{175e6, 100e6, 50e6, 330, compare.Worse}, {175e6, 100e6, 50e6, 303, compare.Same},
		{15e9, 100e6, 50e6, 330, compare.Worse}, {15e9, 100e6, 50e6, 303, compare.Same},
	} {
		load := analysistest.Long
		load.Mode, load.Work, load.Jitter, load.Poll = arms.Polling, c.work, c.jitter, c.poll
		run := withJobs(load, func(isNew bool, work time.Duration) (float64, int64) {
			trip := map[bool]float64{false: 300, true: c.trip}[isNew]
			cycle := analysis.Micros(c.poll) + trip
			polls := math.Ceil(analysis.Micros(work) / cycle)
			return polls*cycle + trip, int64(polls) + 1
		})
		_, change := changeIn(t, run, analysis.P50)
		if change.Verdict != c.want || math.Abs(1+*change.Size-c.trip/300) > 0.01 {
			t.Errorf("%+v: %s by %v", c, change.Verdict, *change.Size)
		}
		overhead := summaryOf(t, run).Cell(0, "new").Overhead.P50
		if step := *change.LagAfter - *change.LagBefore; c.jitter == 0 && math.Abs(step-overhead) > 0.01 {
			t.Errorf("%+v: the report adds %v µs, and the verdict %v", c, overhead, step)
		}
	}
}

func TestAVerdictLeavesOutAWaitThatOnlyOneArmHas(t *testing.T) {
	load := analysistest.Long
	load.Mode, load.Work, load.Poll = arms.Polling, time.Microsecond, 6*time.Millisecond
	run := withJobs(load, func(isNew bool, _ time.Duration) (float64, int64) {
		if isNew {
			return 6600, 2
		}
		return 300, 1
	})
	if _, change := changeIn(t, run, analysis.P50); math.Abs(*change.Size-1) > 0.01 {
		t.Errorf("two requests in place of one are a change of %v", *change.Size)
	}
}

func TestAVerdictOnLongJobsPairsThemOneByOne(t *testing.T) {
	load := analysistest.Long
	load.Mode, load.Jitter, load.Rate = arms.Blocking, 100*time.Millisecond, 40
	// Nearly every job is 200 µs later. The few that are far quicker pull the median of the new arm down.
	run := withJobs(load, func(isNew bool, work time.Duration) (float64, int64) {
		lag := 400 + float64(work%time.Millisecond)/500
		if isNew && lag > 2000 {
			lag = 100
		} else if isNew {
			lag += 200
		}
		return analysis.Micros(work) + lag, 1
	})
	cell := summaryOf(t, run).Cell(0, "new")
	var want []float64
	for _, round := range cell.PerRound {
		want = append(want, 1 + 200 / *round.Baseline.Judged(analysis.P50))
	}
	_, change := changeIn(t, run, analysis.P50)
	got := 1 + *change.Size
	if math.Abs(cell.Overhead.P50-200) > 0.01 || got < slices.Min(want) || got > slices.Max(want) {
		t.Errorf("the report adds %v µs, which is %.3f times; the verdict says %.3f", cell.Overhead.P50, want, got)
	}
}

func TestAFirstEventIncludesTheWaitForASlot(t *testing.T) {
	first := func(wait time.Duration) float64 {
		run := analysistest.Make(analysistest.Header(analysistest.Long), nil)
		edit(run, "heavy", func(p *store.Part, _ int) {
			for i := range p.Samples {
				p.Samples[i].Wait, p.Samples[i].Due = wait, p.Samples[i].Due-wait
			}
		})
		return *summaryOf(t, run).Cell(0, "heavy").Figure(analysis.FirstEvent)
	}
	if added := first(40*time.Millisecond) - first(0); math.Abs(added-40_000) > 0.01 {
		t.Errorf("a wait of 40 ms added %v µs", added)
	}
}

func TestHistoryHasNoStepWhereNothingGotWorse(t *testing.T) {
	tuned := arms.Options{"response": "json", "output": "text"}
	withSetup := func(day int, setup plan.Setup, options arms.Options, micros float64) *analysistest.Run {
		run := planted{Day: day, Arms: []arm{taking("base", 600), mcp("mcp", "", micros)}}.Make()
		run.Header.Plan.Arms[1].Setup, run.Header.Plan.Arms[1].Options = setup, options
		return run
	}
	for _, c := range []struct {
		older, newer *analysistest.Run
		want         compare.Verdict
		says         string
	}{
		{of(taking("base", 20e3), taking("mcp", 40e3)).Make(),
			planted{Day: 1, Arms: []arm{taking("base", 12e3), taking("mcp", 38e3)}}.Make(),
			compare.Undecided, "its baseline moved"},
		{withSetup(0, "", tuned, 900),
			withSetup(1, plan.QuickStart, arms.Options{"response": "sse", "output": "structured"}, 1200),
			compare.Undecided, "mcp has setup quickstart, and the older run had other settings"},
		// With the settings of the older run, a rise is the server's own.
		{withSetup(0, "", tuned, 900), withSetup(1, plan.Tuned, tuned, 1200), compare.Worse, "+33.3%"},
	} {
		result := judgeRuns(t, nil, c.older, c.newer)
		h, err := history.Of(t.Context(), "runs", sidesOf(t, []*analysistest.Run{c.older, c.newer}), nil,
			compare.Options{Threshold: compare.DefaultThreshold})
		if err != nil || result.Verdict != c.want || h.Cells[1].Points[1].Verdict != c.want {
			t.Fatalf("%s: compare says %s, and history %+v (%v)", c.says, result.Verdict, h.Cells[1].Points, err)
		}
		wantText(t, text(t, result, "junit"), []string{c.says})
		wantText(t, firstScreen(t, h), []string{c.says})
	}
}

func TestWarningsAboutHowTwoArmsDiffer(t *testing.T) {
	const commit = "0123456789abcdef"
	for name, c := range map[string]struct {
		arms    [2]plan.Arm
		servers [2]store.Server
		want    string
	}{
		"one checkout twice": {[2]plan.Arm{{SDK: "/sdk"}, {SDK: "/sdk"}}, [2]store.Server{}, "same_build"},
		"two refs of a commit": {[2]plan.Arm{{SDK: "/sdk", SDKRef: "main"}, {SDK: "/sdk"}},
			[2]store.Server{{SDKCommit: commit}, {SDKCommit: commit}}, "same_build"},
		"latest is the built-in one": {[2]plan.Arm{{Options: arms.Options{"version": "7"}}, {SDK: "latest"}},
			[2]store.Server{{SDKVersion: "v1", Revision: "7"}, {SDKVersion: "v1", Revision: "7"}}, "same_build"},
		"uncommitted changes": {[2]plan.Arm{{SDK: "/sdk", SDKRef: "main"}, {SDK: "/sdk"}},
			[2]store.Server{{SDKCommit: commit}, {SDKCommit: commit, SDKDirty: true}}, ""},
		"two folders":       {[2]plan.Arm{{SDK: "/old"}, {SDK: "/new"}}, [2]store.Server{}, ""},
		"a planted delay":   {[2]plan.Arm{{}, {Handicap: 1}}, [2]store.Server{}, ""},
		"a control":         {[2]plan.Arm{{}, {Control: true}}, [2]store.Server{}, ""},
		"the same own call": {[2]plan.Arm{{Call: "a", URL: "x"}, {Call: "a", URL: "y"}}, [2]store.Server{}, ""},
		"two calls":         {[2]plan.Arm{{Call: "a"}, {Call: "b"}}, [2]store.Server{}, "different_work"},
	} {
		run := of(taking("a", 600), taking("b", 600)).Make()
		for i, arm := range []string{"a", "b"} {
			c.arms[i].Name, c.servers[i].Arm = arm, arm
		}
		run.Header.Plan.Arms, run.Header.Servers = c.arms[:], c.servers[:]
		var got string
		for _, finding := range summaryOf(t, run).Findings {
			got += finding.Code
		}
		if got != c.want {
			t.Errorf("%s raised %q, want %q", name, got, c.want)
		}
	}
}

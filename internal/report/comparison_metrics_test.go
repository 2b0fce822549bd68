package report

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// twins makes up a run of two arms that are alike, but for what delay adds to the second's operations.
func twins(c plan.Condition, delay func(round, seq int) time.Duration) *analysistest.Run {
	header := analysistest.Header(c)
	header.Plan.Arms, header.Servers = header.Plan.Arms[:2], header.Servers[:2]
	header.Plan.Arms[1].Name, header.Plan.Arms[1].Control, header.Servers[1].Arm = "new", false, "new"
	return analysistest.Make(header, func(block *store.Block) {
		samples := slices.Clone(block.Parts[0].Samples)
		for i := range samples {
			samples[i].Done += delay(block.Round, i)
		}
		block.Parts[1].Samples = samples
	})
}

func changeIn(t *testing.T, run analysis.Source, metric analysis.Metric, thresholds ...string) (
	*compare.Comparison, compare.Change,
) {
	t.Helper()
	side, err := compare.NewSide("run", run)
	options := compare.Options{Threshold: compare.DefaultThreshold}
	for _, threshold := range thresholds {
		if err == nil {
			err = options.SetThreshold(threshold)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	result, err := compare.Within(side, options)
	if err != nil {
		t.Fatal(err)
	}
	changes := result.Cells[0].Changes
	return result, changes[slices.IndexFunc(changes, func(c compare.Change) bool { return c.Metric == metric })]
}

func TestAJobsLengthDoesNotDiluteAVerdict(t *testing.T) {
	run := twins(analysistest.Long, func(int, int) time.Duration { return time.Millisecond })
	for _, metric := range []analysis.Metric{analysis.P10, analysis.P50, analysis.P90, analysis.ResultLag} {
		result, change := changeIn(t, run, metric)
		if result.Verdict != compare.Worse || change.Verdict != compare.Worse || *change.Size < 0.5 {
			t.Errorf("1 ms on a job of 400 ms is %s, and its %s %s", result.Verdict, metric, change.Verdict)
		}
	}
	if _, change := changeIn(t, run, analysis.P50); *change.Before < 400e3 || *change.LagBefore > 2e3 {
		t.Errorf("the latency was %v, and the lag %v", *change.Before, *change.LagBefore)
	}
	if _, change := changeIn(t, run, analysis.FirstEvent); change.Verdict != compare.Same {
		t.Errorf("the first event, which was not delayed, is %s", change.Verdict)
	}
}

func TestATailIsTheReportsOwn(t *testing.T) {
	run := twins(analysistest.Short, func(round, seq int) time.Duration {
		if round == 3 && seq%5 == 0 {
			return 30 * time.Millisecond
		}
		return 0
	})
	summary, _ := analysis.Of(run)
	reported := summary.Cells[1].Latency.P99 / summary.Cells[0].Latency.P99
	result, change := changeIn(t, run, analysis.P99, "p99=20%")
	if reported < 3 || math.Abs(1+*change.Size-reported) > 1e-9 || result.Verdict != compare.Undecided {
		t.Errorf("the report's p99 rose %.1f times; compare says %+.2f, %s", reported, *change.Size, result.Verdict)
	}
}

func TestASlowGroupDoesNotHideBehindTheMedian(t *testing.T) {
	for results, want := range map[time.Duration]compare.Verdict{
		150: compare.Worse, 16: compare.Worse, 9: compare.Undecided,
	} {
		load := analysistest.Short
		load.Duration = results * 10 * time.Millisecond
		run := twins(load, func(_, seq int) time.Duration {
			return time.Duration(max(seq%4-2, 0)) * 20 * time.Millisecond
		})
		if result, median := changeIn(t, run, analysis.P50); result.Verdict != want || median.Verdict == compare.Worse {
			t.Errorf("a quarter of %d operations took 20 ms more: %s, and p50 %s", results, result.Verdict,
				median.Verdict)
		} else if want == compare.Undecided {
			wantText(t, strings.Join(result.Gaps, " "), []string{"a new group of slow operations"})
		}
	}
}

func TestAGateDoesNotPassAVersionThatStoppedStreaming(t *testing.T) {
	run := twins(analysistest.Long, func(int, int) time.Duration { return 0 })
	run.Header.Gate = &store.Gate{FirstLook: run.Header.Plan.Rounds}
	run.Header.Plan.Arms[1].Protocol = run.Header.Plan.Arms[0].Protocol
	for arm, want := range []compare.Verdict{compare.Undecided, compare.Same} {
		for _, block := range run.Blocks {
			part := &block.Parts[1-arm] // first the new arm alone, and then both
			part.Replies.InFirstReply = len(part.Samples)
		}
		if result, _ := changeIn(t, run, analysis.P50); result.Verdict != want {
			t.Errorf("with no stream on %d arms, got %s: %q", arm+1, result.Verdict, result.Gaps)
		}
	}
}

func TestOneFailureIsChanceIfTheOldArmFailsElsewhere(t *testing.T) {
	other := analysistest.Short
	other.Scenario = "other"
	for oldFails, want := range map[bool]compare.Verdict{false: compare.Worse, true: compare.Undecided} {
		header := analysistest.Header(analysistest.Short, other)
		header.Plan.Arms, header.Servers = header.Plan.Arms[:2], header.Servers[:2]
		header.Plan.Arms[1].Control = false
		run := analysistest.Make(header, func(block *store.Block) {
			if block.Round == 1 && (block.Condition == 0 || oldFails) {
				block.Parts[1-block.Condition].Samples[0].Outcome = "timeout"
			}
		})
		if _, change := changeIn(t, run, analysis.Failures); change.Verdict != want {
			t.Errorf("the old arm fails elsewhere: %v; got %s", oldFails, change.Verdict)
		}
	}
}

func TestATailIsNotJudgedBesideABaselineWhoseTailMoved(t *testing.T) {
	withTail := func(extra time.Duration) *compare.Side {
		run := twins(analysistest.Short, func(int, int) time.Duration { return 0 })
		for _, block := range run.Blocks {
			for _, part := range block.Parts {
				for i := range 6 {
					part.Samples[20*i].Done += extra
				}
			}
		}
		side, err := compare.NewSide("run", run)
		if err != nil {
			t.Fatal(err)
		}
		return side
	}
	options := compare.Options{Threshold: compare.DefaultThreshold, Gate: compare.Gate{analysis.P99}}
	result, err := compare.Between(withTail(20*time.Millisecond), withTail(200*time.Millisecond), options)
	if err != nil || result.Verdict != compare.Undecided {
		t.Fatalf("both tails grew tenfold, and the comparison passed: %v", err)
	}
	wantText(t, result.Gaps[0], []string{"its baseline went from 20.", "ms in p99"})
}

func TestEachMetricMayHaveItsOwnThreshold(t *testing.T) {
	run := of(taking("base", 600), taking("b", 660)).Make()
	for want, thresholds := range map[compare.Verdict][]string{
		compare.Same: {"P50=20%"}, compare.Worse: {"20%", "cpu=5%"},
	} {
		if result, _ := changeIn(t, run, analysis.P50, thresholds...); result.Verdict != want {
			t.Errorf("10%% more at %v is %s", thresholds, result.Verdict)
		}
	}
}

func TestACheckoutIsNamedByItsCommit(t *testing.T) {
	run := of(mcp("old", "/src/sdk", 600), mcp("new", "/src/sdk", 600)).Make()
	servers := run.Header.Servers
	servers[0].SDKCommit, servers[1].SDKCommit, servers[1].SDKDirty = "0123456789abcdef", "0123456789abcdef", true
	result, _ := changeIn(t, run, analysis.P50)
	wantText(t, text(t, result, "table"), []string{"0123456789ab (clean) → 0123456789ab (dirty)"}, "/src/sdk")
}

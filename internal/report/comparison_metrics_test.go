package report

import (
	"math"
	"slices"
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
	run := twins(analysistest.Short, func(_, seq int) time.Duration {
		return time.Duration(max(seq%5-3, 0)) * 20 * time.Millisecond
	})
	if result, median := changeIn(t, run, analysis.P50); result.Verdict != compare.Worse || *median.Size > 0.05 {
		t.Errorf("a fifth of the operations took 20 ms more: %s, with p50 %+.2f", result.Verdict, *median.Size)
	}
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

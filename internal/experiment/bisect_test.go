package experiment

import (
	"strings"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/bisect"
	"wirecost/internal/analysis/compare"
)

func TestACommitIsGoodIfTheSlowedStepIsTooQuickToJudge(t *testing.T) {
	step := func(verdict compare.Verdict, decides bool) []compare.Pair {
		return []compare.Pair{{Arm: "tried", Call: "close", After: &compare.Subject{},
			Changes: []compare.Change{{Metric: analysis.P50, Verdict: verdict, Decides: decides}}}}
	}
	b := bisection{worse: step(compare.Worse, true)}
	for decides, want := range map[bool]bisect.Verdict{true: bisect.Bad, false: bisect.Good} {
		if got := b.judge(&compare.Comparison{Cells: step(compare.Worse, decides)}); got != want {
			t.Errorf("the step decides: %v; got %s", decides, got)
		}
	}
}

func TestEachMetricIsFollowedUnderTheLoadThatShowsItBest(t *testing.T) {
	worse := func(metric analysis.Metric, atLeast float64) compare.Change {
		return compare.Change{Metric: metric, Verdict: compare.Worse, Decides: true, AtLeast: &atLeast}
	}
	pair := func(call string, changes ...compare.Change) compare.Pair {
		return compare.Pair{Call: call, After: &compare.Subject{}, Changes: changes}
	}
	var b bisection
	b.noteWorse(&compare.Comparison{Cells: []compare.Pair{
		pair("faint", worse(analysis.P50, 0.1), worse(analysis.CPU, 9)),
		pair("clear", worse(analysis.P50, 3), worse(analysis.CPU, 2)),
		pair("large", worse(analysis.P50, 0.2), worse(analysis.Memory, 1)),
	}})
	if len(b.worse) != 2 || b.worse[0].Call != "clear" || b.worse[1].Call != "large" || len(b.worse[1].Changes) != 1 {
		t.Fatalf("it follows %+v", b.worse)
	}
	level := compare.Change{Metric: analysis.Memory, Verdict: compare.Same, Decides: true}
	early := &compare.Comparison{Cells: []compare.Pair{pair("clear", worse(analysis.P50, 3)), pair("large", level)}}
	if left := b.unexplained(early); len(left) != 1 || !strings.HasPrefix(left[0], analysis.Memory.Label()) {
		t.Errorf("a commit with only the slowdown leaves %q", left)
	}
}

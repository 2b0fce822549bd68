package experiment

import (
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

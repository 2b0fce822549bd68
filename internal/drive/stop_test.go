package drive

import (
	"fmt"
	"testing"

	"wirecost/internal/store"
)

func TestRoundsAreAddedOnlyWhereTheRuleAsks(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 1\ncontrol: false\nscenarios: {rate: [100, 200]}")
	runner.Until = func(run *store.Run) ([]int, error) {
		if run.Header.Plan.Rounds < 3 {
			return []int{1}, nil
		}
		return nil, nil
	}
	if err := runner.Measure(t.Context(), p, folder); err != nil {
		t.Fatal(err)
	}
	stored, err := store.Open(folder.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(stored.Keys); got != "[{1 0} {1 1} {2 1} {3 1}]" || !stored.Complete() {
		t.Errorf("the run has %s, and complete is %v", got, stored.Complete())
	}
}

package drive

import (
	"fmt"
	"testing"

	"wirecost/internal/store"
)

func TestRoundsAreAddedOnlyWhereTheRuleAsks(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 1\ncontrol: false\nscenarios: {rate: [100, 200]}")
	looks := 0
	runner.Until = func(run *store.Run) ([]int, int, error) {
		if run.Header.Plan.Rounds < 3 {
			looks++
			return []int{1}, 3, nil
		}
		return nil, 0, nil
	}
	if err := runner.Measure(t.Context(), p, folder); err != nil {
		t.Fatal(err)
	}
	stored, err := store.Open(folder.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(stored.Keys); got != "[{1 0} {1 1} {2 1} {3 1}]" || !stored.Complete() || looks != 1 {
		t.Errorf("the run has %s after %d extensions, and complete is %v", got, looks, stored.Complete())
	}
}

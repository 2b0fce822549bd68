package drive

import (
	"context"
	"fmt"
	"testing"
	"time"

	"wirecost/internal/store"
)

func TestRoundsAreAddedOnlyWhereTheRuleAsks(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 1\ncontrol: false\nscenarios: {rate: [100, 200]}")
	looks := 0
	until := func(run *store.Run) ([]int, int, error) {
		if run.Header.Rounds() < 3 {
			looks++
			return []int{1}, 3, nil
		}
		return nil, 0, nil
	}
	if err := runner.Measure(t.Context(), p, folder, Method{Until: until}); err != nil {
		t.Fatal(err)
	}
	stored, err := store.Open(folder.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(stored.Keys); got != "[{1 0} {1 1} {2 1} {3 1}]" || !stored.Complete() || looks != 1 {
		t.Errorf("the run has %s after %d extensions, and complete is %v", got, looks, stored.Complete())
	}
	if p.Rounds != 1 || stored.Header.Plan.Rounds != 1 {
		t.Errorf("the plan now has %d rounds, and the stored one %d", p.Rounds, stored.Header.Plan.Rounds)
	}
}

func TestTheTimeLeftIncludesStartingTheServers(t *testing.T) {
	const start = 300 * time.Millisecond
	runner, p, folder := prepare(t, "rounds: 3\ncontrol: false")
	left := map[int]time.Duration{}
	runner.Progress = func(step Upcoming) { left[step.Round] = step.Left }
	slowly := func(ctx context.Context, round *Round) error {
		time.Sleep(start)
		return round.Start(ctx)
	}
	if err := runner.Measure(t.Context(), p, folder, Method{Begin: slowly}); err != nil || left[2] < start {
		t.Errorf("with one start to come, %v were left: %v", left[2], err)
	}
}

func TestATimeLimitLeavesTheFewestRounds(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 9\ncontrol: false")
	err := runner.Measure(t.Context(), p, folder, Method{MaxTime: time.Nanosecond, FewestRounds: 3})
	if err != nil || len(folder.Keys) != 3 || !folder.Complete() {
		t.Errorf("got %v: %v", folder.Keys, err)
	}
}

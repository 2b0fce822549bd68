package pace

import (
	"testing"
	"time"

	"wirecost/internal/plan"
)

func TestConditionsOfOneScenarioNeverShareAnInput(t *testing.T) {
	slow := plan.Condition{Rate: 10, Duration: 2 * time.Second, Warmup: time.Second, Traffic: &plan.Traffic{}}
	fast := slow
	fast.Rate = 20
	next := 0
	for round := 1; round <= 2; round++ {
		for _, c := range []plan.Condition{slow, fast} {
			load := Load{Condition: c}.InRound(round, slow, fast)
			if got := load.Warmup().Number(0); got != next {
				t.Errorf("round %d at %v a second starts at %d, want %d", round, c.Rate, got, next)
			}
			next = load.Number(c.Operations(c.Duration))
		}
	}
}

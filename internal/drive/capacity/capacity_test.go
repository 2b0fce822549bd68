package capacity

import (
	"flag"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func TestSearchEndsJustUnderTheTrueRate(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		truth, guess := rapid.Float64Range(1, 2e5).Draw(t, "truth"), rapid.Float64Range(1, 1e5).Draw(t, "guess")
		tries := 0
		got, _ := search(guess, 1.08, 4, 1e5, func(rate float64) (bool, error) {
			if tries++; rate < 4 || rate > 1e5 || tries > 25 {
				t.Fatalf("try %d is at %v", tries, rate)
			}
			return rate <= truth, nil
		})
		if want := min(truth, 1e5); (truth < 4 && got != 0) || (truth >= 4 && (got > want || got*precision < want)) {
			t.Fatalf("got %v", got)
		}
	})
}

func TestAProbeNamesWhatItMet(t *testing.T) {
	cores := time.Duration(runtime.GOMAXPROCS(0))
	slow := func(s *measure.Sample) { s.Done += time.Second }
	for name, c := range map[string]struct {
		change    func(*measure.Sample)
		driverCPU time.Duration
		want      Limit
	}{
		"healthy":          {change: func(*measure.Sample) {}},
		"slow":             {change: slow, want: Latency},
		"a growing queue":  {change: func(s *measure.Sample) { s.Done += s.Due / 25 }, want: Backlog},
		"refusals":         {change: func(s *measure.Sample) { s.Outcome = "http_429" }, want: Failures},
		"no ports":         {change: func(s *measure.Sample) { s.Outcome = "driver_limits" }, want: Driver},
		"a late driver":    {change: func(s *measure.Sample) { s.Due -= time.Second }, want: Driver},
		"a busy driver":    {change: slow, driverCPU: cores * time.Second, want: Driver},
		"all slots in use": {change: func(s *measure.Sample) { s.Wait = time.Second }, want: Concurrency},
	} {
		part := store.Part{Elapsed: time.Second, DriverCPU: c.driverCPU, Samples: make([]measure.Sample, 100)}
		for i := range part.Samples {
			due := time.Duration(i) * 10 * time.Millisecond
			part.Samples[i] = measure.Sample{Due: due, Sent: due, Done: due + time.Millisecond, Outcome: measure.OK}
			c.change(&part.Samples[i])
		}
		if got := judge(part, plan.Condition{Duration: time.Second}, true, 50*time.Millisecond).limit; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARateThatTheDriverLimitedIsOnlyAFloor(t *testing.T) {
	cell := Cell{Arm: "a", Rounds: []Round{{Rate: 900, Limit: Driver}, {Rate: 12_345, Limit: Driver}, {Rate: 13_000, Limit: Latency}}}
	answer := strings.Join((&Result{Complete: true, Cells: []Cell{cell.summed()}}).Page().Answer, " ")
	if !strings.Contains(answer, "a holds at least 12,300 a second") || !strings.Contains(answer, "The driver was the limit for a") {
		t.Error(answer)
	}
}

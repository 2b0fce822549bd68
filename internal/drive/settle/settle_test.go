package settle

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
)

// compiling reports a latency that depends only on how many calls it has had.
type compiling struct {
	arms.Client
	latency func(calls int64) time.Duration
	calls   atomic.Int64
}

func (c *compiling) Perform(op *arms.Op, _ arms.Mode, _ time.Duration) (pace.Outcome, error) {
	now, latency := time.Now(), c.latency(c.calls.Add(1))
	if latency < 0 {
		return pace.Outcome{}, errors.New("broken")
	}
	return pace.Outcome{Sent: now, Done: now.Add(latency), Result: op.Job.Result()}, nil
}

func steady(int64) time.Duration { return time.Millisecond }

// until falls as a compiler's work does, to a millisecond after that many calls.
func until(last int64) func(int64) time.Duration {
	return func(calls int64) time.Duration {
		return time.Millisecond * time.Duration(last) / time.Duration(min(calls, last))
	}
}

func targets(latencies ...func(int64) time.Duration) (made []pace.Target) {
	for _, latency := range latencies {
		made = append(made, pace.Target{Client: &compiling{latency: latency}, Exact: true})
	}
	return made
}

func TestAllTargetsAreWarmedUntilTheLastHasSettled(t *testing.T) {
	results := Run(t.Context(), Stage{Limit: time.Hour}, targets(steady, until(5000)))
	baseline, arm := results[0], results[1]
	if !arm.Settled || arm.After != time.Millisecond || arm.Calls > 10_000 {
		t.Errorf("the arm ended as %+v", arm)
	}
	if !baseline.Settled || baseline.Calls != arm.Calls {
		t.Errorf("the baseline ended as %+v, and its arm after %d calls", baseline, arm.Calls)
	}
}

func TestWhenAStageEnds(t *testing.T) {
	for name, c := range map[string]struct {
		stage       Stage
		latency     func(int64) time.Duration
		least, most int
		settled     bool
	}{
		"a steady server":     {Stage{Limit: time.Hour}, steady, 1, 100, true},
		"the least calls":     {Stage{Limit: time.Hour, MinCalls: 1000}, steady, 1000, 1300, true},
		"a fall that is lost": {Stage{Limit: time.Hour, Blur: time.Hour}, until(5000), 1, 100, true},
		"out of time":         {Stage{}, until(5000), 1, 100, false},
	} {
		got := Run(t.Context(), c.stage, targets(c.latency))[0]
		if got.Settled != c.settled || got.Calls < c.least || got.Calls > c.most {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFailureLeavesTheVerdictToTheMeasurement(t *testing.T) {
	broken := func(int64) time.Duration { return -1 }
	if got := Run(t.Context(), Stage{Limit: time.Hour}, targets(steady, broken)); got != nil {
		t.Errorf("got %+v", got)
	}
}

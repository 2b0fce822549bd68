package pace

import (
	"context"
	"errors"
	"flag"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	goleak.VerifyTestMain(m)
}

func TestTheScheduleIsExactEvenAndShared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		load := Load{Seed: rapid.Uint64().Draw(t, "seed"), Condition: plan.Condition{
			Rate:     float64(rapid.IntRange(1, 2000).Draw(t, "tenths")) / 10,
			Duration: time.Duration(rapid.IntRange(1, 3000).Draw(t, "ms")) * time.Millisecond,
		}}
		targets, drivers := rapid.IntRange(1, 6).Draw(t, "targets"), rapid.IntRange(1, 3).Draw(t, "drivers")
		var together []request
		for index := range drivers {
			shared := load
			shared.Share = Share{index, drivers}
			together = slices.AppendSeq(together, shared.schedule(targets))
		}
		slices.SortFunc(together, func(a, b request) int { return int(a.due - b.due) })
		alone := slices.Collect(load.schedule(targets))
		if !slices.Equal(together, alone) || len(alone) != targets*load.Operations(load.Duration) {
			t.Fatalf("%d requests alone, %d together", len(alone), len(together))
		}
		gap := time.Duration(float64(time.Second) / load.Rate / float64(targets))
		next := make([]int, targets)
		for i, request := range alone {
			if request.seq != next[request.target] || (i > 0 && (request.due-alone[i-1].due-gap).Abs() > 2) {
				t.Fatalf("request %d is %+v", i, request)
			}
			next[request.target]++
		}
	})
}

func TestNoTargetKeepsItsPlace(t *testing.T) {
	var first [3]int
	load := Load{Condition: plan.Condition{Rate: 3000, Duration: time.Second}}
	for tick := range slices.Chunk(slices.Collect(load.schedule(3)), 3) {
		first[tick[0].target]++
	}
	if slices.Min(first[:]) < 900 {
		t.Errorf("times in first place: %v", first)
	}
}

func TestNoTargetAlwaysFollowsTheSameOther(t *testing.T) {
	follows := map[[2]int]int{}
	load := Load{Condition: plan.Condition{Rate: 3000, Duration: time.Second}}
	for tick := range slices.Chunk(slices.Collect(load.schedule(3)), 3) {
		follows[[2]int{tick[0].target, tick[1].target}]++
	}
	if counts := slices.Collect(maps.Values(follows)); len(counts) != 6 || slices.Min(counts) < 400 {
		t.Errorf("times that one target followed another: %v", follows)
	}
}

func TestJobsDifferAndJitterStaysInRange(t *testing.T) {
	condition := plan.Condition{Payload: 11, Work: 10 * time.Millisecond, Jitter: 2 * time.Millisecond}
	load := Load{Seed: 7, Condition: condition}
	texts, works := map[string]bool{}, map[int]bool{}
	for seq := range 500 {
		job := load.job(seq)
		if texts[job.Text], works[job.WorkMS] = true, true; len(job.Text) != 11 || job.WorkMS < 8 || job.WorkMS > 12 {
			t.Fatalf("job %d is %+v", seq, job)
		}
	}
	if len(texts) != 500 || len(works) != 5 {
		t.Errorf("%d texts, %d lengths", len(texts), len(works))
	}
}

// fake is a faulty server and its client in one.
type fake struct {
	arms.Client
	call    func(*arms.Op) (arms.Update, error)
	updates []arms.Update
}

func (f *fake) Call(op *arms.Op) (arms.Update, error) { return f.call(op) }

func (f *fake) Start(op *arms.Op, _ *arms.Webhook) (arms.Update, error) { return f.Status(op, "") }

func (f *fake) Status(*arms.Op, string) (arms.Update, error) {
	update := f.updates[0]
	if len(f.updates) > 1 {
		f.updates = f.updates[1:]
	}
	return update, nil
}

func (f *fake) Stream(_ *arms.Op, emit func(arms.Update)) error {
	for _, update := range f.updates {
		emit(update)
	}
	return nil
}

func after(delay func()) Target {
	return Target{Exact: true, Client: &fake{call: func(op *arms.Op) (arms.Update, error) {
		delay()
		return arms.Update{State: arms.Completed, Result: op.Job.Result()}, nil
	}}}
}

func blocking(rate float64, slots int, duration, maxWait time.Duration) Load {
	return Load{Timeout: time.Minute, MaxWait: maxWait, Condition: plan.Condition{
		Mode: arms.Blocking, Rate: rate, Concurrency: slots, Payload: 11, Duration: duration,
	}}
}

func TestAStallShowsInLatencyAndHoldsUpNoOtherTarget(t *testing.T) {
	// The stalled target is released only once the other has done all its work.
	var other sync.WaitGroup
	other.Add(20)
	stalled := after(sync.OnceFunc(func() { other.Wait(); time.Sleep(100 * time.Millisecond) }))
	load := blocking(1000, 1, 20*time.Millisecond, time.Minute)
	record, err := Window(t.Context(), load, []Target{stalled, after(other.Done)}, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	samples := record.Targets[0].Samples
	if len(samples) != 20 || record.Elapsed < 100*time.Millisecond {
		t.Fatalf("%d samples after %v", len(samples), record.Elapsed)
	}
	queued := samples[10]
	if queued.Outcome != measure.OK || queued.Wait < 100*time.Millisecond ||
		queued.Sent < samples[0].Done || queued.SendLag() < 0 {
		t.Errorf("a queued operation is %+v", queued)
	}
}

func TestOperationsThatWaitTooLongAreShedAndNeverSent(t *testing.T) {
	var calls atomic.Int64
	slow := after(func() { calls.Add(1); time.Sleep(50 * time.Millisecond) })
	load := blocking(1000, 1, 10*time.Millisecond, time.Microsecond)
	record, err := Window(t.Context(), load, []Target{slow}, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	outcomes := map[string]int64{}
	for _, sample := range record.Targets[0].Samples {
		outcomes[sample.Outcome]++
	}
	if outcomes[measure.Shed] == 0 || outcomes[measure.OK] != calls.Load() ||
		outcomes[measure.OK]+outcomes[measure.Shed] != 10 {
		t.Errorf("%v after %d calls", outcomes, calls.Load())
	}
}

func TestNoOperationIsSentBeforeItIsDue(t *testing.T) {
	targets := []Target{after(func() {}), after(func() {})}
	record, err := Window(t.Context(), blocking(500, 20, 40*time.Millisecond, time.Minute), targets, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	wentFirst := 0
	for seq, sample := range record.Targets[0].Samples {
		if sample.Sent < sample.Due {
			t.Errorf("sent early: %+v", sample)
		}
		if sample.Due < record.Targets[1].Samples[seq].Due {
			wentFirst++
		}
	}
	if wentFirst == 0 || wentFirst == 20 {
		t.Errorf("one target went first in %d ticks of 20", wentFirst)
	}
}

func TestUnpacedLoadStaysWithinItsSlots(t *testing.T) {
	var inFlight atomic.Int64
	target := after(func() {
		if inFlight.Add(1) > 3 {
			t.Error("more in flight than slots")
		}
		time.Sleep(time.Millisecond)
		inFlight.Add(-1)
	})
	record, err := Window(t.Context(), blocking(0, 3, 300*time.Millisecond, 0), []Target{target}, time.Time{})
	if err != nil || len(record.Targets[0].Samples) == 0 {
		t.Fatal(record, err)
	}
	for seq, sample := range record.Targets[0].Samples {
		if sample.Seq != seq || sample.Outcome != measure.OK {
			t.Fatalf("sample %d is %+v", seq, sample)
		}
	}
}

func TestAnInterruptedWindowGivesNoRecord(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	record, err := Window(ctx, blocking(0.001, 1, time.Hour, time.Hour), []Target{after(cancel)}, time.Time{})
	if !errors.Is(err, context.Canceled) || record.Targets != nil {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestOnlyTheRightResultIsASuccess(t *testing.T) {
	working, done := arms.Update{JobID: "1", State: arms.Working}, arms.Update{JobID: "1", State: arms.Completed}
	rest := arms.Update{Result: "x:1", Append: true}
	other := arms.Update{JobID: "2", State: arms.Completed, Result: "processed:x:1"}
	for name, c := range map[string]struct {
		mode    arms.Mode
		expect  string
		updates []arms.Update
		want    arms.Kind
	}{
		"in chunks":     {arms.Streaming, "", []arms.Update{{Result: "processed:"}, rest, done}, ""},
		"polled":        {arms.Polling, "", []arms.Update{working, {Result: "processed:x:1"}, done}, ""},
		"expected":      {arms.Streaming, "<{{text}}>", []arms.Update{{Result: "a <x> b"}, done}, ""},
		"unexpected":    {arms.Streaming, "<{{text}}>", []arms.Update{{Result: "<y>"}, done}, arms.WrongResult},
		"another text":  {arms.Streaming, "", []arms.Update{{Result: "processed:y:1"}, done}, arms.WrongResult},
		"no last event": {arms.Streaming, "", []arms.Update{working, {Result: "processed:x:1"}}, arms.Truncated},
		"another job":   {arms.Polling, "", []arms.Update{working, other}, arms.WrongID},
		"no job":        {arms.Polling, "", []arms.Update{{State: arms.Working}}, arms.Malformed},
	} {
		target := Target{Client: &fake{updates: c.updates}, Exact: c.expect == "", Expect: c.expect}
		op := &arms.Op{Context: t.Context(), Deadline: time.Now().Add(time.Minute), Job: workloads.Job{Text: "x"}}
		var got arms.Kind
		if failure := target.Perform(op, c.mode, time.Microsecond).Failure; failure != nil {
			got = failure.Kind
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	endless := Target{Client: &fake{updates: []arms.Update{working}}}
	op := &arms.Op{Context: t.Context(), Deadline: time.Now().Add(5 * time.Millisecond)}
	failure := endless.Perform(op, arms.Polling, time.Millisecond).Failure
	if failure == nil || failure.Kind != arms.Timeout {
		t.Errorf("a job that never ends: got %v", failure)
	}
}

func TestTheClockStopsAtArrivalAndNotAfterDecoding(t *testing.T) {
	sent := time.Unix(1, 0)
	target := Target{Client: &fake{call: func(op *arms.Op) (arms.Update, error) {
		op.Sent, op.Arrived = sent, sent.Add(time.Second)
		return arms.Update{State: arms.Completed}, nil
	}}}
	if outcome := target.Perform(&arms.Op{}, arms.Blocking, 0); outcome.Done.Sub(outcome.Sent) != time.Second {
		t.Errorf("got %+v", outcome)
	}
}

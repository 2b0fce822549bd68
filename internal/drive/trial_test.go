package drive

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

func queued(part store.Part) bool {
	return slices.ContainsFunc(part.Samples, func(sample measure.Sample) bool { return sample.Wait > 0 })
}

func TestASlowToolGetsSlotsEnoughAlsoAfterAResume(t *testing.T) {
	url := serveJobs(t, func(workloads.Job) { time.Sleep(200 * time.Millisecond) })
	text := "rounds: 2\ncontrol: false\narms: ['http,url=" + url + "']\nscenarios: [{rate: 200, duration: 150ms}]"
	runner, p, folder := prepare(t, text)
	ctx, interrupt := context.WithCancel(t.Context())
	runner.Stored = func(store.Block) error { interrupt(); return nil }
	if err := runner.Measure(ctx, p, folder, Method{}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	folder, err := store.Open(folder.Dir)
	if err != nil {
		t.Fatal(err)
	}
	sized := folder.Header.Condition(0)
	if sized.Concurrency < 2*40 || folder.Header.Plan.Conditions[0].Concurrency != 20 {
		t.Errorf("40 calls are in flight, and the run has %+v beside the plan %+v", sized, folder.Header.Plan)
	}

	if p, err = Resume(folder, parse(t, text), plan.Overrides{}); err != nil {
		t.Fatal(err)
	}
	if err := (&Runner{Protocols: protocols, Launcher: &watcher{}}).Measure(t.Context(), p, folder,
		Method{}); err != nil {
		t.Fatal(err)
	}
	all := parts(t, folder)
	if len(all) != 2 || slices.ContainsFunc(all, queued) || folder.Header.Condition(0) != sized {
		t.Errorf("got %+v under %+v", all, folder.Header.Plan.Conditions)
	}
	if dials := all[0].Counts.Dials + all[1].Counts.Dials; dials > 0 {
		t.Errorf("%d connections were opened on the clock", dials)
	}
}

func TestAConcurrencyThatThePlanSetsIsKeptEvenIfItEqualsTheDefault(t *testing.T) {
	url := serveJobs(t, func(workloads.Job) { time.Sleep(100 * time.Millisecond) })
	folder := measureAll(t, "rounds: 1\ncontrol: false\narms: ['http,url="+url+"']\n"+
		"scenarios: [{rate: 100, concurrency: 16}, {name: unpaced, rate: max}]")
	for i := range folder.Header.Plan.Conditions {
		if condition := folder.Header.Condition(i); condition.Concurrency != 16 {
			t.Errorf("got %+v", condition)
		}
	}
}

func TestOnlyTheFirstCallBeingSlowDoesNotCount(t *testing.T) {
	var calls atomic.Int64
	url := serveJobs(t, func(workloads.Job) {
		if calls.Add(1) == 1 {
			time.Sleep(500 * time.Millisecond)
		}
	})
	round := start(t, parse(t, "control: false\narms: ['http,url="+url+"']"))
	for range 2 {
		if err := round.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		if took := round.CallTime(0); took <= 0 || took >= 500*time.Millisecond || calls.Load() != 2 {
			t.Errorf("a call takes %v, after %d calls", took, calls.Load())
		}
	}
}

func TestDriversTakeTheLongestTrialOfAny(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 1\ncontrol: false\narms: [http]\nscenarios: [{rate: 100}]")
	runner.Most = func(own int64) (int64, error) { return max(own, int64(500*time.Millisecond)), nil }
	err := runner.Measure(t.Context(), p, folder, Method{})
	if got := folder.Header.Condition(0).Concurrency; err != nil || got != 113 {
		t.Errorf("got %d slots, want 100 a second for twice 512 ms and 100 ms: %v", got, err)
	}
}

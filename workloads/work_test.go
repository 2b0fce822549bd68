package workloads

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkWaitsAndReportsEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var times []time.Duration
		job := Job{Text: "héllo", WorkMS: 400, Steps: 3}
		result, err := new(Worker).Work(t.Context(), job, Observer{Progress: func(int) {
			times = append(times, time.Since(start)/time.Millisecond)
			time.Sleep(30 * time.Millisecond) // a slow listener must not stretch the job
		}})
		if err != nil || result != "processed:héllo:6" || !slices.Equal(times, []time.Duration{100, 200, 300}) ||
			time.Since(start) != 400*time.Millisecond {
			t.Errorf("got %q, %v, steps at %d ms, done after %v", result, err, times, time.Since(start))
		}
	})
}

func TestWorkStopsWhenCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var worker Worker
		start := time.Now()
		_, err := worker.Work(ctx, Job{WorkMS: 60_000}, Observer{})
		started, running := worker.Activity()
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second ||
			started != 1 || running != 0 {
			t.Errorf("got %v after %v, %d started, %d running", err, time.Since(start), started, running)
		}
	})
}

func TestWorkUsesTheAnswerAndRefusesNonsense(t *testing.T) {
	observer := Observer{Ask: func(context.Context, string) (string, error) { return "yes", nil }}
	result, err := new(Worker).Work(t.Context(), Job{Text: "a", Ask: true}, observer)
	if err != nil || result != "processed:a:1:yes" {
		t.Errorf("got %q, %v", result, err)
	}
	for _, job := range []Job{{WorkMS: -1}, {Steps: MaxSteps + 1}, {Ask: true}} {
		if _, err := new(Worker).Work(t.Context(), job, Observer{}); err == nil {
			t.Errorf("%+v was accepted", job)
		}
	}
}

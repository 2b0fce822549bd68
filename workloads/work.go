package workloads

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"
)

// The largest arguments that a server accepts.
const (
	MaxWork  = 24 * time.Hour
	MaxSteps = 100_000
)

// Question is what a job with Ask set wants answered half-way.
const Question = "Go on?"

// Job holds the arguments of the work function, as they go on the wire.
type Job struct {
	Text   string `json:"text"`
	WorkMS int    `json:"work_ms,omitempty"`
	Steps  int    `json:"steps,omitempty"`
	Ask    bool   `json:"ask,omitempty"`
}

// Validate refuses arguments that no plan can produce.
func (j Job) Validate() error {
	if j.WorkMS < 0 || int64(j.WorkMS) > MaxWork.Milliseconds() {
		return fmt.Errorf("work_ms must be between 0 and %d", MaxWork.Milliseconds())
	}
	if j.Steps < 0 || j.Steps > MaxSteps {
		return fmt.Errorf("steps must be between 0 and %d", MaxSteps)
	}
	return nil
}

// Result is the right answer to a job that asks no question.
func (j Job) Result() string {
	return "processed:" + j.Text + ":" + strconv.Itoa(len(j.Text))
}

// Observer connects a running job to its caller. Either function may be nil.
type Observer struct {
	// Progress is told of each step, from 1 to Job.Steps.
	Progress func(step int)
	// Ask gets the answer to Question. An error from it ends the job, which is
	// how a server that cannot wait in place returns to its client.
	Ask func(ctx context.Context, question string) (answer string, err error)
}

// Worker runs jobs, any number at once. The zero value is ready to use.
type Worker struct {
	// Handicap is busy time added to each job: a known cost to test the harness with.
	Handicap time.Duration

	started, running atomic.Int64
}

// Activity tells how many jobs have begun and how many are running now, which
// shows whether a cancellation reached the work and whether a job began twice.
func (w *Worker) Activity() (started, running int64) {
	return w.started.Load(), w.running.Load()
}

// Work waits for job.WorkMS, reports its steps evenly on the way and returns
// job.Result, followed by ":" and the answer if the job asked for one.
func (w *Worker) Work(ctx context.Context, job Job, observer Observer) (string, error) {
	if err := job.Validate(); err != nil {
		return "", err
	}
	w.started.Add(1)
	w.running.Add(1)
	defer w.running.Add(-1)

	w.spin()
	length := time.Duration(job.WorkMS) * time.Millisecond
	if !job.Ask {
		if err := wait(ctx, length, 1, job.Steps, observer); err != nil {
			return "", err
		}
		return job.Result(), nil
	}

	if observer.Ask == nil {
		return "", errors.New("this call has no way to ask a question")
	}
	if err := wait(ctx, length/2, 1, job.Steps/2, observer); err != nil {
		return "", err
	}
	answer, err := observer.Ask(ctx, Question)
	if err != nil {
		return "", err
	}
	if err := wait(ctx, length-length/2, job.Steps/2+1, job.Steps, observer); err != nil {
		return "", err
	}
	return job.Result() + ":" + answer, nil
}

// spin burns the handicap: a sleep could not be this short. It counts only the
// time that it really runs. An interrupt would have delayed the job anyway, so
// counting it would plant a smaller delay than the one asked for.
func (w *Worker) spin() {
	if w.Handicap <= 0 {
		return
	}
	const interruption = 500 * time.Nanosecond
	longest := 4 * w.Handicap // for a clock so coarse that every tick looks like one
	start := time.Now()
	for last, busy := time.Duration(0), time.Duration(0); busy < w.Handicap && last < longest; {
		now := time.Since(start)
		if now-last < interruption {
			busy += now - last
		}
		last = now
	}
}

// wait lets length pass and reports the steps first to last inside it. Every
// deadline counts from one start, so that slow reporting does not stretch the job.
func wait(ctx context.Context, length time.Duration, first, last int, observer Observer) error {
	start := time.Now()
	gap := length / time.Duration(last-first+2)
	for step := first; step <= last; step++ {
		if err := sleepUntil(ctx, start.Add(gap*time.Duration(step-first+1))); err != nil {
			return err
		}
		if observer.Progress != nil {
			observer.Progress(step)
		}
	}
	return sleepExactly(ctx, start.Add(length))
}

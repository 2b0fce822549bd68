// Package jobs is what an application must build when its protocol has no
// tasks: a table of running jobs, their status message and a webhook.
package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"

	"wirecost/arms"
	"wirecost/workloads"
)

// keepFinished bounds the table. At 10,000 jobs a second, a client still has
// ten seconds to fetch a result that nobody has read yet.
const keepFinished = 100_000

// ErrUnknown is the answer for a job that the table does not hold.
var ErrUnknown = errors.New("unknown job")

// Status is the message that tells a client about a job.
type Status struct {
	Job      string     `json:"job,omitempty"`
	State    arms.State `json:"state"`
	Step     int        `json:"step,omitempty"`
	Text     string     `json:"text,omitempty"`
	Question string     `json:"question,omitempty"`
	Error    string     `json:"error,omitempty"`
}

// Update translates a status that a client has received in message.
func (s Status) Update(message []byte) (arms.Update, error) {
	switch s.State {
	case arms.Submitted, arms.Working, arms.Completed:
		return arms.Update{JobID: s.Job, State: s.State, Result: s.Text}, nil
	case arms.Failed, arms.Canceled, arms.InputRequired:
		return arms.Update{}, arms.Fail(arms.JobFailed, message, "the job is %s", s.State)
	}
	return arms.Update{}, arms.Fail(arms.Malformed, message, "not a job's status")
}

// Order holds the arguments of a call that starts a job.
type Order struct {
	workloads.Job
	Webhook *arms.Webhook `json:"webhook,omitempty"`
}

// Ref holds the arguments of a call about a job that has been started.
type Ref struct {
	Job    string `json:"job"`
	Answer string `json:"answer,omitempty"`
}

// Table runs jobs in the background and remembers them, in memory.
type Table struct {
	worker    *workloads.Worker
	callbacks *http.Client

	mu       sync.Mutex
	entries  map[string]*entry
	finished []string // oldest first
}

type entry struct {
	status Status
	cancel context.CancelFunc
	answer chan string
}

// NewTable returns an empty table.
func NewTable(host arms.Host) *Table {
	return &Table{worker: host.Worker, callbacks: host.Callbacks, entries: map[string]*entry{}}
}

// Start begins a job and returns at once.
func (t *Table) Start(order Order) (Status, error) {
	if err := order.Validate(); err != nil {
		return Status{}, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	submitted := Status{Job: rand.Text(), State: arms.Submitted}
	job := &entry{status: submitted, cancel: cancel, answer: make(chan string, 1)}
	t.mu.Lock()
	t.entries[submitted.Job] = job
	t.mu.Unlock()

	go func() {
		defer cancel()
		t.run(ctx, order, job, submitted)
	}()
	return submitted, nil
}

func (t *Table) run(ctx context.Context, order Order, job *entry, submitted Status) {
	var outbox chan<- Status
	if order.Webhook != nil {
		outbox = openOutbox(t.callbacks, order.Webhook, order.Steps)
		defer close(outbox)
	}
	report := func(status Status) {
		status.Job = submitted.Job
		if status, changed := t.record(job, status); changed && outbox != nil {
			outbox <- status
		}
	}
	report(submitted)
	report(Status{State: arms.Working})
	text, err := t.worker.Work(ctx, order.Job, workloads.Observer{
		Progress: func(step int) { report(Status{State: arms.Working, Step: step}) },
		Ask: func(ctx context.Context, question string) (string, error) {
			report(Status{State: arms.InputRequired, Question: question})
			select {
			case answer := <-job.answer:
				return answer, nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		},
	})
	switch {
	case ctx.Err() != nil:
		report(Status{State: arms.Canceled})
	case err != nil:
		report(Status{State: arms.Failed, Error: err.Error()})
	default:
		report(Status{State: arms.Completed, Text: text})
	}
}

// record stores a status. A job that a client has seen cancelled stays so.
func (t *Table) record(job *entry, status Status) (stored Status, changed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if job.status.State != arms.Canceled {
		job.status = status
	} else if !final(status.State) {
		return job.status, false
	}
	if final(status.State) {
		t.finished = append(t.finished, status.Job)
		if len(t.finished) > keepFinished {
			delete(t.entries, t.finished[0])
			t.finished = t.finished[1:]
		}
	}
	return job.status, true
}

func final(state arms.State) bool {
	return state == arms.Completed || state == arms.Failed || state == arms.Canceled
}

// Status returns a job's latest status.
func (t *Table) Status(ref Ref) (Status, error) {
	return t.with(ref, func(*entry) error { return nil })
}

// Cancel stops a job that has not finished.
func (t *Table) Cancel(ref Ref) (Status, error) {
	return t.with(ref, func(job *entry) error {
		if final(job.status.State) {
			return errors.New("the job has finished")
		}
		job.status = Status{Job: ref.Job, State: arms.Canceled}
		job.cancel()
		return nil
	})
}

// Answer lets a job that asked a question go on from where it waits.
func (t *Table) Answer(ref Ref) (Status, error) {
	return t.with(ref, func(job *entry) error {
		if job.status.State != arms.InputRequired {
			return errors.New("the job has asked nothing")
		}
		job.status = Status{Job: ref.Job, State: arms.Working}
		job.answer <- ref.Answer
		return nil
	})
}

func (t *Table) with(ref Ref, change func(*entry) error) (Status, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	job, ok := t.entries[ref.Job]
	if !ok {
		return Status{}, ErrUnknown
	}
	err := change(job)
	return job.status, err
}

package pace

import (
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
	"wirecost/internal/store/measure"
)

// lane holds one target's slots, the queue for them and its samples.
type lane struct {
	*window
	target Target
	// handover passes a turn to an idle worker, whose stack is already grown.
	handover chan turn

	mu     sync.Mutex
	free   int
	queue  []queued
	record TargetRecord
}

type queued struct {
	turn
	since time.Duration
}

func newLane(w *window, target Target) *lane {
	return &lane{
		window:   w,
		target:   target,
		handover: make(chan turn),
		free:     w.load.slots(),
		record: TargetRecord{
			Samples:  make([]measure.Sample, 0, w.load.Operations(w.load.Duration)/w.load.Share.stride()+1),
			Failures: map[arms.Kind]*arms.Failure{},
		},
	}
}

// offer starts a turn or queues it. It never waits, so one stalled target cannot delay another.
func (l *lane) offer(next turn) {
	l.mu.Lock()
	if l.free == 0 {
		l.queue = append(l.queue, queued{next, l.now()})
		l.mu.Unlock()
		return
	}
	l.free--
	l.mu.Unlock()
	select {
	case l.handover <- next:
	default:
		l.workers.Go(func() {
			l.occupy(next)
			for next := range l.handover {
				l.occupy(next)
			}
		})
	}
}

// occupy holds one slot for a turn and then for as long as others wait.
func (l *lane) occupy(first turn) {
	l.perform(first, 0)
	for {
		l.mu.Lock()
		if len(l.queue) == 0 || l.ctx.Err() != nil {
			l.free++
			l.mu.Unlock()
			return
		}
		next := l.queue[0]
		l.queue = l.queue[1:]
		l.mu.Unlock()

		if now := l.now(); now-next.since > l.load.MaxWait {
			l.add(measure.Sample{Seq: next.seq, Due: next.due, Sent: now, Done: now, Wait: now - next.since, Outcome: measure.Shed}, nil)
		} else {
			l.perform(next.turn, now-next.since)
		}
	}
}

// flood keeps every slot busy for the window's duration.
func (l *lane) flood() {
	var count atomic.Int64
	for range l.load.slots() {
		l.workers.Go(func() {
			for now := l.now(); now < l.load.Duration && l.ctx.Err() == nil; now = l.now() {
				l.perform(turn{seq: int(count.Add(1)-1)*l.load.Share.stride() + l.load.Share.Index, due: now}, 0)
			}
		})
	}
}

func (l *lane) perform(turn turn, wait time.Duration) {
	job := l.load.job(turn.seq)
	work := time.Duration(job.WorkMS) * time.Millisecond
	// The last poll may come a whole interval after the work is done.
	op := arms.Op{Context: l.ctx, Deadline: time.Now().Add(work + l.load.Poll + l.load.Timeout), Job: job}
	outcome := l.target.Perform(&op, l.load.Mode, l.load.Poll)

	sample := measure.Sample{
		Seq: turn.seq, Due: turn.due, Sent: outcome.Sent.Sub(l.start), Done: outcome.Done.Sub(l.start),
		Wait: wait, Work: work, Outcome: measure.OK,
	}
	if outcome.Failure == nil && sample.Service() < work/2 {
		sample.Work = 0 // someone else's server that does not know the work time, so all its latency is lag
	}
	if !outcome.FirstEvent.IsZero() {
		sample.FirstEvent = outcome.FirstEvent.Sub(l.start)
	}
	l.add(sample, outcome.Failure)
}

func (l *lane) add(sample measure.Sample, failure *arms.Failure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if failure != nil {
		sample.Outcome = string(failure.Kind)
		if l.record.Failures[failure.Kind] == nil {
			l.record.Failures[failure.Kind] = failure
		}
	}
	l.record.Samples = append(l.record.Samples, sample)
}

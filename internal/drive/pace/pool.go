package pace

import (
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
	"wirecost/internal/store/measure"
	"wirecost/internal/tokens"
)

// pool holds one target's slots, the queue for them and its samples.
type pool struct {
	*window
	target Target
	// idle passes a request to a waiting worker, which is cheaper than a new one because its stack has grown.
	idle chan request
	// names holds what the samples of each step share.
	names []measure.Detail

	mu     sync.Mutex
	free   int
	queue  []queued
	record TargetRecord
}

type queued struct {
	request
	since time.Duration
}

func newPool(w *window, target Target) *pool {
	return &pool{
		window: w,
		target: target,
		idle:   make(chan request),
		free:   w.load.slots(),
		record: TargetRecord{
			Samples:  make([]measure.Sample, 0, w.load.Operations(w.load.Duration)/w.load.Share.stride()+1),
			Failures: map[arms.Kind]*arms.Failure{},
			results:  make([]tokens.Sample, 1),
		},
	}
}

// offer starts a request or queues it. It never waits, so one stalled target cannot delay another.
func (p *pool) offer(next request) {
	p.mu.Lock()
	if p.free == 0 {
		p.queue = append(p.queue, queued{next, p.now()})
		p.mu.Unlock()
		return
	}
	p.free--
	p.mu.Unlock()
	select {
	case p.idle <- next:
	default:
		p.workers.Go(func() {
			p.holdSlot(next)
			for next := range p.idle {
				p.holdSlot(next)
			}
		})
	}
}

// holdSlot performs a request, and then the queued ones until none is left.
func (p *pool) holdSlot(first request) {
	p.perform(first, 0)
	for {
		p.mu.Lock()
		if len(p.queue) == 0 || p.ctx.Err() != nil {
			p.free++
			p.mu.Unlock()
			return
		}
		next := p.queue[0]
		p.queue = p.queue[1:]
		p.mu.Unlock()

		now := p.now()
		if wait := now - next.since; wait > p.load.MaxWait {
			p.add(measure.Sample{
				Seq: next.seq, Due: next.due, Sent: now, Done: now, Wait: wait, Outcome: measure.Shed,
				Detail: p.drawn(next.seq),
			}, &Outcome{})
		} else {
			p.perform(next.request, wait)
		}
	}
}

// runUnpaced keeps every slot busy for the window's duration.
func (p *pool) runUnpaced() {
	var count atomic.Int64
	for range p.load.slots() {
		p.workers.Go(func() {
			for now := p.now(); now < p.load.Duration && p.ctx.Err() == nil; now = p.now() {
				p.perform(request{seq: int(count.Add(1)-1)*p.load.Share.stride() + p.load.Share.Index, due: now}, 0)
			}
		})
	}
}

func (p *pool) perform(next request, wait time.Duration) {
	if p.target.Traffic != nil {
		p.performTraffic(next, wait)
		return
	}
	job := p.load.job(next.seq)
	work := time.Duration(job.WorkMS) * time.Millisecond
	// The last poll may come a whole interval after the work is done.
	op := arms.Op{Context: p.ctx, Deadline: time.Now().Add(work + p.load.Poll + p.load.Timeout), Job: job}
	var outcome Outcome
	if p.target.InSession == nil {
		outcome = p.target.Perform(&op, p.load.Mode, p.load.Poll)
	} else {
		target, scrub := p.target.InSession(next.seq)
		if outcome = target.Perform(&op, p.load.Mode, p.load.Poll); outcome.Failure != nil {
			outcome.Failure = scrubbed(*outcome.Failure, scrub)
		}
		outcome.scrub = scrub
	}
	sample := p.sampleOf(&outcome)
	sample.Seq, sample.Due, sample.Wait, sample.Work = next.seq, next.due, wait, work
	p.add(sample, &outcome)
}

// sampleOf returns a sample with an outcome's times.
func (p *pool) sampleOf(outcome *Outcome) measure.Sample {
	sample := measure.Sample{Sent: outcome.Sent.Sub(p.start), Done: outcome.Done.Sub(p.start), Outcome: measure.OK}
	if !outcome.FirstEvent.IsZero() {
		sample.FirstEvent = outcome.FirstEvent.Sub(p.start)
	}
	return sample
}

func (p *pool) add(sample measure.Sample, outcome *Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure := outcome.Failure; failure != nil {
		sample.Outcome = string(failure.Kind)
		if p.record.Failures[failure.Kind] == nil {
			p.record.Failures[failure.Kind] = failure
		}
	} else if sample.Outcome == measure.OK {
		p.target.noteReply(&p.record.Replies, outcome)
		outcome.addTo(&p.record.results[0])
	}
	p.record.Samples = append(p.record.Samples, sample)
}

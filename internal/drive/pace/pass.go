package pace

import (
	"context"
	"time"

	"wirecost/arms"
	"wirecost/internal/store/measure"
	"wirecost/internal/tokens"
	"wirecost/workloads"
)

// Traffic does the operations of a script or a mix. Many goroutines call it at once.
type Traffic interface {
	// Perform does one operation, and tells the pass of each step.
	Perform(pass *Pass)
	// Drawn returns the name of the call that an operation of a mix makes, by its Load.Number.
	// It returns "" for a script.
	Drawn(number int) string
}

// Pass is one operation of a script or a mix, while it is being done.
type Pass struct {
	Context context.Context
	Load    *Load
	Seq     int
	// Scrub, if set, removes the secrets of a session other than the target's own.
	Scrub func(string) string
	// Failure is that of the step at which the pass ended, if any.
	Failure *arms.Failure

	job workloads.Job
	// pool is nil for a pass outside a window, of which nothing is recorded.
	pool  *pool
	steps []measure.Sample
}

// NewPass returns a pass that belongs to no window.
func NewPass(ctx context.Context, load *Load, seq int) *Pass {
	return &Pass{Context: ctx, Load: load, Seq: seq, job: load.job(seq)}
}

// NewOp returns the Op for a request that starts now.
func (p *Pass) NewOp(ctx context.Context) *arms.Op {
	work := time.Duration(p.job.WorkMS) * time.Millisecond
	return &arms.Op{Context: ctx, Deadline: time.Now().Add(work + p.Load.Poll + p.Load.Timeout), Job: p.job}
}

// Note records how a step went. The index is the step's place in the plan. The
// target is the one that performed it, and nil for a step that has no result.
func (p *Pass) Note(index int, target *Target, outcome *Outcome) {
	step := p.Load.Traffic.Steps[index]
	if outcome.Failure != nil {
		p.Failure = scrubbed(*outcome.Failure, p.Scrub)
		p.Failure.Message = step.Name + ": " + p.Failure.Message
	}
	if p.pool == nil {
		return
	}
	sample := p.pool.sampleOf(outcome)
	sample.Seq, sample.Due, sample.Detail = p.Seq, sample.Sent, &p.pool.names[index]
	if step.Action == arms.ActionCall && step.HangUp == 0 {
		sample.Work = time.Duration(p.job.WorkMS) * time.Millisecond
	}
	if outcome.Failure != nil {
		sample.Outcome = string(outcome.Failure.Kind)
	} else if target != nil {
		p.noteReply(index, target, outcome)
	}
	p.steps = append(p.steps, sample)
}

func (p *Pass) noteReply(index int, target *Target, outcome *Outcome) {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	outcome.scrub = p.Scrub
	target.noteReply(&p.pool.record.Replies, outcome)
	outcome.addTo(&p.pool.record.results[index])
	if outcome.InFirstReply {
		p.pool.record.Calls[index].InFirstReply++
	}
}

// scrubbed returns a failure without the secrets that scrub removes. Scrub may be nil.
func scrubbed(failure arms.Failure, scrub func(string) string) *arms.Failure {
	if scrub != nil {
		clean := arms.Fail(failure.Kind, []byte(scrub(failure.Body)), "%s", scrub(failure.Message))
		failure.Message, failure.Reply, failure.Body = clean.Message, clean.Reply, clean.Body
	}
	return &failure
}

// performTraffic does one operation of a script or a mix.
func (p *pool) performTraffic(next request, wait time.Duration) {
	pass := NewPass(p.ctx, &p.load, next.seq)
	pass.pool = p
	began := p.now()
	p.target.Traffic.Perform(pass)
	if len(pass.steps) == 0 { // interrupted in a first pause
		return
	}
	sample := pass.steps[len(pass.steps)-1]
	if p.load.Traffic.Script {
		// The latency of a pass is the sum of its steps' times.
		sample.Sent, sample.FirstEvent, sample.Work = began, 0, 0
		sample.Detail = &measure.Detail{Steps: pass.steps, Untimed: sample.Done - began}
		for _, step := range pass.steps {
			sample.Detail.Untimed -= step.Service()
			sample.Work += step.Work
		}
	}
	sample.Due, sample.Wait = next.due, wait
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure := pass.Failure; failure != nil && p.record.Failures[failure.Kind] == nil {
		p.record.Failures[failure.Kind] = failure
	}
	p.record.Samples = append(p.record.Samples, sample)
}

// nameSteps prepares the pool for the load's script or mix.
func (p *pool) nameSteps() {
	for _, step := range p.load.Traffic.Steps {
		p.names = append(p.names, measure.Detail{Call: step.Name})
	}
	p.record.Calls = make([]measure.Replies, len(p.names))
	p.record.results = make([]tokens.Sample, len(p.names))
}

// drawn returns the detail of an operation that was never sent.
func (p *pool) drawn(seq int) *measure.Detail {
	if p.target.Traffic == nil || p.load.Traffic.Script {
		return nil
	}
	return &measure.Detail{Call: p.target.Traffic.Drawn(p.load.Number(seq))}
}

// Number chooses an operation's call and input, the same for all arms and drivers. Measured operations count up
// from zero through the whole run. The trial call is -1, and warm-ups count down from there.
func (l Load) Number(seq int) int {
	if l.warming {
		return -2 - l.Used.Warm - seq
	}
	return l.Used.Measured + seq
}

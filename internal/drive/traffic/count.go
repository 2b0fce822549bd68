package traffic

import (
	"context"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/wire"
	"wirecost/internal/store/measure"
)

const (
	// Steps that must be counted after a window are done this often, or less if this time has passed.
	mostCountingPasses = 16
	countingTime       = 200 * time.Millisecond
	// untallied is the share of a link's bytes that may belong to no step, as a server's log messages do.
	untallied = 0.02
)

// Reset forgets all that was counted. No operation may be in flight.
func (a *Arm) Reset(ctx context.Context) {
	a.counted, a.started = make([]measure.Call, len(a.steps)), nil
	for i := range a.steps {
		a.steps[i].ctx, a.steps[i].tally = wire.WithTally(ctx)
	}
}

func (a *Arm) count(index int, counts measure.Counts) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.counted[index] = a.counted[index].Plus(measure.Call{Counts: counts, Counted: 1})
}

// countAlone counts the latest step, if the pass has its session to itself.
func (p *pass) countAlone(index int) {
	if p.alone {
		now := p.session.Counts()
		p.arm.count(index, now.Minus(p.before))
		p.before = now
	}
}

// Counts returns the running total of the arm's traffic. No operation may be in flight.
func (a *Arm) Counts() (sum measure.Counts) {
	for _, open := range a.sessions {
		sum = sum.Plus(open.Counts())
	}
	for _, call := range a.counted {
		sum = sum.Plus(call.Counts)
	}
	return sum
}

// Started returns what the servers of start steps used since Reset, or nil if that is not known.
func (a *Arm) Started() *measure.Usage { return a.started }

// Starved reports whether any session ran out of ports or file descriptors.
func (a *Arm) Starved() bool {
	starved := a.starved
	for _, open := range a.sessions {
		starved = open.Link.Starved() || starved
	}
	return starved
}

// Calls returns the counters of each step but the pauses, for a window with
// this record and this traffic. It may make further calls to count them.
func (a *Arm) Calls(ctx context.Context, record pace.TargetRecord, total measure.Counts) (calls []measure.Call) {
	if a.load.Traffic == nil {
		return nil
	}
	if !a.load.Traffic.Has(arms.ActionConnect) && !a.takeTallies(record.Samples, total) {
		a.countOneByOne(ctx)
	}
	for i, call := range a.counted {
		if call.Name, call.Replies = a.steps[i].Name, record.Calls[i]; a.steps[i].Action != arms.ActionPause {
			calls = append(calls, call)
		}
	}
	return calls
}

// takeTallies takes each step's traffic from its tally, and reports whether the tallies hold all of it.
func (a *Arm) takeTallies(samples []measure.Sample, total measure.Counts) bool {
	sent := map[string]int{}
	for _, sample := range samples {
		if sample.Outcome != measure.Shed && sample.Call() != "" {
			sent[sample.Call()]++
		}
		for _, step := range sample.Steps() {
			sent[step.Call()]++
		}
	}
	missing := total
	for i, step := range a.steps {
		a.counted[i] = measure.Call{Counts: step.tally.Counts(), Counted: sent[step.Name]}
		if len(sent) == 1 && sent[step.Name] > 0 {
			a.counted[i].Counts = total
		}
		missing = missing.Minus(a.counted[i].Counts)
	}
	near := func(missing, all int64) bool { return float64(max(missing, -missing)) <= untallied*float64(all) }
	return missing.Callbacks == 0 && missing.RoundTrips == 0 && near(missing.SentBytes, total.SentBytes) &&
		near(missing.ReceivedBytes, total.ReceivedBytes)
}

// countOneByOne does the steps with nothing else in flight, so that the link's own counts are theirs.
func (a *Arm) countOneByOne(ctx context.Context) {
	clear(a.counted)
	began := time.Now()
	for i := 0; i == 0 || i < mostCountingPasses && time.Since(began) < countingTime && ctx.Err() == nil; i++ {
		p := a.newPass(pace.NewPass(ctx, &a.load, 0))
		p.alone, p.unpaused, p.before = true, true, p.session.Counts()
		number := a.load.Number(i)
		if a.draws == nil {
			p.script(number)
			continue
		}
		for call := range a.steps {
			p.request(call, number)
		}
	}
}

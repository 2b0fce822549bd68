package analysis

import (
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

// evidence is what detectors need from the samples of a part, which are not kept.
type evidence struct {
	// queued counts the operations that waited noticeably for a slot.
	queued      int
	longestWait time.Duration
	// piled counts results at the delayed ACK's timer, and beside those around it.
	piled, beside int
	// buffered counts streams whose first event came with the result.
	buffered int
	// early and late are the median result lag in the first and the last
	// third of the part. Both are zero if that would be too few operations.
	early, late time.Duration
	// backlog is how far the results fell behind their schedule from the first third to the last.
	backlog time.Duration
	// extraDials are those that a growing pool does not explain.
	extraDials int
}

const (
	noticeableWait = 200 * time.Microsecond
	// Linux delays an ACK by 40 ms, rounded up to a tick of its clock.
	pileFrom, pileTo     = 38 * time.Millisecond, 50 * time.Millisecond
	besideFrom, besideTo = 20 * time.Millisecond, 70 * time.Millisecond
	// A shorter job cannot tell a buffered stream from a busy machine.
	shortestStream = 50 * time.Millisecond
	fewestPerThird = 10
	spareDials     = 4
)

func evidenceOf(samples []measure.Sample, p *part, condition plan.Condition, arm plan.Arm) evidence {
	var e evidence
	for _, sample := range samples {
		if sample.Outcome != measure.Shed && sample.Wait > noticeableWait {
			e.queued, e.longestWait = e.queued+1, max(e.longestWait, sample.Wait)
		}
		if !succeeded(sample) {
			continue
		}
		switch unexplained := sample.Service() - sample.Work - arm.Handicap; {
		case pileFrom <= unexplained && unexplained <= pileTo:
			e.piled++
		case besideFrom <= unexplained && unexplained <= besideTo:
			e.beside++
		}
		if condition.Mode == arms.Streaming && looksBuffered(sample, arm) {
			e.buffered++
		}
	}
	third := len(samples) / 3
	early := sortedTimes(samples[:third], succeeded, measure.Sample.ResultLag)
	late := sortedTimes(samples[len(samples)-third:], succeeded, measure.Sample.ResultLag)
	if min(len(early), len(late)) >= fewestPerThird {
		e.early, e.late = time.Duration(stats.Quantile(early, 0.5)), time.Duration(stats.Quantile(late, 0.5))
	}
	if condition.Rate > 0 {
		e.backlog = backlogOf(samples)
	}
	if condition.Connection == plan.Reuse && p.Counts.Dials > spareDials && !condition.Traffic.Has(arms.ActionConnect) {
		// A failure may cost a connection, and a callback needs one of its own.
		pool := mostInFlight(samples) + condition.Sessions
		if condition.Mode == arms.Push {
			pool *= 2
		}
		e.extraDials = int(p.Counts.Dials) - pool - p.Failed - spareDials
	}
	return e
}

func mostInFlight(samples []measure.Sample) int {
	starts := sortedTimes(samples, succeeded, func(s measure.Sample) time.Duration { return s.Sent })
	ends := sortedTimes(samples, succeeded, func(s measure.Sample) time.Duration { return s.Done })
	most := 0
	for i, start := range starts {
		ended, _ := slices.BinarySearch(ends, start)
		most = max(most, i+1-ended)
	}
	return most
}

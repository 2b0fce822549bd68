package analysis

import (
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

// signs is the evidence for warnings that needs the samples of a part.
type signs struct {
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

func signsOf(samples []measure.Sample, p *part, condition plan.Condition, arm plan.Arm) signs {
	var s signs
	for _, sample := range samples {
		if sample.Outcome != measure.Shed && sample.Wait > noticeableWait {
			s.queued, s.longestWait = s.queued+1, max(s.longestWait, sample.Wait)
		}
		if !succeeded(sample) {
			continue
		}
		switch unexplained := sample.Service() - sample.Work - arm.Handicap; {
		case pileFrom <= unexplained && unexplained <= pileTo:
			s.piled++
		case besideFrom <= unexplained && unexplained <= besideTo:
			s.beside++
		}
		if condition.Mode == arms.Streaming && sample.Work >= shortestStream &&
			sample.FirstEvent-sample.Sent > sample.Work/2 && sample.Done-sample.FirstEvent < sample.Work/10 {
			s.buffered++
		}
	}
	third := len(samples) / 3
	early := sortedClock(samples[:third], succeeded, measure.Sample.ResultLag)
	late := sortedClock(samples[len(samples)-third:], succeeded, measure.Sample.ResultLag)
	if min(len(early), len(late)) >= fewestPerThird {
		s.early, s.late = time.Duration(stats.Quantile(early, 0.5)), time.Duration(stats.Quantile(late, 0.5))
	}
	if condition.Connection == plan.Reuse && p.Counts.Dials > spareDials {
		// A failure may cost a connection, and a callback needs one of its own.
		pool := mostInFlight(samples)
		if condition.Mode == arms.Push {
			pool *= 2
		}
		s.extraDials = int(p.Counts.Dials) - pool - p.Failed - spareDials
	}
	return s
}

func mostInFlight(samples []measure.Sample) int {
	starts := sortedClock(samples, succeeded, func(s measure.Sample) time.Duration { return s.Sent })
	ends := sortedClock(samples, succeeded, func(s measure.Sample) time.Duration { return s.Done })
	most := 0
	for i, start := range starts {
		ended, _ := slices.BinarySearch(ends, start)
		most = max(most, i+1-ended)
	}
	return most
}

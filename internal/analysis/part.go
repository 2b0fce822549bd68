package analysis

import (
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// part is what is kept of an arm's samples in one window.
type part struct {
	store.Part // without its Samples
	Outcomes
	round  int
	errors map[string]int
	// These times are sorted. All but sendLag are of right results only, and of none that a long stall of the driver
	// delayed.
	latency, service, sendLag, firstEvent, resultLag []time.Duration
	// netLag is resultLag, except that a polled job's is without the waits between its polls.
	netLag []time.Duration
	// polled says that the part's jobs were polled for, and could outlast a poll.
	polled bool
	// polls is how many a job usually took.
	polls int
	// cold says that each operation started a server.
	cold bool
	// jobs are in the order of Seq, and kept only where operations are paired one by one.
	jobs []job
	// calls has a part for each call of a mix or timed step of a script.
	calls []*part
	// skippedWork counts the results that came sooner than their job could end.
	skippedWork int
	// span is the time in which the results were achieved.
	span time.Duration
	// baseline is the part that this one is paired with, if any.
	baseline *part
	// windowCPU is what the driver and all servers of the window used.
	windowCPU time.Duration
	evidence  evidence
	stalls    stallEvidence
}

func reduce(stored store.Part, round int, condition plan.Condition, arm plan.Arm) *part {
	p := &part{Part: stored, round: round, errors: map[string]int{}}
	samples := p.countSkippedWork(stored.Samples, condition)
	p.Samples, p.Offered, p.cold = nil, len(samples), condition.Traffic.Has(arms.ActionStart)
	var waited, worked bool
	for _, sample := range samples {
		switch sample.Outcome {
		case measure.OK:
			p.OK++
		case measure.Shed:
			p.Shed++
		default:
			p.Failed++
			p.errors[sample.Outcome]++
		}
		waited, worked = waited || sample.Wait != 0, worked || sample.Work != 0
	}

	if condition.Rate > 0 {
		sent := func(s measure.Sample) bool { return s.Outcome != measure.Shed }
		p.sendLag = sortedTimes(samples, sent, measure.Sample.SendLag)
	}
	samples = p.withoutStalls(samples)
	// Times that are the same share their memory.
	p.latency = sortedTimes(samples, succeeded, measure.Sample.Latency)
	p.service, p.resultLag = p.latency, p.latency
	if waited {
		p.service = sortedTimes(samples, succeeded, measure.Sample.Service)
	}
	if worked {
		p.resultLag = sortedTimes(samples, succeeded, measure.Sample.ResultLag)
	}
	p.netLag, p.polled = p.resultLag, condition.Mode == arms.Polling && condition.Work+condition.Jitter >= condition.Poll
	if polls := ratio(int(p.Counts.RoundTrips), p.Sent()) - 1; condition.Mode == arms.Polling && polls >= 0.5 {
		p.netLag, p.polls = withoutWaits(samples, condition.Poll, polls), int(polls+0.5)
	}
	if pairsOperations(condition) {
		p.jobs = jobsOf(samples)
	}
	if condition.Mode == arms.Streaming || condition.Mode == arms.Push {
		p.firstEvent = sortedTimes(samples,
			func(s measure.Sample) bool { return succeeded(s) && s.FirstEvent != 0 },
			untilFirstEvent)
	}
	p.span = p.spanOf(samples, condition)
	p.evidence = evidenceOf(samples, p, condition, arm)
	return p
}

// withoutWaits returns the sorted latencies of polled jobs, less the waits that their lengths call for. What is left
// is the time in requests, and any further wait that a late server caused. Polls is the mean for one job.
func withoutWaits(samples []measure.Sample, interval time.Duration, polls float64) []time.Duration {
	waits := func(s measure.Sample) time.Duration {
		return min(max((s.Work+interval-1)/interval, 1), s.Service()/interval) * interval
	}
	all := sortedTimes(samples, succeeded, waits)
	// Requests take time too, so a job of many polls makes fewer than its length calls for.
	spared := max(ratio(total(all, func(d time.Duration) time.Duration { return d }), time.Duration(len(all)))-
		polls*float64(interval), 0)
	return sortedTimes(samples, succeeded,
		func(s measure.Sample) time.Duration { return s.Latency() - waits(s) + time.Duration(spared) })
}

func succeeded(s measure.Sample) bool { return s.Outcome == measure.OK }

func sortedTimes(
	samples []measure.Sample, keep func(measure.Sample) bool, read func(measure.Sample) time.Duration,
) []time.Duration {
	times := make([]time.Duration, 0, len(samples))
	for _, sample := range samples {
		if keep(sample) {
			times = append(times, read(sample))
		}
	}
	slices.Sort(times)
	return times
}

// spanOf returns the cell's duration, stretched by as much as results came
// late. In a paced cell the time that an operation needs anyway is not
// lateness, or the drain of a long job would read as a rate that was missed.
// An unpaced cell keeps its slots busy until the last result.
func (p *part) spanOf(samples []measure.Sample, condition plan.Condition) time.Duration {
	span := condition.Duration
	for _, sample := range samples {
		switch {
		case !succeeded(sample):
		case condition.Rate == 0:
			span = max(span, sample.Done)
		default:
			span = max(span, sample.Sent, sample.Done-sample.Untimed()-sample.Work-p.resultLag[0]-condition.Poll)
		}
	}
	return span
}

// pair finds, among the parts of a block, the one of the baseline arm that
// shared this part's window or, if none did, the baseline's own.
func (p *part) pair(block []*part, baseline *string) {
	p.windowCPU = p.DriverCPU
	for _, other := range block {
		beside := other.Window == p.Window
		if beside && other.Server != nil {
			p.windowCPU += other.Server.CPU
		}
		if baseline != nil && other.Arm == *baseline && (beside || p.baseline == nil && !other.Reference) {
			p.baseline = other
		}
	}
}

// quantile is in microseconds, and nil if there are no times.
func quantile(sorted []time.Duration, q float64) *float64 {
	return Known(Micros(stats.Quantile(sorted, q)))
}

// ratio is zero for an empty whole, since JSON has no NaN.
func ratio[T ~int | ~int64 | ~float64](share, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(share) / float64(whole)
}

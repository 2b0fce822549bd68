package analysis

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

// Bounds are the ends of an interval. Both are nil with too few rounds.
type Bounds struct {
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

// include stretches the bounds, if there are any, to hold a range.
func (b *Bounds) include(low, high float64) {
	if b.Low != nil {
		b.Low, b.High = new(min(*b.Low, low)), new(max(*b.High, high))
	}
}

// Overhead is what an arm adds to a typical operation of its baseline.
type Overhead struct {
	P50 float64 `json:"p50"`
	Bounds
	Rounds int `json:"rounds"`
}

// Distinct reports whether there is an interval and it rules out zero.
func (o *Overhead) Distinct() bool { return o != nil && o.Low != nil && (*o.Low > 0 || *o.High < 0) }

// Floor is the overhead at the tenth percentile: the cost on operations that
// nothing disturbed. A busy machine moves it far less than it moves the median.
type Floor struct {
	P10 float64 `json:"p10"`
	Bounds
}

// Overhead returns the floor in the form of an overhead, or nil for nil.
func (f *Floor) Overhead() *Overhead {
	if f == nil {
		return nil
	}
	return &Overhead{P50: f.P10, Bounds: f.Bounds}
}

// Ratio is an arm's median latency over its baseline's.
type Ratio struct {
	P50 float64 `json:"p50"`
	Bounds
}

// estimate is the one place where a figure of each round becomes a value with an interval.
func estimate(p *plan.Plan, perRound []float64) (float64, Bounds) {
	interval := stats.Estimate(perRound, Confidence)
	if !p.Precision.IsZero() {
		// The run looked at its intervals to decide when to stop, and they must allow for that.
		interval = interval.Anytime()
	}
	return interval.Value, Bounds{Known(interval.Low), Known(interval.High)}
}

// pairsOperations reports whether each operation is compared with the same one on the baseline, and not their medians.
// Long jobs differ in length by far more than any overhead, and the median of a mix may fall between two kinds of call.
// In a serial load the two come within milliseconds, so that pairing them cancels the machine's shifts of speed.
// But inputs from a file are not alike, and the few at the median may get slower while most pairs stay level.
func pairsOperations(c plan.Condition) bool {
	return c.Work > 0 || isMix(c) || c.Serial && !c.Traffic.HasInputs()
}

// job is one right result, kept to be paired with the same job on the baseline.
type job struct {
	seq int
	// first is zero if no event came before the result.
	work, lag, first time.Duration
}

func jobsOf(samples []measure.Sample) (jobs []job) {
	for _, sample := range samples {
		if succeeded(sample) {
			jobs = append(jobs, job{seq: sample.Seq, work: sample.Work, lag: sample.ResultLag()})
			if sample.FirstEvent != 0 {
				jobs[len(jobs)-1].first = untilFirstEvent(sample)
			}
		}
	}
	return jobs
}

func untilFirstEvent(s measure.Sample) time.Duration { return s.FirstEvent - s.Sent + s.Wait }

// pairs yields each job that both a part and its baseline's finished, with the baseline's.
func (p *part) pairs(yield func(own, other job) bool) {
	others := p.baseline.jobs
	for _, own := range p.jobs {
		for len(others) > 0 && others[0].seq < own.seq {
			others = others[1:]
		}
		if len(others) > 0 && others[0].seq == own.seq && others[0].work == own.work && !yield(own, others[0]) {
			return
		}
	}
}

// jobDifferences returns how much later each result came than on the baseline.
func (p *part) jobDifferences() (differences []float64) {
	for own, other := range p.pairs {
		differences = append(differences, Micros(own.lag-other.lag))
	}
	return differences
}

// pairedTimes returns the median differences of the pairs. A result has none unless any waits for a poll cancel.
func (p *part) pairedTimes() Values {
	var firsts []float64
	for own, other := range p.pairs {
		if own.first != 0 && other.first != 0 {
			firsts = append(firsts, Micros(own.first-other.first))
		}
	}
	times := Values{FirstEvent: Known(stats.Median(firsts))}
	if !p.polled && p.polls == p.baseline.polls {
		times[P50] = Known(stats.Median(p.jobDifferences()))
		times[ResultLag] = times[P50]
	}
	return times
}

// lagDifference is a part's result lag minus its baseline's at a quantile, or nil if either has no result.
func (p *part) lagDifference(q float64) *float64 {
	return Known(Micros(stats.Quantile(p.resultLag, q)) - Micros(stats.Quantile(p.baseline.resultLag, q)))
}

// polled reports whether results wait for the next poll.
func (c *cellData) polled() bool { return c.Mode == arms.Polling && c.Work > 0 }

// roundOverhead is what the arm added in one round, or nil if that is not known.
//
// A polled job needs the mean. Each poll of a slower arm comes a little later
// than the one before, so most results are several overheads late, and the few
// that an earlier poll now catches are a whole interval early. The median would
// count only the first kind.
func (c *cellData) roundOverhead(p *part) *float64 {
	switch {
	case p.baseline == nil:
		return nil
	case !pairsOperations(c.condition):
		return p.lagDifference(0.5)
	case c.polled():
		return Known(stat.Mean(p.jobDifferences(), nil))
	}
	return Known(stats.Median(p.jobDifferences()))
}

// compareWithBaseline fills in the overhead, the ratio and the floor.
func (c *cellData) compareWithBaseline() {
	var paired []*part
	var ratios []float64
	for i, p := range c.parts {
		if round := &c.PerRound[i]; !c.OverheadBarred {
			if round.Overhead = c.roundOverhead(p); round.Overhead != nil {
				paired, ratios = append(paired, p), append(ratios, 1 + *round.Overhead / *round.BaselineP50)
			}
			if p.baseline != nil {
				round.paired = p.pairedTimes()
			}
		}
	}
	if len(paired) == 0 {
		return
	}
	c.Overhead = &Overhead{Rounds: len(paired)}
	c.Overhead.P50, c.Overhead.Bounds = estimate(&c.header.Plan, c.Overheads())
	if c.Work > 0 {
		c.widenForLongJobs(paired)
	}
	c.Ratio = c.ratio(paired, ratios)
	if !c.polled() && supports(min(c.Latency.Samples, total(paired, baselineSamples)), 0.1) {
		c.Floor = &Floor{}
		floors := collect(paired, func(p *part) *float64 { return p.lagDifference(0.1) })
		c.Floor.P10, c.Floor.Bounds = estimate(&c.header.Plan, floors)
	}
}

func baselineSamples(p *part) int { return len(p.baseline.latency) }

func baselinesOf(parts []*part) (baselines []*part) {
	for _, p := range parts {
		baselines = append(baselines, p.baseline)
	}
	return baselines
}

// widenForLongJobs makes the interval hold two things that the rounds' scatter can miss.
func (c *cellData) widenForLongJobs(paired []*part) {
	// A reader who subtracts the two result lags must not get another answer.
	lags := *quantileOf(resultLags, 0.5)(paired) - *quantileOf(resultLags, 0.5)(baselinesOf(paired))
	c.Overhead.include(lags, lags)
	if c.polled() {
		// One job that another poll catches moves the mean by poll/jobs. Three
		// such jobs may be expected and none seen, once in twenty runs.
		jobs := total(paired, func(p *part) int { return len(p.jobDifferences()) })
		c.pollMargin = 3 * c.Poll / float64(jobs)
		mean := stat.Mean(c.Overheads(), nil)
		c.Overhead.include(min(mean, c.Overhead.P50)-c.pollMargin, max(mean, c.Overhead.P50)+c.pollMargin)
	}
}

// ratio estimates the rounds' ratios by their logarithms. A long job's is its
// overhead in proportion to the baseline's latency, so that the two agree.
func (c *cellData) ratio(paired []*part, perRound []float64) *Ratio {
	value, bounds := estimate(&c.header.Plan, stats.Logs(perRound))
	scale := math.Exp
	if c.Work > 0 {
		latency := *P50.Info().read(baselinesOf(paired))
		value, bounds, scale = c.Overhead.P50, c.Overhead.Bounds, func(us float64) float64 { return 1 + us/latency }
	}
	if Known(scale(value)) == nil {
		return nil
	}
	if bounds.Low != nil {
		bounds = Bounds{new(scale(*bounds.Low)), new(scale(*bounds.High))}
	}
	return &Ratio{scale(value), bounds}
}

package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

const (
	// mostFailures is the share of failed operations past which the rest say too little about a cell.
	mostFailures = 0.2
	// instant is the time, in microseconds, under which a step is mostly the driver's own work and gets no verdict.
	instant = 150
	// garbageCopies is how many copies of a message a peak may hold or not, as the collector happens to run.
	garbageCopies = 16
	// nodeGarbage is how far apart the peaks of two equal Node servers lie under load, in about one round of four.
	nodeGarbage = 40 << 20
)

// Change is the verdict on one metric of a Pair. What is not known is nil.
type Change struct {
	Metric  analysis.Metric `json:"metric"`
	Verdict Verdict         `json:"verdict"`
	Decides bool            `json:"decides"`

	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	// LagBefore and LagAfter are set for a time of long or polled jobs. They leave out the job's own
	// length and the waits between polls, and the change is then the one between them.
	LagBefore *float64 `json:"lag_before,omitempty"`
	LagAfter  *float64 `json:"lag_after,omitempty"`
	// RatioBefore and RatioAfter are set for a time or an allocation in two runs. Each is
	// a multiple of its run's baseline, and the change is then the one between them.
	RatioBefore *float64 `json:"ratio_before,omitempty"`
	RatioAfter  *float64 `json:"ratio_after,omitempty"`
	// Size is a share of the cost before or, for failures, of the operations. For a metric that is near zero it is
	// a difference, in the metric's unit.
	Size    *float64 `json:"change"`
	AtLeast *float64 `json:"at_least"`
	AtMost  *float64 `json:"at_most"`
	// Threshold is the rise that matters here, which the metric, its size and the scenario may have widened.
	// It has the form of Size.
	Threshold Threshold `json:"threshold"`

	// Kinds names the handles that the newer side retains.
	Kinds []string `json:"kinds,omitempty"`

	// Doubt says why a change is undecided, if that is not for noise.
	Doubt        string `json:"doubt,omitempty"`
	RoundsNeeded int    `json:"rounds_needed,omitempty"`
	// TooFewSamples marks a tail figure that the rounds are too short for. It has no values and does not decide.
	TooFewSamples bool `json:"too_few_samples,omitempty"`

	// These are logarithms of ratios, unless the metric is failures or near zero. The estimate sets the most extreme
	// rounds aside. The value is the estimate's or, for a tail, that of all rounds pooled, as the report has it.
	// A change is never the same while its untrimmed mean is past the limit, so that a few bad rounds cannot hide.
	estimate                stats.Interval
	value, untrimmed, limit float64
}

// Judged returns the two figures that the verdict is about.
func (c *Change) Judged() (before, after *float64) {
	if c.LagBefore != nil || c.LagAfter != nil {
		return c.LagBefore, c.LagAfter
	}
	return c.Before, c.After
}

// Label names the metric in a sentence.
func (c *Change) Label() string {
	if c.LagAfter != nil && c.Metric.Info().Quantile > 0 {
		return c.Metric.Label() + " lag"
	} else if len(c.Kinds) > 0 {
		return "retained " + english.WordSeries(c.Kinds, "and")
	}
	return c.Metric.Label()
}

// Proved reports whether the cost was shown to have moved by more than the threshold, either way.
func (c *Change) Proved() bool { return c.Verdict == Worse || c.Verdict == Better }

// RoundsDisagree reports whether most rounds are on one side of the threshold, and a few carry the whole to the other.
func (c *Change) RoundsDisagree() bool {
	return (c.estimate.Value > c.limit) != (max(c.value, c.untrimmed) > c.limit)
}

// estimator fills in the estimate, the value and the untrimmed mean of a change.
type estimator func(*Change)

// fromBaseline estimates a subject's change from its baseline in the same rounds.
func fromBaseline(subject *Subject) estimator {
	return func(c *Change) {
		changes := stats.Logs(subject.Ratios(c.Metric))
		if c.Metric.Info().NearZero {
			changes = subject.Differences(c.Metric)
		}
		c.estimate, c.untrimmed = stats.Estimate(changes, analysis.Confidence), stat.Mean(changes, nil)
		c.setValue(subject.pooledRatio(c.Metric))
	}
}

// fromOlder estimates a cell's change from one run to another. Times count in proportion to each run's baseline.
func fromOlder(before, after *Subject) estimator {
	return func(c *Change) {
		series := analysis.Rounds.Series
		if relative(c.Metric) {
			series = analysis.Rounds.Ratios
			c.RatioBefore, c.RatioAfter = before.InProportion(c.Metric), after.InProportion(c.Metric)
		}
		is, was := series(after.Rounds, c.Metric), series(before.Rounds, c.Metric)
		if !c.Metric.Info().NearZero {
			is, was = stats.Logs(is), stats.Logs(was)
		}
		c.estimate = stats.Difference(is, was, analysis.Confidence)
		c.untrimmed = stat.Mean(is, nil) - stat.Mean(was, nil)
		c.setValue(after.pooledRatio(c.Metric) / before.pooledRatio(c.Metric))
	}
}

// setValue takes the ratio of the pooled figures, which is NaN unless the metric is a tail.
func (c *Change) setValue(pooledRatio float64) {
	if c.value = math.Log(pooledRatio); analysis.Known(c.value) == nil {
		c.value = c.estimate.Value
	}
}

// add takes in a pair, with a change for each of some metrics.
func (r *Comparison) add(pair Pair, metrics []analysis.Metric, estimate estimator) {
	if pair.After.Condition.Untimed {
		if pair.Call != "" {
			return
		}
		metrics = analysis.Filter(metrics, untimed)
	}
	if pair.Before.workSkipped || pair.After.workSkipped {
		metrics = slices.DeleteFunc(slices.Clone(metrics), relative)
		if !pair.Control && slices.ContainsFunc(r.Gate, relative) {
			r.unfit(&pair, "The times of %s cannot be compared, since a server skipped the work.", pair.After)
		}
	}
	if r.hasNewSlowGroup(&pair) && pair.Call == "" && pair.highestTail() == "" {
		r.unfit(&pair, "%s has a new group of slow operations, and its rounds are too short to judge that: "+
			"raise --duration or --rate.", pair.After)
	}
	was, is := *pair.Before.Figure(analysis.Failures), *pair.After.Figure(analysis.Failures)
	// A server that is spared some operations needs less of everything, so no other cost makes up for their loss.
	costsDecide := slices.ContainsFunc(r.Gate, func(metric analysis.Metric) bool { return metric != analysis.Failures })
	unjudged := !slices.Contains(r.Gate, analysis.Failures) && math.Abs(is-was) > float64(r.Threshold)
	if !pair.Control && (is > mostFailures || was > mostFailures && costsDecide || unjudged) {
		r.unfit(&pair, "%s cannot pass while so many operations fail: %s → %s.", pair.After,
			analysis.Failures.Format(&was), analysis.Failures.Format(&is))
	} else if !pair.Control && is > 0 && was > 0 && pair.Call == "" {
		r.Caveats = append(r.Caveats, fmt.Sprintf("Operations fail on both sides, and times leave them out: "+
			"%s → %s in %s.", analysis.Failures.Format(&was), analysis.Failures.Format(&is), pair.After))
	}
	for _, metric := range metrics {
		if change, ok := r.change(&pair, metric, estimate); ok {
			pair.Changes = append(pair.Changes, change)
		}
	}
	r.Cells = append(r.Cells, pair)
}

// unfit keeps a pair from passing, for a reason that more rounds would not mend. Its calls do not repeat the reason.
func (r *Comparison) unfit(pair *Pair, format string, args ...any) {
	if pair.Unfit = fmt.Sprintf(format, args...); pair.Call == "" || len(r.Gaps) == 0 {
		r.gap("%s", pair.Unfit)
	}
}

// change returns false for a metric that cells of this kind do not have.
func (r *Comparison) change(pair *Pair, metric analysis.Metric, estimate estimator) (Change, bool) {
	before, after := pair.Before, pair.After
	c := Change{Metric: metric, Before: before.Figure(metric), After: after.Figure(metric)}
	c.LagBefore, c.LagAfter = before.Lags[metric], after.Lags[metric]
	c.Decides = r.decides(pair, &c)
	switch absent := cmp.Or(after.Absent[metric], before.Absent[metric]); {
	case r.decidingOnly && !c.Decides:
		return c, false
	case metric == analysis.Failures:
		c.estimate = stats.Difference(after.Series(metric), before.Series(metric), analysis.Confidence)
	// A stream need have no event before its result, so two sides without one lack nothing.
	case c.Decides && absent != "" && metric != analysis.FirstEvent:
		c.Doubt, r.lacksFigure = absent, r.lacksFigure || metric.Info().OfServer && !pair.metered()
	case metric.Info().NearZero:
		if c.Before == nil || c.After == nil {
			return c, false
		}
		if metric == analysis.RetainedHandles {
			c.Kinds = after.RetainedKinds
		}
		c.limit = max(float64(r.ThresholdOf(metric))*(*c.Before), metric.LeastIn(after.Condition), blur(before, metric))
		c.Threshold = Threshold(c.limit)
		estimate(&c)
	case (metric.Info().Optional || pair.Call != "") && below(c.Before, 0) && below(c.After, 0):
		return c, false
	case !before.Support(metric) || !after.Support(metric):
		if c.Decides {
			r.skip(after, fmt.Sprintf("%s takes %d results a round", metric.Label(), metric.Info().Samples))
		}
		c = Change{Metric: metric, TooFewSamples: true}
	default:
		c.Threshold = r.thresholdIn(pair, &c)
		c.limit = math.Log1p(float64(c.Threshold))
		// A clock that is too coarse for a round gives no estimate, and more rounds would not mend that.
		if estimate(&c); c.estimate.Rounds == 0 && r.harm(metric) != nil {
			c.Decides = false
		}
	}
	return c, true
}

func (r *Comparison) thresholdIn(pair *Pair, c *Change) Threshold {
	threshold, load := r.ThresholdOf(c.Metric), pair.After.Condition
	if _, own := r.Thresholds[c.Metric]; !own && (relative(c.Metric) || c.Metric == analysis.Memory) {
		threshold = max(threshold, Threshold(load.Threshold))
	}
	if harm := r.harm(c.Metric); harm != nil && !below(c.Before, 0) {
		least := harm.Least
		if c.Metric == analysis.Memory {
			least = max(least, garbageCopies*float64(load.Payload))
			if pair.After.Arm.HasJIT() && !load.OnlyStarts() {
				least = max(least, nodeGarbage)
			}
		}
		threshold = max(threshold, Threshold(least / *c.Before))
	}
	return threshold
}

// blur is the least rise that can be told from how a server differs from itself. Resident memory under a collector
// moves by many kilobytes an operation, and no number of rounds that a gate has time for would rule out less.
func blur(before *Subject, metric analysis.Metric) float64 {
	const deviations = 3
	own := stats.Estimate(before.Series(metric), analysis.Confidence)
	return deviations * own.StdErr * math.Sqrt(own.DF+1)
}

func (p *Pair) metered() bool {
	return p.Before.Figure(analysis.CPU) != nil && p.After.Figure(analysis.CPU) != nil
}

// below reports whether a figure is missing, or no more than a limit.
func below(figure *float64, limit float64) bool { return figure == nil || *figure <= limit }

func (r *Comparison) decides(pair *Pair, c *Change) bool {
	switch {
	case pair.Control:
		return false
	case pair.Call != "" && relative(c.Metric) && below(c.Before, instant) && below(c.After, instant):
		return false
	case r.Gated && pair.After.Condition.OnlyStarts() && relative(c.Metric):
		return false // these times repeat the metric start, whose threshold suits them
	case pair.Call != "" && c.Metric == analysis.Bytes && below(pair.Before.Figure(analysis.RoundTrips), 0) &&
		below(pair.After.Figure(analysis.RoundTrips), 0):
		return false // a step that sends nothing may be charged the last bytes of the reply before it
	case r.Gated && c.Metric == analysis.FirstEvent && pair.After.Condition.Steps >= plan.ManySteps:
		return false // a server that never pauses keeps the core, so its first event is read whenever it yields
	case r.harm(c.Metric) != nil && !pair.showsHarm(c):
		return false
	case r.hasNewSlowGroup(pair) && c.Metric == pair.highestTail():
		return true
	}
	return slices.Contains(r.Gate, c.Metric)
}

// showsHarm reports whether a metric that nobody asked for is fit to decide in this pair.
func (p *Pair) showsHarm(c *Change) bool {
	// A server may keep each task, and then takes more memory for getting more done.
	moreLoad := p.After.armLoad > 1.1*p.Before.armLoad
	// Two runs have no baseline for a start, to tell a slower machine from a slower server.
	return c.Before != nil && c.After != nil && p.After.TwinOf == "" && (c.Metric != analysis.Memory || !moreLoad) &&
		(c.Metric != analysis.ColdStart || p.After.baseline == p.Before)
}

// hasNewSlowGroup reports whether the median decides, and misses a slow group that only the newer side has.
func (r *Comparison) hasNewSlowGroup(pair *Pair) bool {
	return !pair.Control && pair.After.twoSpeeds && !pair.Before.twoSpeeds && slices.Contains(r.Gate, analysis.P50)
}

// highestTail is the percentile that shows a slow group: p95, or p90 in shorter rounds, or else none.
func (p *Pair) highestTail() analysis.Metric {
	for _, tail := range []analysis.Metric{analysis.P95, analysis.P90} {
		if p.Before.Support(tail) && p.After.Support(tail) {
			return tail
		}
	}
	return ""
}

func (c *Change) judgeCost(by rule) {
	c.Verdict = Undecided
	if c.estimate.Rounds == 0 {
		return
	}
	verdict, atLeast, atMost := by.judge(c)
	c.Verdict, c.Size = verdict, c.shown(c.value)
	if c.estimate.Bounded {
		c.AtLeast, c.AtMost = c.shown(atLeast), c.shown(atMost)
	}
}

// shown turns a figure of the estimate into the form that Size has.
func (c *Change) shown(figure float64) *float64 {
	if c.Metric.Info().NearZero {
		return analysis.Known(figure)
	}
	return analysis.Known(math.Expm1(figure))
}

// Weight puts a Size or a bound on a scale that all metrics share. A difference that just matters weighs its threshold.
func (c *Change) Weight(size float64) float64 {
	if c.Metric.Info().NearZero && c.limit > 0 {
		return size / c.limit * c.Metric.Info().Harm.Threshold
	}
	return size
}

// judgeFailures knows no threshold: one failure is news if the other arm had none in any cell. If both arms fail now
// and then, chance decides in which cells, so a rise must stand out from the scatter of the rounds.
func (c *Change) judgeFailures(by rule, pair *Pair) {
	before, after, rise := *c.Before, *c.After, by.proof(c.estimate)
	c.Size = analysis.Known(after - before)
	began := before == 0 && (!pair.Before.armFails || after > mostFailures)
	ended := after == 0 && (!pair.After.armFails || before > mostFailures)
	switch {
	case after > before && (began || rise.Low > 0):
		c.Verdict = Worse
	case after > before:
		c.Verdict = Undecided
	case after < before && (ended || rise.High < 0):
		c.Verdict = Better
	default:
		c.Verdict = Same
	}
}

// Package compare says whether a cost went up, in a way that CI can trust. It
// has three answers and never rounds the third to one of the others: worse, no
// worse than the threshold, or not known from these rounds.
//
// A Comparison sets cells side by side in Pairs: an arm and its baseline in one
// run (Within), or a cell and the same cell in an older run (Between). Each Pair
// has a Change for each metric that analysis declares, and rule.go turns its
// interval into a verdict.
package compare

import (
	"errors"
	"fmt"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/stats"
)

// Options says what counts as a regression.
type Options struct {
	Threshold Threshold `json:"threshold"`
	Gate      Gate      `json:"gate"`
}

// Comparison is the verdict on one or two runs. Its JSON form is the output of --format json.
type Comparison struct {
	Format  int     `json:"format"`
	Verdict Verdict `json:"verdict"`
	Options
	// Runs holds one folder, or the older and the newer.
	Runs     []string `json:"runs"`
	Baseline string   `json:"baseline"`
	// RoundsNeeded is about how many rounds would decide, or zero.
	RoundsNeeded int    `json:"rounds_needed,omitempty"`
	Cells        []Pair `json:"cells"`
	// Gaps are what should have been compared and could not be. A result with one never passes.
	Gaps []string `json:"gaps"`
	// Skipped names the cells that had nothing to be compared with.
	Skipped []string `json:"skipped"`
	// Differences are in machine, plan, SDK or protocol revision.
	Differences []string `json:"differences"`
	Warnings    []string `json:"warnings"`

	// Caveats are the differences that the answer must mention.
	Caveats []string `json:"-"`
	// Arms and Baselines are those of the newest run.
	Arms      []string `json:"-"`
	Baselines []string `json:"-"`

	// sequential says that a run had a precision.
	sequential bool
}

// Pair is a cell judged against another: the baseline's, or its own in an older run.
type Pair struct {
	Condition string   `json:"condition"`
	Arm       string   `json:"arm"`
	Against   string   `json:"against"`
	Control   bool     `json:"control,omitempty"`
	Changes   []Change `json:"metrics"`

	Before *Subject `json:"-"`
	After  *Subject `json:"-"`
	// untimed says that times should decide, and could not be compared.
	untimed bool
}

// Change is the verdict on one metric of a Pair. What is not known is nil.
type Change struct {
	Metric  analysis.Metric `json:"metric"`
	Verdict Verdict         `json:"verdict"`
	Decides bool            `json:"decides"`

	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	// Size is a share of the cost before or, for failures, of the operations.
	Size    *float64 `json:"change"`
	AtLeast *float64 `json:"at_least"`
	AtMost  *float64 `json:"at_most"`

	RoundsNeeded int `json:"rounds_needed,omitempty"`
	// TooFewSamples marks a tail figure that the rounds are too short for. It has no values and does not decide.
	TooFewSamples bool `json:"too_few_samples,omitempty"`

	estimate stats.Interval
}

func newComparison(options Options, runs ...*Side) *Comparison {
	newest := runs[len(runs)-1]
	r := &Comparison{
		Format: 1, Options: options, Baseline: newest.Baseline, Baselines: newest.Baselines,
		Gaps: []string{}, Skipped: []string{}, Differences: []string{}, Warnings: []string{},
	}
	for _, arm := range newest.Header.Plan.Arms {
		r.Arms = append(r.Arms, arm.Name)
	}
	for _, run := range runs {
		r.Runs = append(r.Runs, run.Dir)
		r.sequential = r.sequential || !run.Header.Plan.Precision.IsZero()
		if !run.Complete {
			r.gap("The run in %s is incomplete; finish it with bench run --resume.", run.Dir)
		}
		r.noteCaveats(run)
		for _, warning := range run.Warnings {
			r.Warnings = append(r.Warnings, run.Dir+": "+warning)
		}
	}
	return r
}

// noteCaveats has the answer say what a run's medians leave out, or that noise moved them.
func (r *Comparison) noteCaveats(run *Side) {
	if !slices.ContainsFunc(r.Gate, relative) {
		return
	}
	cells := run.Cells
	if i := slices.IndexFunc(cells, func(c analysis.Cell) bool { return len(c.Caveats) > 0 && !c.Control }); i >= 0 {
		r.Caveats = append(r.Caveats, fmt.Sprintf("The medians of %s leave something out: in %s, %s.",
			run.Dir, cells[i].Label, cells[i].Caveats[0]))
	}
	if slices.ContainsFunc(cells, func(c analysis.Cell) bool { return c.Disturbed != nil }) {
		r.Caveats = append(r.Caveats, fmt.Sprintf(
			"The machine was busy with other work during %s, which slows a costlier arm more.", run.Dir))
	}
}

func (r *Comparison) gap(format string, args ...any) {
	r.Gaps = append(r.Gaps, fmt.Sprintf(format, args...))
}

// add takes in a pair, with the estimated logarithm of the ratio of each of its costs.
func (r *Comparison) add(pair Pair, metrics []analysis.Metric, estimate func(analysis.Metric) stats.Interval) {
	if pair.Before.workSkipped || pair.After.workSkipped {
		metrics = slices.DeleteFunc(slices.Clone(metrics), relative)
		if pair.untimed = !pair.Control && slices.ContainsFunc(r.Gate, relative); pair.untimed {
			r.gap("The times of %s cannot be compared, since a server skipped the work.", pair.After)
		}
	}
	for _, metric := range metrics {
		change := Change{
			Metric: metric, Decides: !pair.Control && slices.Contains(r.Gate, metric),
			Before: pair.Before.Typical(metric), After: pair.After.Typical(metric),
		}
		switch {
		case metric == analysis.Failures:
			change.estimate = stats.Difference(pair.After.Series(metric), pair.Before.Series(metric), changeConfidence)
		case !pair.Before.Support(metric) || !pair.After.Support(metric):
			if change.Decides {
				r.skip(pair.After, fmt.Sprintf("%s takes %d results a round", metric.Label(), metric.Info().Samples))
			}
			change = Change{Metric: metric, TooFewSamples: true}
		default:
			change.estimate = estimate(metric)
		}
		pair.Changes = append(pair.Changes, change)
	}
	r.Cells = append(r.Cells, pair)
}

// All yields every change with its pair.
func (r *Comparison) All(yield func(*Pair, *Change) bool) {
	for i := range r.Cells {
		for j := range r.Cells[i].Changes {
			if !yield(&r.Cells[i], &r.Cells[i].Changes[j]) {
				return
			}
		}
	}
}

// Deciding counts the changes that decide and have this verdict.
func (r *Comparison) Deciding(verdict Verdict) int {
	count := 0
	for _, change := range r.All {
		if change.Decides && change.Verdict == verdict {
			count++
		}
	}
	return count
}

// Verdict is the gravest of the changes that decide, or empty if none does.
func (p Pair) Verdict() Verdict {
	for _, verdict := range []Verdict{Worse, Undecided, Better, Same} {
		has := slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Decides && c.Verdict == verdict })
		if has || p.untimed && verdict == Undecided {
			return verdict
		}
	}
	return ""
}

// ErrOtherKind is why NewSide refuses a run that bench run did not make.
var ErrOtherKind = errors.New("is a capacity search or a calibration, which cannot be compared")

// The two ways for a comparison not to pass.
var (
	ErrRegression = errors.New("found a regression")
	ErrUndecided  = errors.New("cannot decide")
)

// Err is nil if the comparison passed, and otherwise wraps ErrRegression or ErrUndecided.
func (r *Comparison) Err() error {
	switch r.Verdict {
	case Worse:
		return ErrRegression
	case Undecided:
		return fmt.Errorf("%w at a threshold of %s", ErrUndecided, r.Threshold)
	}
	return nil
}

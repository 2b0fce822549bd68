// Package compare says whether a cost went up, in a way that CI can trust. It
// has three answers and never rounds the third to one of the others: worse, no
// worse than the threshold, or not known from these rounds.
package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"wirecost/internal/stats"
)

// Options says what counts as a regression.
type Options struct {
	Threshold Threshold `json:"threshold"`
	Gate      Gate      `json:"gate"`
}

// Result is a comparison. Its JSON form is the output of --format json.
type Result struct {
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

	// caveats are the differences that the answer must mention.
	caveats []string
	arms    []string
}

// Pair is a cell judged against another: the baseline's, or its own in an older run.
type Pair struct {
	Condition string    `json:"condition"`
	Arm       string    `json:"arm"`
	Against   string    `json:"against"`
	Control   bool      `json:"control,omitempty"`
	Findings  []Finding `json:"metrics"`

	Before *Cell `json:"-"`
	After  *Cell `json:"-"`
	// untimed says that times should decide, and had no common baseline.
	untimed bool
}

// Finding is the verdict on one metric of a Pair. What is not known is nil.
type Finding struct {
	Metric  Metric  `json:"metric"`
	Verdict Verdict `json:"verdict"`
	Decides bool    `json:"decides"`

	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	// Change is a share of the cost before or, for failures, of the operations.
	Change  *float64 `json:"change"`
	AtLeast *float64 `json:"at_least"`
	AtMost  *float64 `json:"at_most"`

	RoundsNeeded int `json:"rounds_needed,omitempty"`

	estimate stats.Interval
}

// known turns what JSON cannot hold into nil.
func known(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

func newResult(options Options, runs ...*Run) *Result {
	newest := runs[len(runs)-1]
	r := &Result{
		Format: 1, Options: options, Baseline: newest.baseline().Name,
		Gaps: []string{}, Skipped: []string{}, Differences: []string{}, Warnings: []string{},
	}
	for _, arm := range newest.Header.Plan.Arms {
		r.arms = append(r.arms, arm.Name)
	}
	for _, run := range runs {
		r.Runs = append(r.Runs, run.Dir)
		if !run.Complete {
			r.gap("The run in %s is incomplete; finish it with bench run --resume.", run.Dir)
		}
		for _, warning := range run.Warnings {
			r.Warnings = append(r.Warnings, run.Dir+": "+warning)
		}
	}
	return r
}

func (r *Result) gap(format string, args ...any) {
	r.Gaps = append(r.Gaps, fmt.Sprintf(format, args...))
}

// add takes in a pair, with the estimated logarithm of the ratio of each of its costs.
func (r *Result) add(pair Pair, metrics []Metric, estimate func(Metric) stats.Interval) {
	for _, metric := range metrics {
		finding := Finding{
			Metric: metric, Decides: !pair.Control && slices.Contains(r.Gate, metric),
			Before: pair.Before.Typical(metric), After: pair.After.Typical(metric),
		}
		if metric == Failures {
			finding.estimate = stats.Difference(pair.After.values(metric), pair.Before.values(metric), changeConfidence)
		} else {
			finding.estimate = estimate(metric)
		}
		pair.Findings = append(pair.Findings, finding)
	}
	r.Cells = append(r.Cells, pair)
}

// findings yields every finding with its pair.
func (r *Result) findings(yield func(*Pair, *Finding) bool) {
	for i := range r.Cells {
		for j := range r.Cells[i].Findings {
			if !yield(&r.Cells[i], &r.Cells[i].Findings[j]) {
				return
			}
		}
	}
}

// deciding counts the findings that decide and have this verdict.
func (r *Result) deciding(verdict Verdict) int {
	count := 0
	for _, finding := range r.findings {
		if finding.Decides && finding.Verdict == verdict {
			count++
		}
	}
	return count
}

// The two ways for a comparison not to pass.
var (
	ErrRegression = errors.New("found a regression")
	ErrUndecided  = errors.New("cannot decide")
)

// Err is nil if the comparison passed, and otherwise wraps ErrRegression or ErrUndecided.
func (r *Result) Err() error {
	switch r.Verdict {
	case Worse:
		return ErrRegression
	case Undecided:
		return fmt.Errorf("%w at a threshold of %s", ErrUndecided, r.Threshold)
	}
	return nil
}

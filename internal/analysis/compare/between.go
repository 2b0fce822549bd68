package compare

import (
	"fmt"
	"slices"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

// Between judges each cell of the newer run against the same cell of the older.
// Times drift between sittings, so they count in proportion to each run's baseline.
func Between(older, newer *Run, options Options) (*Result, error) {
	r := newResult(options, older, newer)
	successor := r.pairUp(older, newer)
	if !slices.ContainsFunc(r.Cells, func(pair Pair) bool { return !pair.Control }) {
		return nil, plan.Invalid(fmt.Errorf(
			"%s and %s have no cell in common: compare two runs of the same plan", older.Dir, newer.Dir))
	}
	r.noteDifferences(older, newer, successor)
	if older.Header.Started.After(newer.Header.Started) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s started after %s, but is taken as the older run.", older.Dir, newer.Dir))
	}
	return r.decide()
}

// Pairs judges the cells that two runs share, as Between does, without a verdict on the whole.
func Pairs(older, newer *Run, options Options) []Pair {
	r := newResult(options, older, newer)
	r.pairUp(older, newer)
	r.judge()
	return r.Cells
}

// pairUp returns the newer name of each older arm.
func (r *Result) pairUp(older, newer *Run) map[string]string {
	successor := matchArms(older.Header.Plan.Arms, newer.Header.Plan.Arms)
	// In proportion to a baseline that has changed, times could hide a regression or invent one.
	sameBaseline := successor[older.baseline().Name] == r.Baseline &&
		older.Header.Servers[0].SDKVersion == newer.Header.Servers[0].SDKVersion &&
		len(armChanges(older.baseline(), newer.baseline())) == 0
	timesDecide, timed := slices.ContainsFunc(r.Gate, Metric.relative), false
	absolute := slices.DeleteFunc(slices.Clone(Metrics), Metric.relative)

	paired := map[*Cell]bool{}
	for _, before := range older.Cells {
		if !before.Measured() {
			continue
		}
		after := newer.cell(before.Condition, successor[before.Arm.Name])
		if after == nil || !after.Measured() {
			r.missing(before, after)
			continue
		}
		paired[after] = true
		pair, metrics := newPair(before, after), absolute
		if sameBaseline && after.Arm.Name != r.Baseline {
			metrics, timed = Metrics, timed || !pair.Control
		}
		r.add(pair, metrics, func(metric Metric) stats.Interval {
			if metric.relative() {
				return stats.Difference(after.logRatios(metric), before.logRatios(metric), changeConfidence)
			}
			return stats.Difference(after.logs(metric), before.logs(metric), changeConfidence)
		})
	}
	for _, cell := range newer.Cells {
		if cell.Measured() && !paired[cell] {
			r.skip(cell, "the older run does not have it")
		}
	}
	if timesDecide && !timed {
		for i := range r.Cells {
			r.Cells[i].untimed = !r.Cells[i].Control
		}
		reason := "the baseline itself has changed"
		if sameBaseline {
			reason = "the runs share no arm but the baseline"
		}
		r.gap("Times cannot be compared, since %s. Put both versions in one run, or pass --gate %s.", reason, absolute)
	}
	return successor
}

func (r *Result) missing(before, after *Cell) {
	switch {
	case before.Arm.Control:
	case after != nil && after.Skip != "":
		r.gap("%s is skipped in the newer run: %s", before, after.Skip)
	default:
		r.gap("%s is missing from the newer run.", before)
	}
}

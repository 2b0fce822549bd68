package compare

import (
	"cmp"
	"fmt"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

// Between judges each cell of the newer run against the same cell of the older.
// Times drift between sittings, so they count in proportion to each run's baseline.
func Between(older, newer *Side, options Options) (*Comparison, error) {
	r := newComparison(options, older, newer)
	successor := r.pairUp(older, newer)
	if !slices.ContainsFunc(r.Cells, func(pair Pair) bool { return !pair.Control }) {
		return nil, plan.Invalid(fmt.Errorf(
			"%s and %s have no cell in common: compare two runs of the same plan", older.Dir, newer.Dir))
	}
	r.noteDifferences(older, newer, successor)
	if older.Header.Started.After(newer.Header.Started) {
		r.Warnings = append(r.Warnings,
			fmt.Sprintf("%s started after %s, but is taken as the older run.", older.Dir, newer.Dir))
	}
	return r.decide()
}

// Pairs judges the cells that two runs share, as Between does, without a verdict on the whole.
func Pairs(older, newer *Side, options Options) []Pair {
	r := newComparison(options, older, newer)
	r.pairUp(older, newer)
	r.judge()
	return r.Cells
}

// pairUp returns the newer name of each older arm.
func (r *Comparison) pairUp(older, newer *Side) map[string]string {
	successor := matchArms(older.Header.Plan.Arms, newer.Header.Plan.Arms)
	timesDecide, timed, baselineChanged := slices.ContainsFunc(r.Gate, relative), false, false
	absolute := Gate(slices.DeleteFunc(analysis.Metrics(), relative))

	paired := map[*Subject]bool{}
	for _, before := range older.Subjects {
		if !before.Measured() {
			continue
		}
		after := newer.subject(before.Condition, successor[before.Arm.Name])
		if !after.Measured() {
			r.missing(before, after)
			continue
		}
		paired[after] = true
		pair, metrics := newPair(before, after), absolute
		was, _ := older.baselineOf(before)
		is, hasBaseline := newer.baselineOf(after)
		// In proportion to a baseline that has changed, times could hide a regression or invent one.
		if !unchanged(cmp.Or(was, before), cmp.Or(is, after), successor) {
			baselineChanged = true
		} else if hasBaseline {
			metrics, timed = analysis.Metrics(), timed || !pair.Control
		}
		r.add(pair, metrics, func(metric analysis.Metric) stats.Interval {
			series := analysis.Rounds.Series
			if relative(metric) {
				series = analysis.Rounds.Ratios
			}
			is, was := series(after.Rounds, metric), series(before.Rounds, metric)
			return stats.Difference(stats.Logs(is), stats.Logs(was), changeConfidence)
		})
	}
	for _, cell := range newer.Subjects {
		if cell.Measured() && !paired[cell] {
			r.skip(cell, "the older run does not have it")
		}
	}
	if timesDecide && !timed {
		for i := range r.Cells {
			r.Cells[i].untimed = !r.Cells[i].Control
		}
		reason := "the baseline itself has changed"
		if !baselineChanged {
			reason = "the runs share no arm but the baseline"
		}
		r.gap("Times cannot be compared, since %s. Put both versions in one run, or pass --gate %s.", reason, absolute)
	}
	return successor
}

// unchanged reports whether a newer baseline is the older one, with the same settings and SDK.
func unchanged(was, is *Subject, successor map[string]string) bool {
	return successor[was.Arm.Name] == is.Arm.Name && was.Server.SDKVersion == is.Server.SDKVersion &&
		len(armChanges(was.Arm, is.Arm)) == 0
}

func (r *Comparison) missing(before, after *Subject) {
	switch {
	case before.Arm.Control:
	case after != nil && after.Skip != "":
		r.gap("%s is skipped in the newer run: %s", before, after.Skip)
	default:
		r.gap("%s is missing from the newer run.", before)
	}
}

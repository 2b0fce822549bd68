package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
)

// mostDrift is how many times slower or faster a baseline may be in another run. A machine's speed changes less than
// that, so past it the baseline no longer tells how the machine did.
const mostDrift = 2.05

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
	timesDecide, timed := slices.ContainsFunc(r.Gate, relative), false
	var changed []string
	absolute := Gate(slices.DeleteFunc(analysis.Metrics(), relative))

	matched := map[*Subject]bool{}
	for _, before := range older.Subjects {
		if !before.Measured() {
			continue
		}
		after := newer.counterpart(before, successor[before.Arm.Name])
		if !after.Measured() {
			r.missing(before, after)
			continue
		}
		matched[after] = true
		pair, metrics := newPair(before, after), absolute
		was, _ := older.baselineOf(before)
		is, hasBaseline := newer.baselineOf(after)
		// In proportion to a baseline that has changed, times could hide a regression or invent one.
		if !unchanged(cmp.Or(was, before), cmp.Or(is, after), successor) {
			if name := cmp.Or(is, after).Arm.Name; !slices.Contains(changed, name) {
				changed = append(changed, name)
			}
			pair.unfit = timesDecide && !pair.Control
		} else if hasBaseline {
			metrics, timed = analysis.Metrics(), timed || !pair.Control
			r.noteDrift(&pair, was, is)
		}
		r.add(pair, metrics, fromOlder(before, after))
	}
	for _, cell := range newer.Subjects {
		if cell.Measured() && !matched[cell] {
			r.skip(cell, "the older run does not have it")
		}
	}
	const remedy = "Put both versions in one run, or pass --gate %s."
	steady := Gate(analysis.Filter(DefaultGate, func(metric analysis.Metric) bool { return !relative(metric) }))
	switch {
	case timesDecide && len(changed) > 0:
		r.gap("Times cannot be compared, since the baseline itself has changed (%s). "+remedy,
			strings.Join(changed, ", "), steady)
	case timesDecide && !timed:
		for i := range r.Cells {
			r.Cells[i].unfit = !r.Cells[i].Control
		}
		r.gap("Times cannot be compared, since the runs share no arm but the baseline. "+remedy, steady)
	}
	return successor
}

// noteDrift keeps a pair from passing if its baseline's own time has moved too far.
func (r *Comparison) noteDrift(pair *Pair, was, is *Subject) {
	if !was.Measured() || !is.Measured() {
		return
	}
	before, after := was.lag(analysis.P50), is.lag(analysis.P50)
	if below(before, 0) || below(after, 0) || pair.Call != "" && max(*before, *after) <= instant {
		return
	}
	if pair.drift = *after / *before; pair.drifted() && !pair.Control && slices.ContainsFunc(r.Gate, relative) {
		r.unfit(pair, "The times of %s cannot be compared, since its baseline went from %s to %s. "+
			"Put both versions in one run.", pair.After, units.Micros(*before), units.Micros(*after))
	}
}

func (p *Pair) drifted() bool { return p.drift > 0 && max(p.drift, 1/p.drift) > mostDrift }

// allowForDrift takes back a verdict that rests only on a change in the baseline. A cost is better only if it also
// fell as measured, and beside a baseline that has moved too far it is worse only if it also rose as measured.
func (p *Pair) allowForDrift(c *Change) {
	before, after := c.Judged()
	if p.drift == 0 || !relative(c.Metric) || before == nil || after == nil {
		return
	}
	rise := math.Log(*after / *before)
	switch {
	case c.Verdict == Worse && rise > c.limit:
	case p.drifted(), c.Verdict == Better && rise > c.limit:
		c.Verdict = Undecided
	case c.Verdict == Better && rise >= -c.limit:
		c.Verdict = Same
	}
}

// unchanged reports whether a newer baseline is the older one, with the same settings and SDK.
// Nothing tells whether a checkout with uncommitted changes is.
func unchanged(was, is *Subject, successor map[string]string) bool {
	return successor[was.Arm.Name] == is.Arm.Name && was.Server.SDKLabel() == is.Server.SDKLabel() &&
		!is.Server.SDKDirty && len(armChanges(was.Arm, is.Arm)) == 0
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

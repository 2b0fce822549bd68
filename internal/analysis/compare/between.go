package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

// mostDrift is how many times slower or faster a baseline may be in another run. A machine's speed changes less than
// that, so past it the baseline no longer tells how the machine did.
const mostDrift = 2.05

// ColdStartCaveat goes with any verdict on cold starts, since a survey has no baseline to show how the machine did.
const ColdStartCaveat = "Cold starts are compared as they were measured, " +
	"so a machine that was busier in one survey would look like a change in the server."

// Between judges each cell of the newer run against the same cell of the older.
// Times drift between sittings, so they count in proportion to each run's baseline.
func Between(older, newer *Side, options Options) (*Comparison, error) {
	r := newComparison(options, older, newer)
	successor := r.pairUp(older, newer)
	if newer.HasNewServer(older) {
		r.addTotals(older, newer)
	}
	if !slices.ContainsFunc(r.Cells, func(pair Pair) bool { return !pair.Control }) {
		return nil, plan.Invalid(fmt.Errorf(
			"%s and %s have no cell in common: compare two runs of the same plan", older.Dir, newer.Dir))
	}
	r.noteDifferences(older, newer, successor)
	r.noteBaselineMove()
	if slices.Contains(r.Gate, analysis.ColdStart) {
		r.Caveats = append(r.Caveats, ColdStartCaveat)
	}
	if older.Header.Started.After(newer.Header.Started) {
		r.Warnings = append(r.Warnings,
			fmt.Sprintf("%s started after %s, but is taken as the older run.", older.Dir, newer.Dir))
	}
	return r.decide()
}

// Pairs judges the cells that two runs share, as Between does. It gives no verdict on the whole, and leaves out the
// changes that do not decide, which would take most of the time.
func Pairs(older, newer *Side, options Options) []Pair {
	r := newComparison(options, older, newer)
	r.decidingOnly = true
	if r.pairUp(older, newer); older.Survey != nil && newer.Survey != nil {
		r.addTotals(older, newer)
	}
	r.judge()
	return r.Cells
}

// pairUp returns the newer name of each older arm.
func (r *Comparison) pairUp(older, newer *Side) map[string]string {
	successor := matchArms(older.Header.Plan.Arms, newer.Header.Plan.Arms)
	timesDecide, timed := slices.ContainsFunc(r.Gate, relative), false
	// changed holds, for each baseline that is not what it was, the arms that lose their times to that.
	changed := map[string][]string{}
	absolute := Gate(slices.DeleteFunc(analysis.Metrics(), relative))

	matched := map[*Subject]bool{}
	for _, before := range older.Subjects {
		after := newer.counterpart(before, successor[before.Arm.Name])
		switch matched[after] = true; {
		case before.Skip != "" && after != nil:
			r.leaveOut(older, before, older.whySkipped(before))
			continue
		case !before.Measured():
			delete(matched, after)
			continue
		case !after.Measured():
			r.missing(before, after)
			continue
		}
		pair, metrics := newPair(before, after), absolute
		was, is := before.baseline, after.baseline
		// In proportion to a baseline that has changed, times could hide a regression or invent one.
		if !unchanged(cmp.Or(was, before), cmp.Or(is, after), successor) {
			name := cmp.Or(is, after).Arm.Name
			if (timesDecide || !newer.unpaired) && !pair.Control && !slices.Contains(changed[name], pair.Arm) {
				changed[name] = append(changed[name], pair.Arm)
			}
			if timesDecide && !pair.Control {
				pair.Unfit = fmt.Sprintf("Times cannot be compared, since the baseline itself has changed (%s).", name)
			}
		} else if after.paired {
			metrics, timed = analysis.Metrics(), timed || !pair.Control
			r.noteDrift(&pair, was, is)
		}
		r.noteSetup(&pair)
		r.add(pair, metrics, fromOlder(before, after))
	}
	for _, cell := range newer.Subjects {
		if cell.Measured() && !matched[cell] {
			r.skip(cell, "the older run does not have it")
		} else if cell.Skip != "" && !matched[cell] {
			r.leaveOut(newer, cell, newer.whySkipped(cell))
		}
	}
	const remedy = "Put both versions in one run, or pass --gate %s."
	steady := Gate(analysis.Filter(DefaultGate, func(metric analysis.Metric) bool { return !relative(metric) }))
	for _, baseline := range slices.Sorted(maps.Keys(changed)) {
		lost := fmt.Sprintf("The times of %s cannot be compared, since the baseline itself has changed (%s).",
			english.WordSeries(changed[baseline], "and"), baseline)
		if timesDecide {
			r.gap("%s "+remedy, lost, steady)
		} else {
			r.Skipped = append(r.Skipped, lost)
		}
	}
	if timesDecide && !timed && len(changed) == 0 {
		const alone = "Times cannot be compared, since the runs share no arm but the baseline."
		for i := range r.Cells {
			if !r.Cells[i].Control {
				r.Cells[i].Unfit = alone
			}
		}
		r.gap(alone+" "+remedy, steady)
	}
	return successor
}

// noteDrift keeps a pair from passing if its baseline has itself moved too far, in p50 or in a cost that decides.
func (r *Comparison) noteDrift(pair *Pair, was, is *Subject) {
	if !was.Measured() || !is.Measured() ||
		pair.Call != "" && below(was.Judged(analysis.P50), instant) && below(is.Judged(analysis.P50), instant) {
		return
	}
	deciding := analysis.Filter(r.Gate, relative)
	for _, metric := range slices.Concat([]analysis.Metric{analysis.P50}, deciding) {
		before, after := was.Judged(metric), is.Judged(metric)
		if below(before, 0) || below(after, 0) || !was.Support(metric) || !is.Support(metric) {
			continue
		}
		if pair.drift = *after / *before; !pair.drifted() {
			continue
		}
		if !pair.Control && len(deciding) > 0 {
			r.unfit(pair, "The times of %s cannot be compared, since its baseline went from %s to %s in %s. "+
				"Put both versions in one run.",
				pair.After, metric.Format(before), metric.Format(after), metric.Label())
		}
		return
	}
}

// noteBaselineMove has the answer name the baseline that moved most, if that alone could pass for a change in an arm.
func (r *Comparison) noteBaselineMove() {
	most, caveat := math.Log1p(2*float64(r.ThresholdOf(analysis.P50))), ""
	for _, pair := range r.Cells {
		if pair.drift == 0 || pair.Unfit != "" || pair.Control || pair.Call != "" {
			continue
		}
		before, after := pair.Before.baseline.Judged(analysis.P50), pair.After.baseline.Judged(analysis.P50)
		if !below(before, 0) && !below(after, 0) && math.Abs(math.Log(*after / *before)) > most {
			most = math.Abs(math.Log(*after / *before))
			caveat = fmt.Sprintf("Changes in time are in proportion to the baseline, which itself moved: %s went "+
				"from %s to %s.", pair.After.baseline, analysis.P50.Format(before), analysis.P50.Format(after))
		}
	}
	if caveat != "" && slices.ContainsFunc(r.Gate, relative) {
		r.Caveats = append(r.Caveats, caveat)
	}
}

func (p *Pair) drifted() bool { return p.drift > 0 && max(p.drift, 1/p.drift) > mostDrift }

// noteSetup keeps a verdict from a server whose default settings changed when arms came to have a setup.
func (r *Comparison) noteSetup(pair *Pair) {
	was, is := pair.Before.Arm, pair.After.Arm
	var former []string
	for _, setting := range is.Settings() {
		if old := was.Options[setting.Key]; old != "" && old != is.Options[setting.Key] {
			former = append(former, setting.Key+"="+old)
		}
	}
	if pair.otherSetup = was.Setup == "" && is.Setup != "" && len(former) > 0; pair.otherSetup && !pair.Control {
		r.unfit(pair, "%s has setup %s, and the older run had other settings, so a change may be only that. "+
			"Store a new run to compare with, or give the arm %s.", is.Name, is.Setup, strings.Join(former, ","))
	}
}

// holdBack takes back a verdict that the figures as measured do not bear out. Beside a baseline that moved, a cost is
// worse or better only if it also rose or fell by the threshold as measured.
func (r *Comparison) holdBack(p *Pair, c *Change) {
	before, after := c.Judged()
	if before == nil || after == nil || c.Size == nil {
		return
	}
	switch rise := math.Log(*after / *before); {
	case p.otherSetup && c.Verdict != Same:
		c.Verdict, c.Doubt = Undecided, "the server's setup differs"
	case c.RatioAfter == nil:
		if c.Verdict == Worse && rise <= 0 {
			c.Verdict, c.Doubt = Undecided, "most rounds were worse"
		}
	case c.Verdict == Worse && rise > c.limit:
	case p.drifted(), c.Verdict == Worse, c.Verdict == Better && rise > c.limit:
		c.Verdict, c.Doubt = Undecided, "its baseline moved by another factor"
		if c.Decides && p.Unfit == "" {
			r.unfit(p, "%s cannot be judged in %s, since its baseline moved and it did not follow. "+
				"Put both versions in one run.", p.After, c.Label())
		}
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

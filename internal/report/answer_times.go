package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

// basis is the figure that the sentences on one condition quote.
type basis struct {
	// floors is set if the machine moved the medians.
	floors bool
}

func (v view) basisOf(cells []*analysis.Cell) basis { return basis{v.floorsLead(cells)} }

// overhead returns nil for a cell of which the machine left nothing to quote.
func (b basis) overhead(c *analysis.Cell) *analysis.Overhead {
	if b.floors || noFloorLeft(c) && !c.FloorHides {
		return trustedFloor(c)
	}
	return c.Overhead
}

func (b basis) own(c *analysis.Cell) string {
	if b.floors {
		return units.Optional(c.ResultLag.P10, units.Micros)
	}
	return median(*c.ResultLag)
}

// first returns the cell that the others are told against: their baseline, unless it has no figures to quote.
func (v view) first(family []*analysis.Cell) *analysis.Cell {
	if baseline := v.Cell(family[0].Condition, family[0].Family()); baseline.Clean() {
		return baseline
	}
	return quotable(family)[0]
}

// times tells of cells that have the same condition and baseline.
func (v view) times(family []*analysis.Cell, b basis) string {
	first := v.first(family)
	if v.alone() {
		return v.timesAlone(first)
	}
	arm := first.Arm
	if first.Protocol == bareProtocol {
		arm += " (" + ProtocolTitle(bareProtocol) + ")"
	}
	text := v.takes(first, b.own(first)) + " with " + arm
	if v.showsRate(first) {
		text += fmt.Sprintf(", which does %s a second", units.Count(first.AchievedRate))
	}
	if len(v.Runtimes) > 0 && first.Runtime != nil {
		text = "in " + runtimeTitle(*first.Runtime) + ", " + text
	}
	return sentences(capitalised(text)+".", v.additions(family, b))
}

// takes says what a cell's time is the time of.
func (v view) takes(c *analysis.Cell, time string) string {
	switch {
	case c.Work > 0:
		return "a result comes " + time + " after its job's end"
	case v.isScript(c):
		return "the whole script takes " + time
	}
	return "a call takes " + time
}

// showsRate reports whether a cell's rate is a result. That of a script includes its pauses and what is cleaned up
// after it, so it would seem to contradict the time.
func (v view) showsRate(c *analysis.Cell) bool { return c.Rate == 0 && !c.Serial && !v.isScript(c) }

// timesAlone tells of a server that has no baseline. Its tail and its memory stand in place of an overhead.
func (v view) timesAlone(c *analysis.Cell) string {
	text := capitalised(v.takes(c, median(*c.ResultLag))) + " at the median"
	if p95 := c.ResultLag.P95; p95 != nil {
		text += ", and 95% take at most " + units.Micros(*p95)
	}
	texts := []string{text + "."}
	if v.showsRate(c) {
		texts = append(texts, fmt.Sprintf("The server does %s a second.", units.Count(c.AchievedRate)))
	}
	if c.Figure(analysis.Memory) != nil {
		texts = append(texts, "The server's memory peaks at "+c.Text(analysis.Memory)+".")
	}
	return sentences(texts...)
}

// additions says what each arm adds to the time of its baseline, as far as that is known.
func (v view) additions(family []*analysis.Cell, b basis) string {
	var distinct []*analysis.Cell
	var level, unsure []string
	var hidden float64
	for _, cell := range armsOf(family) {
		switch figure := b.overhead(cell); {
		case !v.paired(cell) || figure == nil:
		case figure.Low == nil:
			unsure = append(unsure, cell.Arm)
		case figure.Distinct():
			distinct = append(distinct, cell)
		default:
			level, hidden = append(level, cell.Arm), max(hidden, bound(*figure))
		}
	}
	texts, baseline := b.ranked(distinct), family[0].Family()
	if len(level) > 0 && caveats(family) != "" {
		figure := "median"
		if b.floors {
			figure = "floor"
		}
		texts = append(texts,
			fmt.Sprintf("The %s of %s cannot be told from that of %s.", figure, listed(level), baseline))
	} else if len(level) > 0 {
		texts = append(texts, fmt.Sprintf("The time of %s cannot be told from that of %s, though the noise could "+
			"hide up to %s.", listed(level), baseline, units.Micros(hidden)))
	}
	if len(unsure) > 0 {
		texts = append(texts, fmt.Sprintf("To compare its time with that of %s takes at least %d rounds.",
			listed(unsure), stats.MinRounds))
	}
	return sentences(texts...)
}

// ranked names the arms from the cheapest up. Of many, it names the cheapest and the dearest of each protocol.
func (b basis) ranked(cells []*analysis.Cell) (texts []string) {
	slices.SortStableFunc(cells,
		func(x, y *analysis.Cell) int { return cmp.Compare(b.overhead(x).P50, b.overhead(y).P50) })
	var claims []string
	for _, same := range analysis.GroupBy(cells, func(c *analysis.Cell) string { return c.Protocol }) {
		if len(cells) <= mostNamed || len(same) == 1 {
			for _, cell := range same {
				claims = append(claims, cell.Arm+" "+b.claim(cell))
			}
			continue
		}
		best, next, worst := same[0], same[1], same[len(same)-1]
		rank := "the quickest is " + best.Arm
		if *b.overhead(best).High >= *b.overhead(next).Low {
			rank = "none is clearly quicker than " + best.Arm
		}
		texts = append(texts, fmt.Sprintf("Of the %d %s arms that differ from it, %s, which %s; %s %s.", len(same),
			ProtocolTitle(best.Protocol), rank, b.claim(best), worst.Arm, b.claim(worst)))
	}
	if len(claims) > 0 {
		texts = slices.Insert(texts, 0, "To that, "+listed(claims)+".")
	}
	return texts
}

func (b basis) claim(c *analysis.Cell) string {
	figure, verb := *b.overhead(c), "adds"
	if figure.P50 < 0 {
		verb = "saves"
	}
	return fmt.Sprintf("%s %s ± %s", verb, units.Micros(math.Abs(figure.P50)), units.Micros(margin(figure)))
}

// certainty says which times were quoted, and how far they can be trusted.
func (v view) certainty(cells []*analysis.Cell, b basis) string {
	text := "These times are medians"
	if b.floors {
		text = "These times are tenth percentiles"
	} else if v.alone() {
		text = "These figures were measured"
	}
	text += " under the load " + quoted(cells[0].Title)
	if cells[0].OneCore {
		text += ", taken in turn on one core: the work in a call, without waiting or waking"
	} else if cells[0].Serial && cells[0].Burst == 0 {
		text += ", taken in turn: the work in a call, without waiting for another"
	}
	bounded := analysis.Filter(cells, func(c *analysis.Cell) bool {
		return v.paired(c) && b.overhead(c) != nil && b.overhead(c).Low != nil
	})
	if len(armsOf(bounded)) == 0 {
		return text + "."
	}
	text += fmt.Sprintf(", and ± is a 95%% interval over %s, which does not cover how the machine changes "+
		"between runs.", counted(bounded[0].Rounds, "round"))
	controls := analysis.Filter(bounded, func(c *analysis.Cell) bool { return c.Control })
	if len(controls) == 0 || caveats(cells) != "" {
		return text
	}
	worst := slices.MaxFunc(controls,
		func(x, y *analysis.Cell) int { return cmp.Compare(bound(*b.overhead(x)), bound(*b.overhead(y))) })
	if figure := *b.overhead(worst); figure.Distinct() {
		return fmt.Sprintf("%s A second copy of %s differed from the first by %s.", text, worst.Family(),
			difference(figure))
	}
	return fmt.Sprintf("%s A second copy of %s came within %s of the first.", text, worst.Family(),
		units.Micros(bound(*b.overhead(worst))))
}

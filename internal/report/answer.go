package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

// mostNamed is how many things a sentence lists.
const mostNamed = 3

const trustFloors = "The machine was busy with other work, so trust these floors and not the medians. "

// answer states the result. It claims no difference whose interval holds zero,
// and quotes no figure from a cell in which an operation failed.
func (v view) answer() []string {
	if len(v.Cells) == 0 {
		return []string{"Nothing was measured: the run stopped before its first results were stored."}
	}
	var sentences []string
	if err := v.Verdict(); err != nil {
		sentences = append(sentences, fmt.Sprintf("%v. No figure in these sentences comes from such a cell.", err))
	}
	if cells := v.headline(); cells != nil {
		sentences = append(sentences, lostFloors(cells))
		for _, family := range analysis.GroupBy(cells, (*analysis.Cell).Family) {
			sentences = append(sentences, v.latency(family, strings.Join(sentences, " ")))
		}
		sentences = append(sentences, caveats(cells), callSpread(quotable(cells)), traffic(quotable(cells)))
	}
	for _, ladder := range v.Ladders {
		if ladder.Condition == v.Ladders[0].Condition {
			sentences = append(sentences, v.largestStep(ladder))
		}
	}
	sentences = append(sentences, v.modes())
	if !v.Complete {
		sentences = append(sentences, "The run is incomplete.")
	}
	if n := len(v.Warnings); n > 0 {
		sentences = append(sentences, fmt.Sprintf("Before quoting this run, see its %s.", counted(n, "warning")))
	}
	return slices.DeleteFunc(sentences, func(s string) bool { return s == "" })
}

// paired reports whether a cell has an overhead that no failure touched, on either side.
func (v view) paired(c *analysis.Cell) bool {
	return c.Clean() && c.Overhead != nil && v.Cell(c.Condition, c.Family()).Clean()
}

// headline returns the first condition that compares arms, or else the first with a figure to quote.
func (v view) headline() []*analysis.Cell {
	if cells := v.acrossRuntimes(); cells != nil {
		return cells
	}
	for _, fits := range []func(*analysis.Cell) bool{
		func(c *analysis.Cell) bool { return !c.Control && v.paired(c) },
		(*analysis.Cell).Quotable,
	} {
		for _, cells := range v.conditions {
			if slices.ContainsFunc(cells, fits) {
				return cells
			}
		}
	}
	return nil
}

// latency tells of cells that have the same condition and baseline. It does not repeat what was said before.
func (v view) latency(cells []*analysis.Cell, before string) string {
	if len(quotable(cells)) == 0 {
		return ""
	}
	first, baseline := quotable(cells)[0], cells[0].Family()
	if cell := v.Cell(first.Condition, baseline); cell.Clean() {
		first = cell
	}
	text, figure := v.opening(first, cells)
	if strings.Contains(before, trustFloors) {
		text = strings.TrimPrefix(text, trustFloors)
	}
	if first.Rate == 0 {
		text += fmt.Sprintf(" and does %s operations a second", units.Count(first.AchievedRate))
	}
	var distinct []*analysis.Cell
	var claims, level, unsure []string
	var hidden float64
	for _, cell := range armsOf(cells) {
		switch {
		case !v.paired(cell) || figure(cell) == nil:
		case figure(cell).Low == nil:
			unsure = append(unsure, cell.Arm)
		case figure(cell).Distinct():
			distinct = append(distinct, cell)
		default:
			level, hidden = append(level, cell.Arm), max(hidden, bound(*figure(cell)))
		}
	}
	slices.SortStableFunc(distinct,
		func(a, b *analysis.Cell) int { return cmp.Compare(figure(a).P50, figure(b).P50) })
	for _, cell := range distinct {
		verb := "adds"
		if figure(cell).P50 < 0 {
			verb = "saves"
		}
		claims = append(claims, fmt.Sprintf("%s %s %s ± %s", cell.Arm, verb, units.Micros(math.Abs(figure(cell).P50)),
			units.Micros(margin(*figure(cell)))))
	}
	if n := len(claims); n > mostNamed {
		text += fmt.Sprintf("; of the %d arms that differ from it, %s at best and %s at worst", n, claims[0],
			claims[n-1])
	} else if n > 0 {
		text += "; " + listed(claims)
	}
	if len(level) > 0 && caveats(cells) != "" {
		text += fmt.Sprintf("; the median of %s cannot be told from that of %s", listed(level), baseline)
	} else if len(level) > 0 {
		text += fmt.Sprintf("; %s cannot be told from %s, though the noise could hide up to %s", listed(level),
			baseline, units.Micros(hidden))
	}
	if len(unsure) > 0 {
		text += fmt.Sprintf("; comparing it with %s takes at least %d rounds", listed(unsure), stats.MinRounds)
	}
	if len(claims)+len(level) == 0 {
		return text + "."
	}
	intervals := fmt.Sprintf(". The intervals are 95%%, over %s", counted(first.Rounds, "round"))
	if !strings.Contains(before, intervals) {
		text += intervals
	}
	for _, cell := range cells {
		if cell.Control && v.paired(cell) && figure(cell) != nil && figure(cell).Low != nil && caveats(cells) == "" {
			text += fmt.Sprintf("; a second copy of %s came within %s of the first", baseline,
				units.Micros(bound(*figure(cell))))
		}
	}
	return text + "."
}

// opening begins the sentence on a baseline's cells, and chooses what it quotes
// of each: the floor if the machine moved the medians, and else the overhead.
func (v view) opening(first *analysis.Cell, cells []*analysis.Cell) (string, func(*analysis.Cell) *analysis.Overhead) {
	verb := "takes"
	if first.Work > 0 {
		verb = "lags the job by"
	}
	moved := func(c *analysis.Cell) bool { return onlyFloorHolds(c) && v.paired(c) }
	if first.ResultLag.P10 != nil && slices.ContainsFunc(armsOf(cells), moved) {
		return fmt.Sprintf(trustFloors+"In %s, %s %s %s at the tenth percentile", v.where(first), first.Arm, verb,
			units.Micros(*first.ResultLag.P10)), trustedFloor
	}
	return fmt.Sprintf("In %s, %s %s %s at the median", v.where(first), first.Arm, verb, median(*first.ResultLag)),
		func(c *analysis.Cell) *analysis.Overhead {
			if noFloorLeft(c) {
				return nil
			}
			return c.Overhead
		}
}

// lostFloors names the arms of which the machine left no figure to quote.
func lostFloors(cells []*analysis.Cell) string {
	var names []string
	for _, cell := range armsOf(cells) {
		if noFloorLeft(cell) {
			names = append(names, cell.Arm)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The machine was so busy that no floor is left for %s: hardly a call went undisturbed, "+
		"and another run would give other times.", listed(names))
}

func traffic(cells []*analysis.Cell) string {
	slices.SortStableFunc(cells,
		func(a, b *analysis.Cell) int { return cmp.Compare(a.PerOp.WireBytes(), b.PerOp.WireBytes()) })
	var sizes []string
	for _, cell := range cells {
		sizes = append(sizes, units.Bytes(cell.PerOp.WireBytes())+" with "+cell.Arm)
	}
	if n := len(sizes); n > mostNamed {
		return fmt.Sprintf("On the wire, one such operation takes from %s to %s.", sizes[0], sizes[n-1])
	}
	return fmt.Sprintf("On the wire, one such operation takes %s.", listed(sizes))
}

func (v view) largestStep(ladder analysis.Ladder) string {
	step := slices.MaxFunc(ladder.Steps,
		func(a, b analysis.Step) int { return cmp.Compare(a.Overhead.P50, b.Overhead.P50) })
	if !step.Overhead.Distinct() || !ladder.Total.Overhead.Distinct() ||
		v.Cell(ladder.Condition, step.Arm).Disturbed != nil {
		return ""
	}
	return fmt.Sprintf("On the way to %s (%s), the largest step measured is from %s to %s: %s.",
		ladder.Total.Arm, units.SignedMicros(ladder.Total.Overhead.P50), step.From, step.Arm, difference(step.Overhead))
}

// modes sets polling against the other modes, over all arms.
func (v view) modes() string {
	cells := v.modeCells()
	if cells == nil || cells[0].Work == 0 {
		return ""
	}
	var clauses []string
	for _, mode := range []arms.Mode{arms.Polling, arms.Streaming, arms.Push} {
		var bytes, lags []float64
		label := string(mode)
		for _, cell := range cells {
			if cell.Mode == mode {
				bytes, lags = append(bytes, cell.PerOp.WireBytes()), append(lags, cell.ResultLag.P50)
				if cell.Poll > 0 {
					label = "polling every " + units.Micros(cell.Poll)
				}
			}
		}
		if len(bytes) > 0 {
			clauses = append(clauses, fmt.Sprintf("%s takes %s and lags by %s", label, spread(bytes, units.Bytes),
				spread(lags, units.Micros)))
		}
	}
	return fmt.Sprintf("For a job of %s, %s.", units.Micros(cells[0].Work), strings.Join(clauses, "; "))
}

func spread(values []float64, format func(float64) string) string {
	return strings.Join(slices.Compact([]string{format(slices.Min(values)), format(slices.Max(values))}), " to ")
}

// listed joins a few items as prose, and counts the rest.
func listed(items []string) string {
	if len(items) > mostNamed {
		items = append(slices.Clone(items[:mostNamed-1]), fmt.Sprint(len(items)-mostNamed+1, " more"))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return items[0]
}

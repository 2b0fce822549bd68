package report

import (
	"fmt"
	"math"
	"slices"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// view lays a summary out as a page.
type view struct {
	*analysis.Summary
	plan *plan.Plan
	// conditions has the cells of each condition that was measured.
	conditions [][]*analysis.Cell
}

func newView(s *analysis.Summary) view {
	return view{s, &s.Header.Plan, s.ByCondition()}
}

func (v view) page() page.Page {
	p := page.Page{
		Title:    v.title(),
		Subtitle: v.rounds() + ", " + v.started(),
		Answer:   v.answer(), Tone: v.tone(), Facts: about(v.Header),
	}
	p.Series = analysis.Distinct(v.plan.Arms, armName)
	overheads, curves := v.overheadCharts(), v.percentileCharts()
	switch {
	case v.alone():
		p.Lead = v.lead(v.leadChart(&curves))
	case len(v.Ladders) > 0:
		p.Lead = v.lead(nil)
	default:
		p.Lead = v.lead(v.leadChart(&overheads[0]))
	}
	p.Sections = slices.Concat(
		[]page.Section{{Title: "Warnings", Items: v.Warnings, Alert: true}, v.skipped()},
		[]page.Section{v.overheads(false), v.overheads(true)},
		overheads,
		[]page.Section{v.trafficAndCost(), v.modeCharts(), v.percentiles(false), v.percentiles(true)},
		v.calls(),
		[]page.Section{v.stepCharts(), v.sessions()},
		v.ladders(false),
		[]page.Section{
			v.payloadFits(), v.crossovers(), curves, v.roundCharts(), v.byteCharts(), v.serverDetails(),
			v.setup(), {Title: "Notes", Items: v.Notes}, v.planSection(), v.reproduce(),
		})
	return p
}

// leadChart takes the chart of the load that the first table is about.
func (v view) leadChart(section *page.Section) []page.Chart {
	if len(v.Cells) == 0 {
		return nil
	}
	return takeChart(section, v.leadConditions()[0][0].Title)
}

// takeChart moves the chart with a title out of a section, or else the first. The chart keeps its name, which holds the
// section's title.
func takeChart(section *page.Section, title string) []page.Chart {
	if len(section.Charts) == 0 {
		return nil
	}
	at := max(slices.IndexFunc(section.Charts, func(c page.Chart) bool { return c.Title == title }), 0)
	chart := section.Charts[at]
	chart.Title, section.Charts = section.Title+": "+chart.Title, slices.Delete(section.Charts, at, at+1)
	return []page.Chart{chart}
}

// alone reports whether the run has one server, and so nothing but its own control to set it against.
func (v view) alone() bool {
	return len(analysis.Filter(v.plan.Arms, func(a plan.Arm) bool { return !a.Control })) == 1
}

func (v view) title() string {
	subject := "each protocol"
	if v.alone() {
		subject = quoted(v.plan.Arms[0].Name)
	} else if len(analysis.GroupBy(v.plan.Arms, func(a plan.Arm) string { return a.Protocol })) == 1 {
		subject = "each server"
	}
	return "What " + subject + " costs: " + v.Plan
}

// armsOf leaves out the control, which only repeats the baseline.
func armsOf(cells []*analysis.Cell) []*analysis.Cell {
	return analysis.Filter(cells, func(c *analysis.Cell) bool { return !c.Control })
}

func armName(arm plan.Arm) string { return arm.Name }

func quotable(cells []*analysis.Cell) []*analysis.Cell {
	return analysis.Filter(cells, (*analysis.Cell).Quotable)
}

// name marks an arm in a mode that the application had to build.
func name(c *analysis.Cell) string {
	if c.Contract == arms.ByApplication {
		return c.Arm + "†"
	}
	return c.Arm
}

// newTable has columns of text, then columns of numbers.
func newTable(text []string, numbers ...string) *page.Table {
	table := &page.Table{}
	for i, title := range slices.Concat(text, numbers) {
		table.Columns = append(table.Columns, page.Column{Title: title, Numeric: i >= len(text)})
	}
	return table
}

// addGroup adds a row for each cell, naming their condition once.
func addGroup(table *page.Table, cells []*analysis.Cell, figures func(*analysis.Cell) []string) {
	for i, cell := range cells {
		row := page.Row{Cells: append([]string{"", name(cell)}, figures(cell)...), Break: i == 0 && len(table.Rows) > 0}
		if i == 0 {
			row.Cells[0] = cell.Title
		}
		if !cell.Clean() {
			row.Cells[1], row.Tone = row.Cells[1]+survivorsMark, page.Bad
		}
		table.Rows = append(table.Rows, row)
	}
}

func median(q *analysis.Quantiles) string { return timeOf(q.P50, q.Samples) }

// timeOf gives a time no more digits than its samples bear.
func timeOf(us float64, samples int) string {
	const fewestForThreeDigits = 20
	if samples < fewestForThreeDigits {
		return units.Rough(us)
	}
	return units.Micros(us)
}

func wireBytes(c *analysis.Cell) float64 { return *c.Figure(analysis.Bytes) }

func tail(q *analysis.Quantiles) string { return units.Optional(q.Tail(), units.Micros) }

// proportion prints a ratio with the longer side of its interval.
// A wide interval reaches much further up than down, so it is printed with both ends.
func proportion(r analysis.Ratio) string {
	if r.Low == nil {
		return units.Times(r.P50) + " ± ?"
	}
	margin, decimals := max(r.P50-*r.Low, *r.High-r.P50), 2
	if margin > r.P50/4 {
		return fmt.Sprintf("%s (%.2f–%.2f)", units.Times(r.P50), *r.Low, *r.High)
	}
	// A margin must not round to none.
	for decimals < 4 && margin < math.Pow10(-decimals) {
		decimals++
	}
	return fmt.Sprintf("%.*f× ± %.*f", decimals, r.P50, decimals, max(margin, math.Pow10(-decimals)))
}

// noFloorLeft reports whether the machine disturbed even the fastest tenth of a cell.
func noFloorLeft(c *analysis.Cell) bool {
	return c.Disturbed != nil && *c.Disturbed == analysis.FloorDisturbed
}

// trustedFloor returns a cell's floor, or nil if it has none, the machine left none, or it hides a cost.
func trustedFloor(c *analysis.Cell) *analysis.Overhead {
	if noFloorLeft(c) || c.FloorHides {
		return nil
	}
	return c.Floor.Overhead()
}

// floorsLead reports whether the machine moved the medians of some cells and left floors that tell the whole story.
func (v view) floorsLead(cells []*analysis.Cell) bool {
	return !slices.ContainsFunc(cells, func(c *analysis.Cell) bool { return c.FloorHides }) &&
		slices.ContainsFunc(armsOf(cells), func(c *analysis.Cell) bool {
			return v.paired(c) && c.Disturbed != nil && trustedFloor(c) != nil &&
				v.Cell(c.Condition, c.Family()).ResultLag.P10 != nil
		})
}

// rounds tells how many the cells have. With a precision, some conditions get more than others.
func (v view) rounds() string { return roundsBetween(v.StoredRounds()) }

func roundsBetween(fewest, most int) string {
	if fewest < most {
		return fmt.Sprintf("%d to %d rounds", fewest, most)
	}
	return counted(most, "round")
}

func (v view) started() string { return v.Started.UTC().Format("2006-01-02 15:04 UTC") }

// margin is the longer side of an overhead's interval.
func margin(o analysis.Overhead) float64 { return max(o.P50-*o.Low, *o.High-o.P50) }

// bound is the largest difference, either way, that an interval allows.
func bound(o analysis.Overhead) float64 { return max(-*o.Low, *o.High) }

// difference prints an overhead with its interval, and "~" in place of one that may be zero.
func difference(o analysis.Overhead) string {
	switch {
	case o.Low == nil:
		return units.SignedMicros(o.P50) + " ± ?"
	case !o.Distinct():
		return "~ (±" + units.Micros(bound(o)) + ")"
	}
	return units.SignedMicros(o.P50) + " ± " + units.Micros(margin(o))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return units.Count(float64(n)) + " " + noun
}

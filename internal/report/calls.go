package report

import (
	"cmp"
	"fmt"
	"slices"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// row is a cell, or one of its calls as a cell of its own.
type row struct {
	*analysis.Cell
	// call is empty for the whole cell.
	call string
}

// rowsOf returns each cell followed by its calls, for the formats that are flat lists.
func rowsOf(s *analysis.Summary) (rows []row) {
	for i := range s.Cells {
		rows = append(rows, row{Cell: &s.Cells[i]})
		for _, call := range s.Cells[i].Calls {
			rows = append(rows, row{call.Cell, call.Name})
		}
	}
	return rows
}

func (v view) isScript(c *analysis.Cell) bool {
	traffic := v.plan.Conditions[c.Condition].Traffic
	return traffic != nil && traffic.Script
}

// calls has a table for each condition with a script or a mix.
func (v view) calls() (sections []page.Section) {
	var scripts, starts bool
	for _, cells := range v.conditions {
		traffic := v.plan.Conditions[cells[0].Condition].Traffic
		if traffic == nil {
			continue
		}
		title, noun := "Calls of ", "call"
		if traffic.Script {
			title, noun, scripts = "Steps of ", "step", true
		}
		starts = starts || traffic.Has(arms.ActionStart)
		table := newTable([]string{"arm", noun}, "timed", "p50", "p99", "floor", "overhead", "trips", "bytes", "tokens")
		for _, cell := range armsOf(cells) {
			v.addCalls(table, cell)
		}
		dropEmptyColumns(table, "p50", "p99")
		notes := notesFor([][]*analysis.Cell{armsOf(cells)}, cellNote{levelNote, func(c *analysis.Cell) bool {
			return slices.ContainsFunc(c.Calls, func(call analysis.Call) bool {
				return level(call.Overhead) || level(callFloor(c, call))
			})
		}}, builtByApplication, survivors)
		sections = append(sections, page.Section{Title: title + quoted(cells[0].Title), Table: table,
			Notes: append(notes, columnNotes(table, map[string]string{"floor": floorNote, "tokens": tokensNote})...)})
	}
	if sections == nil {
		return nil
	}
	notes := []string{"Each figure is for one call."}
	if !v.alone() {
		notes[0] += " overhead: against the same call on the baseline, with a 95% interval. " +
			"It is worked out in every round, so it can differ a little from what the p50 column gives."
	}
	if scripts {
		notes = append(notes, "A script's latency is the sum of its steps, without its pauses. "+
			"Medians do not add up, so the steps' medians give that of the script only roughly.")
	}
	if starts {
		notes = append(notes, "start lasts until the server listens or, on stdio, until it reads its first message.")
	}
	sections[0].Notes = append(notes, sections[0].Notes...)
	return sections
}

// callFloor returns the floor of a call if the machine moved the medians of its cell, and otherwise nil.
func callFloor(cell *analysis.Cell, call analysis.Call) *analysis.Overhead {
	if !onlyFloorHolds(cell) {
		return nil
	}
	return call.Cell.Floor.Overhead()
}

func (v view) addCalls(table *page.Table, cell *analysis.Cell) {
	for i, call := range cell.Calls {
		overhead := units.Optional(call.Overhead, difference)
		if cell.Baseline == nil && !v.alone() {
			overhead = "baseline"
		}
		row := table.Add("", call.Name,
			units.Count(float64(cmp.Or(call.Latency, &analysis.Quantiles{}).Samples)),
			units.Optional(call.Latency, median), tail(call.Latency),
			units.Optional(callFloor(cell, call), difference), overhead,
			tripsOf(call.PerOp), bytesOf(call.PerOp), tokensOf(call.PerOp))
		if i == 0 {
			row.Cells[0], row.Break = name(cell), len(table.Rows) > 1
		}
		if call.OK < call.Offered {
			row.Cells[1], row.Tone = call.Name+" !", page.Bad
		}
	}
}

// mostParts is how many shades of one colour a reader can tell apart.
const mostParts = 6

// stepCharts shows where the time of a script goes.
func (v view) stepCharts() page.Section {
	const text = "Each part is the median of a step, times its repeats. " +
		"Medians do not add up, so a bar's length is only near the script's median, which is printed."
	return v.perCondition("Where a conversation's time goes", text, func(cells []*analysis.Cell) page.Chart {
		chart := page.Chart{X: page.Axis{Label: "time (ms)"}, Unit: millis}
		traffic := v.plan.Conditions[cells[0].Condition].Traffic
		if traffic == nil || !traffic.Script || len(cells[0].Calls) > mostParts {
			return chart
		}
		for _, call := range cells[0].Calls {
			chart.Parts = append(chart.Parts, call.Name)
		}
		for _, cell := range quotable(cells) {
			bar := page.Bar{Label: name(cell), Series: cell.Arm, Text: median(*cell.Latency)}
			for _, call := range cell.Calls {
				repeats := float64(call.OK) / float64(cell.OK)
				bar.Values = append(bar.Values, cmp.Or(call.Latency, &analysis.Quantiles{}).P50*repeats/1e3)
			}
			chart.Bars = append(chart.Bars, bar)
		}
		return chart
	})
}

// sessions shows what open sessions cost a server.
func (v view) sessions() page.Section {
	table := newTable(loadAndArm, "sessions", "memory for each", "peak memory")
	for _, cells := range v.conditions {
		if cells[0].Sessions <= 1 {
			continue
		}
		addGroup(table, armsOf(cells), func(c *analysis.Cell) []string {
			cost := cmp.Or(c.Server, &analysis.ServerCost{})
			return []string{
				units.Count(float64(c.Sessions)), units.Optional(cost.RSSPerSession, units.Bytes),
				memoryOf(c.Server),
			}
		})
	}
	return page.Section{Title: "Sessions", Table: table, Notes: []string{
		"memory for each: how much the server's resident memory grew as a session and its connection were opened. " +
			"Heaps grow in steps, so it takes hundreds of sessions to tell.",
	}}
}

// callSpread names the quickest and the slowest call or step of the first of some cells.
func callSpread(cells []*analysis.Cell) string {
	if len(cells) == 0 {
		return ""
	}
	calls := analysis.Filter(cells[0].Calls, func(c analysis.Call) bool { return c.Latency != nil })
	if len(calls) < 2 {
		return ""
	}
	byTime := func(a, b analysis.Call) int { return cmp.Compare(a.Latency.P50, b.Latency.P50) }
	quickest, slowest := slices.MinFunc(calls, byTime), slices.MaxFunc(calls, byTime)
	return fmt.Sprintf("With %s, the quickest part is %s, at a median of %s, and the slowest is %s, at %s.",
		cells[0].Arm, quoted(quickest.Name), median(*quickest.Latency), quoted(slowest.Name), median(*slowest.Latency))
}

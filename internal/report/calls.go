package report

import (
	"cmp"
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
		sections = append(sections, v.callSection(title+quoted(cells[0].Title), noun, armsOf(cells)))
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
		notes = append(notes, "start lasts until the server listens or, on stdio, until it reads its first message. "+
			"It has no overhead where one program holds every SDK, as the built-in Go servers' does.")
	}
	sections[0].Notes = append(notes, sections[0].Notes...)
	return sections
}

func (v view) callSection(title, noun string, cells []*analysis.Cell) page.Section {
	var calls []*analysis.Cell
	for _, cell := range cells {
		for _, call := range cell.Calls {
			calls = append(calls, call.Cell)
		}
	}
	columns := columnSet{
		{title: "timed",
			of: func(c *analysis.Cell) string { return whole(cmp.Or(c.Latency, &analysis.Quantiles{}).Samples) }},
		{title: "p50", always: true, of: func(c *analysis.Cell) string { return c.Text(analysis.P50) }},
		{title: "p99", always: true, of: func(c *analysis.Cell) string { return tail(c.Latency) }},
		{title: "floor", note: floorNote,
			of: func(c *analysis.Cell) string { return units.Optional(callFloor(c), difference) }},
		column{title: "overhead", of: func(c *analysis.Cell) string { return added(c, c.Overhead) }}.where(v.compared),
		metricColumn("trips", analysis.RoundTrips, ""), metricColumn("bytes", analysis.Bytes, ""),
		metricColumn("tokens", analysis.Tokens, analysis.Tokens.Info().Column),
	}.filledIn(calls)
	table := newTable([]string{"arm", noun}, columns.titles()...)
	for _, cell := range cells {
		for i, call := range cell.Calls {
			row := table.Add(append([]string{"", call.Name}, columns.row(call.Cell)...)...)
			if i == 0 {
				row.Cells[0], row.Break = name(cell), len(table.Rows) > 1
			}
			if call.OK < call.Offered {
				row.Cells[1], row.Tone = call.Name+survivorsMark, page.Bad
			}
		}
	}
	return page.Section{Title: title, Table: table, Notes: slices.Concat(
		notesFor([][]*analysis.Cell{calls},
			cellNote{levelNote, func(c *analysis.Cell) bool { return level(c.Overhead) || level(callFloor(c)) }}),
		notesFor([][]*analysis.Cell{cells}, builtByApplication, survivors), columns.notes())}
}

// callFloor returns the floor of a call if the machine moved the medians of its cell, and otherwise nil.
func callFloor(call *analysis.Cell) *analysis.Overhead {
	if call.Disturbed == nil {
		return nil
	}
	return trustedFloor(call)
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
			bar := page.Bar{Label: name(cell), Series: cell.Arm, Text: median(cell.Latency)}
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
	many := analysis.Filter(v.conditions, func(cells []*analysis.Cell) bool { return cells[0].Sessions > 1 })
	table, notes := cellTable(many,
		countColumn("sessions", "", func(c *analysis.Cell) float64 { return float64(c.Sessions) }),
		column{title: "memory for each", always: true,
			note: "how much the server's resident memory grew as a session and its connection were opened. " +
				"Heaps grow in steps, so it takes hundreds of sessions to tell.",
			of: func(c *analysis.Cell) string { return units.Optional(serverCost(c).RSSPerSession, units.Bytes) }},
		metricColumn("peak memory", analysis.Memory, ""))
	return page.Section{Title: "Sessions", Table: table, Notes: notes}
}

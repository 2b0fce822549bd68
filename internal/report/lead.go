package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// This file has the tables of a run's first screen.

// lead picks the tables that answer the plan's own question.
func (v view) lead(chart []page.Chart) []page.Section {
	if len(v.Cells) == 0 {
		return []page.Section{}
	}
	if ladders := v.ladders(true); ladders != nil {
		return ladders
	}
	costs := v.costs()
	if costs.Charts = chart; chart != nil && v.ranks(v.leadConditions()[0]) {
		slices.SortStableFunc(chart[0].Intervals, func(a, b page.Interval) int { return cmp.Compare(a.Value, b.Value) })
	}
	if chart != nil && slices.ContainsFunc(v.Cells, func(c analysis.Cell) bool { return c.Control }) {
		chart[0].Note = sentences("A control is a second copy of a baseline; ~ cannot be told from zero.", chart[0].Note)
	}
	if v.repeatsStudy() {
		return []page.Section{v.study(), costs}
	}
	if calls := v.calls(); v.alone() && calls != nil {
		calls[0].Notes = notesFor(v.conditions, survivors)
		return []page.Section{costs, calls[0]}
	}
	return []page.Section{costs, v.modes()}
}

// leadConditions returns the first conditions that fit on a screen, without those that the table of modes has.
func (v view) leadConditions() [][]*analysis.Cell {
	const mostRows = 12
	inModes := v.modeCells()
	conditions := analysis.Filter(v.conditions, func(cells []*analysis.Cell) bool {
		return !slices.ContainsFunc(inModes, func(c *analysis.Cell) bool { return c.Condition == cells[0].Condition }) ||
			cells[0].Work == 0 && cells[0].Mode == arms.Blocking
	})
	if len(conditions) == 0 || v.repeatsStudy() {
		return v.conditions[:1]
	}
	return conditions[:min(len(conditions), max(mostRows/max(len(armsOf(conditions[0])), 1), 1))]
}

// basis is the figure that the first screen quotes.
type basis struct {
	// floors is set if the machine moved the medians.
	floors bool
}

func (v view) basisOf(cells []*analysis.Cell) basis { return basis{v.floorsLead(cells)} }

func (b basis) name() string {
	if b.floors {
		return "floor"
	}
	return "median"
}

// overhead returns nil for a cell of which the machine left nothing to quote.
func (b basis) overhead(c *analysis.Cell) *analysis.Overhead {
	if b.floors || noFloorLeft(c) && !c.FloorHides {
		return trustedFloor(c)
	}
	return c.Overhead
}

func (b basis) own(c *analysis.Cell) *float64 {
	switch {
	case c.ResultLag == nil || c.WorkSkipped > 0:
		return nil
	case b.floors:
		return c.ResultLag.P10
	}
	return &c.ResultLag.P50
}

// ranks reports whether a condition has so many arms, in one runtime, that they are better ranked by their time.
func (v view) ranks(cells []*analysis.Cell) bool {
	const mostUnranked = 4
	return len(armsOf(cells)) > mostUnranked && len(v.Runtimes) == 0
}

// costs has a row for each arm.
func (v view) costs() page.Section {
	conditions := v.leadConditions()
	all := armsOf(slices.Concat(conditions...))
	b := v.basisOf(all)
	columns := v.costColumns(b, all).filledIn(all)
	section := page.Section{Table: newTable(loadAndArm, columns.titles()...)}
	for _, cells := range conditions {
		cells = armsOf(cells)
		if v.ranks(cells) {
			time := func(c *analysis.Cell) float64 { return *cmp.Or(b.own(c), new(1e18)) }
			slices.SortStableFunc(cells, func(x, y *analysis.Cell) int { return cmp.Compare(time(x), time(y)) })
		}
		first := len(section.Table.Rows)
		addGroup(section.Table, cells, columns.row)
		for i := 1; i < len(cells) && len(v.Runtimes) > 0; i++ {
			section.Table.Rows[first+i].Break = cells[i].Family() != cells[i-1].Family()
		}
	}
	if len(conditions) == 1 {
		section.Title = "Load: " + all[0].Title
		dropColumn(section.Table, 0)
	}
	section.Notes = []string{v.costNote(b, all)}
	return section
}

func (v view) costColumns(b basis, all []*analysis.Cell) columnSet {
	foreign := func(c *analysis.Cell) bool { return c.Runtime == nil }
	return columnSet{
		{title: b.name(), always: true, of: func(c *analysis.Cell) string {
			return units.Optional(b.own(c), func(us float64) string { return timeOf(us, c.ResultLag.Samples) })
		}},
		column{title: "p99", of: func(c *analysis.Cell) string { return tail(c.ResultLag) }}.
			where(func(*analysis.Cell) bool { return v.alone() }),
		column{title: "adds", of: func(c *analysis.Cell) string { return added(c, b.overhead(c)) }}.where(v.compared),
		againstColumn(all).where(func(*analysis.Cell) bool { return len(v.Runtimes) == 0 }),
		// A long job's ratio would tell only how long the job is, and no ratio is of floors.
		ratioColumn.where(func(c *analysis.Cell) bool { return c.Work == 0 && !b.floors && b.overhead(c) != nil }),
		rateColumn.where(v.showsRate),
		metricColumn("bytes", analysis.Bytes, ""),
		metricColumn("behind", analysis.UpstreamBytes, ""),
		metricColumn("tokens", analysis.Tokens, "").where(foreign),
		metricColumn("server CPU", analysis.CPU, ""),
		{title: "memory at rest", of: func(c *analysis.Cell) string {
			return units.Optional(serverCost(c).FreshRSS, units.Bytes)
		}},
		metricColumn("peak memory", analysis.Memory, "").where(foreign),
		ifItMatters("retained", analysis.RetainedBytes, all),
		ifItMatters("retained handles", analysis.RetainedHandles, all),
		ifItMatters("idle CPU", analysis.IdleCPU, all),
	}
}

func (v view) compared(*analysis.Cell) bool { return !v.alone() }

// ifItMatters keeps a figure that should be zero off the first screen, unless some cell has enough of it.
func ifItMatters(title string, metric analysis.Metric, cells []*analysis.Cell) column {
	some := slices.ContainsFunc(cells, func(c *analysis.Cell) bool { return c.Matters(metric) })
	return metricColumn(title, metric, "").where(func(*analysis.Cell) bool { return some })
}

// showsRate reports whether a cell's rate is a result. That of a script includes its pauses and what is cleaned up
// after it, so it would seem to contradict the time.
func (v view) showsRate(c *analysis.Cell) bool { return c.Rate == 0 && !c.Serial && !v.isScript(c) }

// costNote says in a line or two what the table needs.
func (v view) costNote(b basis, cells []*analysis.Cell) string {
	always := func(applies bool) func(*analysis.Cell) bool { return func(*analysis.Cell) bool { return applies } }
	left := len(v.conditions) - len(analysis.GroupBy(slices.Concat(cells, v.modeCells()),
		func(c *analysis.Cell) int { return c.Condition }))
	return sentences(slices.Concat(notesFor([][]*analysis.Cell{cells},
		cellNote{"Figures are for one call.", always(!slices.ContainsFunc(cells, v.isScript))},
		cellNote{"Figures are for one whole script or call.", v.isScript},
		cellNote{"http is bare JSON-RPC.", func(c *analysis.Cell) bool { return c.Arm == bareProtocol && !v.alone() }},
		cellNote{"± is a 95% interval, paired by round.", func(c *analysis.Cell) bool { return b.overhead(c) != nil }},
		cellNote{"~ cannot be told from zero.", func(c *analysis.Cell) bool { return level(b.overhead(c)) }},
		cellNote{"Times leave out the job's own length.", func(c *analysis.Cell) bool { return c.Work > 0 }},
		cellNote{"The machine was busy, so times are floors: those of the fastest tenth.", always(b.floors)},
		cellNote{"Calls were taken in turn: a time is the work in one, without waiting or waking.",
			func(c *analysis.Cell) bool { return c.Serial && c.Burst == 0 }},
		cellNote{"A gateway's CPU and memory are its own, and behind is the bytes to and from its upstream.",
			func(c *analysis.Cell) bool { return v.plan.Arms[v.plan.ArmIndex(c.Arm)].Upstream != "" }},
		cellNote{"Not shown: " + counted(left, "more load") + ".", always(left > 0)},
		cellNote{builtMark, builtByApplication.applies}, survivors), v.unmetered())...)
}

const builtMark = "† Built by the application, not by the protocol."

// modes sets the ways to get one job's result side by side.
func (v view) modes() page.Section {
	cells := v.modeCells()
	if cells == nil {
		return page.Section{}
	}
	modes := analysis.Distinct(cells, func(c *analysis.Cell) arms.Mode { return c.Mode })
	titles := analysis.Distinct(modes, func(mode arms.Mode) string { return string(mode) })
	section := page.Section{Title: "A short job: time and bytes", Table: newTable([]string{"arm"}, titles...)}
	if cells[0].Work > 0 {
		section.Title = fmt.Sprintf("A job of %s: time from its end to the result, and bytes",
			units.Micros(cells[0].Work))
	}
	for _, arm := range analysis.GroupBy(cells, armOf) {
		row := section.Table.Add(append([]string{arm[0].Arm}, slices.Repeat([]string{units.Missing}, len(modes))...)...)
		for _, c := range arm {
			lag := units.Rough(c.ResultLag.P50)
			if v.PollsInStep(c) { // the plan itself sets such a lag
				lag = units.Missing
			}
			mark := cmp.Or(strings.TrimPrefix(name(c), c.Arm), " ")
			row.Cells[1+slices.Index(modes, c.Mode)] = fmt.Sprintf("%s %8s%s", lag, units.Bytes(wireBytes(c)), mark)
		}
	}
	var notes []string
	if at := slices.IndexFunc(cells, func(c *analysis.Cell) bool { return c.Poll > 0 }); at >= 0 {
		notes = []string{"Polling asks every " + units.Micros(cells[at].Poll) + "."}
	}
	notes = append(notes, notesFor([][]*analysis.Cell{cells}, cellNote{builtMark, builtByApplication.applies},
		cellNote{"A polled time is left out where every job ends at the same point between two polls.", v.PollsInStep})...)
	if notes != nil {
		section.Notes = []string{sentences(notes...)}
	}
	return section
}

func dropColumn(table *page.Table, column int) {
	table.Columns = slices.Delete(table.Columns, column, column+1)
	for i, row := range table.Rows {
		table.Rows[i].Cells = slices.Delete(row.Cells, column, column+1)
	}
}

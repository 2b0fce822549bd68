package report

import (
	"fmt"
	"slices"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"

	"wirecost/internal/report/page"
)

// This file has a run's main tables. Each explains its own words and marks, since a table is often copied alone.

var loadAndArm = []string{"load", "arm"}

// ofLength returns the conditions with a long job, or else those without.
func (v view) ofLength(long bool) [][]*analysis.Cell {
	return analysis.Filter(v.conditions, func(cells []*analysis.Cell) bool { return (cells[0].Work > 0) == long })
}

// cellNote is a note under a table, which is shown if any of its cells needs it.
type cellNote struct {
	text    string
	applies func(*analysis.Cell) bool
}

func notesFor(conditions [][]*analysis.Cell, all ...cellNote) (notes []string) {
	for _, note := range all {
		if slices.ContainsFunc(slices.Concat(conditions...), note.applies) {
			notes = append(notes, note.text)
		}
	}
	return notes
}

// The notes on the marks that addGroup puts on an arm's name.
var (
	builtByApplication = cellNote{
		"† This arm gets the mode from the application's own code, and not from the protocol.",
		func(c *analysis.Cell) bool { return c.Contract == arms.ByApplication },
	}
	survivors = cellNote{
		"! Some operations failed or were never sent. The times are those of the rest, and may flatter the arm.",
		func(c *analysis.Cell) bool { return !c.Clean() },
	}
)

const (
	lagNote   = "the time from a job's end until the client has the result: its latency less the job's length."
	floorNote = "the overhead of the fastest tenth of the operations, which a busy machine moves less."
	levelNote = "~ means that the difference cannot be told from zero. It may be as large as the bound shown."
)

// overheads is the main table, for short calls or for long jobs. A long job has no ratio, which would tell only how
// long the job is.
func (v view) overheads(long bool) page.Section {
	if len(v.plan.Pairs()) == 0 {
		return page.Section{}
	}
	conditions := v.ofLength(long)
	cells := slices.Concat(conditions...)
	title, own := "Time added to "+v.operation(), lagColumn("p50", median)
	if long {
		title, own.title, own.note = "Time added to a long job", "lag", lagNote
	}
	columns := columnSet{own,
		{title: "overhead", note: "what the arm adds to its baseline, with a 95% interval. It is paired by round or " +
			"by operation, so it can differ from the step between two medians.",
			of: func(c *analysis.Cell) string { return added(c, c.Overhead) }},
		againstColumn(cells),
		{title: "floor", note: floorNote, of: func(c *analysis.Cell) string {
			if noFloorLeft(c) && c.Baseline != nil {
				return "none left"
			}
			return units.Optional(c.Floor.Overhead(), difference)
		}},
		ratioColumn.where(func(*analysis.Cell) bool { return !long }),
	}.filledIn(cells)
	table := newTable(loadAndArm, columns.titles()...)
	for _, cells := range conditions {
		addGroup(table, cells, columns.row)
	}
	return page.Section{Title: title, Table: table, Notes: append(columns.notes(), notesFor(conditions,
		cellNote{"A polled result waits for the next poll, which hides small overheads; see its trips and bytes.",
			func(c *analysis.Cell) bool { return long && c.Poll > 0 }},
		cellNote{"The arms ran in groups, each with the baseline, whose row shows its first time.",
			func(c *analysis.Cell) bool { return c.Reference != nil }},
		cellNote{"none left: the machine disturbed even the floor.", noFloorLeft},
		cellNote{levelNote, func(c *analysis.Cell) bool { return level(c.Overhead) || level(c.Floor.Overhead()) }},
		cellNote{"± ? means that there are too few rounds for an interval, so the figure may be noise.",
			func(c *analysis.Cell) bool { return c.Overhead != nil && c.Overhead.Low == nil }},
		cellNote{"control: a second copy of the baseline. Its true overhead is zero, so it shows the noise; " +
			"about one interval in twenty misses zero by chance.", func(c *analysis.Cell) bool { return c.Control }},
		builtByApplication, survivors)...)}
}

// operation names what the tables without long jobs have timed.
func (v view) operation() string {
	cells := slices.Concat(v.ofLength(false)...)
	switch len(analysis.Filter(cells, v.isScript)) {
	case 0:
		return "a call"
	case len(cells):
		return "a whole script"
	}
	return "a call or a whole script"
}

// level reports whether an overhead is printed as "~".
func level(o *analysis.Overhead) bool { return o != nil && o.Low != nil && !o.Distinct() }

func (v view) trafficAndCost() page.Section {
	columns := []column{
		metricColumn("trips", analysis.RoundTrips, "the client's requests."),
		countColumn("events", "the messages of a stream.", func(c *analysis.Cell) float64 { return perOp(c).Events }),
		countColumn("callbacks", "the server's requests to the client.",
			func(c *analysis.Cell) float64 { return perOp(c).Callbacks }),
	}
	for _, metric := range analysis.Metrics() {
		if note := metric.Info().Column; note != "" {
			columns = append(columns, metricColumn(metric.Label(), metric, note))
		}
	}
	table, notes := cellTable(v.conditions, columns...)
	hasMemory := func(c analysis.Cell) bool { return c.Figure(analysis.Memory) != nil }
	if len(v.conditions) > 1 && slices.ContainsFunc(v.Cells, hasMemory) {
		notes = append(notes, "A server runs through all the loads of a round, so that includes what others left.")
	}
	return page.Section{Title: "Traffic and server cost", Table: table, Notes: slices.Concat(
		[]string{"All but memory are means for one operation. " + sentences(notes...)}, v.unmetered(),
		notesFor(v.conditions, builtByApplication, survivors))}
}

// unmetered says why some arms have neither CPU time nor memory.
func (v view) unmetered() (notes []string) {
	why := func(c *analysis.Cell) string { return c.Absent[analysis.CPU] }
	lacking := analysis.Filter(armsOf(slices.Concat(v.conditions...)),
		func(c *analysis.Cell) bool { return c.OK > 0 && why(c) != "" })
	for _, alike := range analysis.GroupBy(lacking, why) {
		names := listed(analysis.Distinct(alike, armOf))
		notes = append(notes, fmt.Sprintf("No CPU time or memory for %s: %s.", names, why(alike[0])))
	}
	return notes
}

// percentiles shows the latency of short calls, or the lag of long jobs. Their latency would show only the jobs' own
// lengths and, when polled, the steps of the poll interval.
func (v view) percentiles(long bool) page.Section {
	timed := lagColumn("timed", func(q *analysis.Quantiles) string { return whole(q.Samples) })
	timed.note = fmt.Sprintf("how many operations succeeded. A p10 needs %d of them, a p95 %d and a p99 %d.",
		analysis.SamplesFor(0.1), analysis.SamplesFor(0.95), analysis.SamplesFor(0.99))
	table, notes := cellTable(v.ofLength(long), timed,
		countColumn("failed", "", func(c *analysis.Cell) float64 { return float64(c.Failed) }),
		countColumn("unsent", "operations that were shed, because they waited too long for their turn.",
			func(c *analysis.Cell) float64 { return float64(c.Shed) }),
		lagColumn("p10", func(q *analysis.Quantiles) string { return units.Optional(q.P10, units.Micros) }),
		lagColumn("p50", median),
		lagColumn("p95", func(q *analysis.Quantiles) string { return units.Optional(q.P95, units.Micros) }),
		lagColumn("p99", tail),
		metricColumn("first event", analysis.FirstEvent, "the median time from the request until the first event or "+
			"callback, which may only say that the job was accepted."))
	section := page.Section{Title: "Latency of " + v.operation() + ", by percentile", Table: table}
	if long {
		section.Title, section.Notes = "Lag of a long job, by percentile", []string{"lag: " + lagNote}
	}
	section.Notes = slices.Concat(section.Notes, notes, notesFor(v.ofLength(long), builtByApplication, survivors))
	return section
}

var rateColumn = column{title: "rate", note: "right results a second.",
	of: func(c *analysis.Cell) string { return units.Count(c.AchievedRate) + "/s" }}

func (v view) serverDetails() page.Section {
	table, notes := cellTable(v.conditions, rateColumn,
		metricColumn("allocations", analysis.Allocs, "the server's, for one operation."),
		metricColumn("allocated", analysis.AllocBytes, ""),
		column{title: "memory growth", note: "the server's, in one round.",
			of: func(c *analysis.Cell) string { return units.Optional(serverCost(c).RSSGrowth, units.Bytes) }})
	return page.Section{
		Title: "Rate and allocations", Table: table,
		Notes: append(notes, notesFor(v.conditions, builtByApplication, survivors)...),
	}
}

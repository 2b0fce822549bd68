package report

import (
	"fmt"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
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
		if note.applies == nil || slices.ContainsFunc(slices.Concat(conditions...), note.applies) {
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
	lagNote   = "lag: the time from a job's end until the client has the result: its latency less the job's length."
	floorNote = "the overhead of the fastest tenth of the operations, which a busy machine moves less."
	levelNote = "~ means that the difference cannot be told from zero. It may be as large as the bound shown."
)

// overheads is the main table, for short calls or for long jobs. It leads with the floor if the machine moved the
// medians. A long job has no ratio, which would tell only how long the job is.
func (v view) overheads(long bool) page.Section {
	if len(v.plan.Pairs()) == 0 {
		return page.Section{}
	}
	conditions := v.ofLength(long)
	section := page.Section{Title: "Time added to " + v.operation(), Text: v.pairings()}
	figures := slices.Concat([]string{"p50"}, v.ordered("overhead", "floor"), []string{"ratio"})
	if long {
		section.Title, figures = "Time added to a long job", append([]string{"lag"}, figures[1:3]...)
	}
	if v.alone() {
		section.Text = []string{"There is one server, so nothing is added. This table only shows the noise."}
	}
	section.Table = newTable(loadAndArm, figures...)
	for _, cells := range conditions {
		addGroup(section.Table, cells, func(c *analysis.Cell) []string { return v.overheadRow(c)[:len(figures)] })
	}
	section.Notes = v.overheadNotes(conditions, long)
	return section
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

func (v view) ordered(overhead, floor string) []string {
	if v.noisy() {
		return []string{floor, overhead}
	}
	return []string{overhead, floor}
}

func (v view) overheadRow(c *analysis.Cell) []string {
	own, ratio := units.Optional(c.ResultLag, median), units.Optional(c.Ratio, proportion)
	overhead, floor := units.Optional(c.Overhead, difference), units.Optional(c.Floor.Overhead(), difference)
	switch {
	case c.WorkSkipped > 0:
		own, overhead = units.Missing, "skipped the work"
	case c.Baseline == nil:
		return []string{own, "baseline", "", ""}
	case noFloorLeft(c):
		floor = "none left"
	}
	return slices.Concat([]string{own}, v.ordered(overhead, floor), []string{ratio})
}

func (v view) overheadNotes(conditions [][]*analysis.Cell, long bool) []string {
	paired := func(c *analysis.Cell) bool { return c.Overhead != nil }
	own := []cellNote{
		{"p50: the median time of an operation.", nil},
		{"overhead and ratio: the arm against its baseline, with a 95% interval. Each is worked out in every round " +
			"and then averaged, so it can differ a little from what the p50 column gives.", paired},
		{"A mix is compared call by call. Its p50 is that of all kinds of call together.",
			func(c *analysis.Cell) bool { return paired(c) && len(c.Calls) > 0 && !v.isScript(c) }},
	}
	if long {
		own = []cellNote{
			{lagNote + " This is its median.", nil},
			{"overhead: what the arm adds to its baseline, with a 95% interval. Each job is compared with the same " +
				"job on the baseline, so it can differ from what the lag column gives.", paired},
			{"A polled result waits for the next poll, which hides small overheads; see its trips and bytes.",
				func(c *analysis.Cell) bool { return c.Poll > 0 }},
		}
	}
	return notesFor(conditions, append(own,
		cellNote{"The arms ran in groups, and the baseline ran again with each. Its row shows only its first time. " +
			"Each overhead is against its time in that arm's group.",
			func(c *analysis.Cell) bool { return c.Reference != nil }},
		cellNote{"floor: " + floorNote, paired},
		cellNote{"none left: the machine disturbed even those.", noFloorLeft},
		cellNote{levelNote, func(c *analysis.Cell) bool { return level(c.Overhead) || level(c.Floor.Overhead()) }},
		cellNote{"± ? means that there are too few rounds for an interval, so the figure may be noise.",
			func(c *analysis.Cell) bool { return paired(c) && c.Overhead.Low == nil }},
		cellNote{"control: a second copy of the baseline. Its true overhead is zero, so it shows the noise; " +
			"about one interval in twenty misses zero by chance.",
			func(c *analysis.Cell) bool { return c.Control }},
		builtByApplication, survivors)...)
}

// level reports whether an overhead is printed as "~".
func level(o *analysis.Overhead) bool { return o != nil && o.Low != nil && !o.Distinct() }

// pairings says which arms are measured against which, unless all have the same baseline.
func (v view) pairings() (sentences []string) {
	families := analysis.GroupBy(v.plan.Pairs(), func(pair plan.Pair) int { return pair.Baseline })
	if len(families) < 2 {
		return nil
	}
	for _, pairs := range families {
		names := analysis.Distinct(pairs, func(pair plan.Pair) string { return v.plan.Arms[pair.Arm].Name })
		sentences = append(sentences,
			fmt.Sprintf("Against %s: %s.", v.plan.Arms[pairs[0].Baseline].Name, strings.Join(names, ", ")))
	}
	return sentences
}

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
	lags := func(title string, text func(*analysis.Quantiles) string) column {
		return column{title: title, always: true, of: func(c *analysis.Cell) string {
			if c.ResultLag == nil || c.WorkSkipped > 0 { // a result before the job's end has no lag
				return units.Missing
			}
			return text(c.ResultLag)
		}}
	}
	timed := lags("timed", func(q *analysis.Quantiles) string { return whole(q.Samples) })
	timed.note = fmt.Sprintf("how many operations succeeded. A p10 needs %d of them, a p95 %d and a p99 %d.",
		analysis.SamplesFor(0.1), analysis.SamplesFor(0.95), analysis.SamplesFor(0.99))
	table, notes := cellTable(v.ofLength(long), timed,
		countColumn("failed", "", func(c *analysis.Cell) float64 { return float64(c.Failed) }),
		countColumn("unsent", "operations that were shed, because they waited too long for their turn.",
			func(c *analysis.Cell) float64 { return float64(c.Shed) }),
		lags("p10", func(q *analysis.Quantiles) string { return units.Optional(q.P10, units.Micros) }),
		lags("p50", func(q *analysis.Quantiles) string { return median(*q) }),
		lags("p95", func(q *analysis.Quantiles) string { return units.Optional(q.P95, units.Micros) }),
		lags("p99", tail),
		metricColumn("first event", analysis.FirstEvent, "the median time from the request until the first event or "+
			"callback, which may only say that the job was accepted."))
	section := page.Section{Title: "Latency of " + v.operation() + ", by percentile", Table: table}
	if long {
		section.Title, section.Notes = "Lag of a long job, by percentile", []string{lagNote}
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

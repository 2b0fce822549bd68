package report

import (
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

func runtimeOf(c *analysis.Cell) plan.Runtime { return *c.Runtime }

// runtimeTitle is a runtime's name in prose.
func runtimeTitle(runtime plan.Runtime) string {
	return capitalised(string(runtime))
}

// withoutRuntime is the name that an arm shares with its copies in other runtimes.
func withoutRuntime(c *analysis.Cell) string {
	return strings.TrimSuffix(c.Arm, "-"+string(*c.Runtime))
}

// acrossRuntimes returns the cells of the first condition that has figures in the most runtimes, or nil.
func (v view) acrossRuntimes() (cells []*analysis.Cell) {
	most := 0
	for _, costs := range analysis.GroupBy(v.Runtimes, func(c analysis.RuntimeCost) int { return c.Condition }) {
		if n := len(analysis.GroupBy(costs, func(c analysis.RuntimeCost) plan.Runtime { return c.Runtime })); n > most {
			measured := func(cells []*analysis.Cell) bool { return cells[0].Condition == costs[0].Condition }
			most, cells = n, v.conditions[slices.IndexFunc(v.conditions, measured)]
		}
	}
	return cells
}

// where names a cell's condition, and its runtime if the run sets several side by side.
func (v view) where(c *analysis.Cell) string {
	if len(v.Runtimes) == 0 || c.Runtime == nil {
		return c.Title
	}
	return runtimeTitle(*c.Runtime) + " (" + c.Title + ")"
}

// runtimes is the table and the chart of what each protocol adds in each runtime.
func (v view) runtimes() page.Section {
	cells := analysis.Filter(v.acrossRuntimes(), v.InOwnRuntime)
	if len(cells) == 0 {
		return page.Section{}
	}
	column, axis, figure := "time", overheadAxis, func(c *analysis.Cell) *analysis.Overhead { return c.Overhead }
	legend := "time and ratio are at the median, with 95% intervals. Each is worked out in every round and then " +
		"averaged, so one does not give the other exactly."
	floors := v.floorsLead(cells)
	if floors {
		column, axis, figure = "floor", floorAxis, trustedFloor
		legend = "The machine was busy, so the time is the floor, at p10. The ratio is of medians, which it moved."
	}
	table := newTable([]string{"runtime", "arm"}, column, "ratio", "bytes", "CPU", "memory")
	chart := page.Chart{Title: "Time added to the runtime's baseline",
		X: page.Axis{Label: axis}, Unit: units.Micros, Facts: v.chartFacts(cells)}
	for _, family := range analysis.GroupBy(cells, (*analysis.Cell).Family) {
		runtime := runtimeTitle(runtimeOf(family[0]))
		if baseline := v.Cell(family[0].Condition, family[0].Family()); baseline != nil {
			row := table.Add(append([]string{runtime, withoutRuntime(baseline)}, ownCosts(baseline, floors)...)...)
			row.Break, runtime = len(table.Rows) > 1, ""
		}
		for _, c := range family {
			row := table.Add(runtime, withoutRuntime(c))
			at := slices.IndexFunc(v.Runtimes,
				func(cost analysis.RuntimeCost) bool { return cost.Condition == c.Condition && cost.Arm == c.Arm })
			if at < 0 {
				row.Cells, row.Tone = append(row.Cells, "no figures", "", "", "", ""), page.Bad
				continue
			}
			time, ratio := "too noisy", units.Missing
			if !noFloorLeft(c) {
				time, ratio = units.Optional(figure(c), difference), units.Optional(c.Ratio, proportion)
				if c.Work > 0 {
					ratio = units.Missing // it would tell only how long the job is
				}
				if figure(c) != nil {
					label := runtimeTitle(runtimeOf(c)) + ": " + withoutRuntime(c)
					chart.Intervals = append(chart.Intervals, intervalOf(label, withoutRuntime(c), *figure(c)))
				}
			}
			row.Cells = append(append(row.Cells, time, ratio), v.added(c, v.Runtimes[at])...)
		}
	}
	section := page.Section{Title: "What each protocol adds in each runtime: " + cells[0].Title, Table: table,
		Notes: []string{
			"A runtime's first row is its baseline, as measured. The rows below are what each protocol adds to it.",
			legend + " bytes (on the wire) and CPU (the server's) are for one operation, " +
				"and memory is before any call; these three have no interval. " +
				"Memory is missing where one program holds every SDK, or the run did not record it.",
		}}
	section.Notes = append(section.Notes, notesFor([][]*analysis.Cell{cells},
		cellNote{lagNote, func(c *analysis.Cell) bool { return c.Work > 0 }},
		cellNote{levelNote, func(c *analysis.Cell) bool { return level(figure(c)) }})...)
	if len(chart.Intervals) > 0 {
		section.Charts = []page.Chart{chart}
	}
	return section
}

// ownCosts fills a baseline's row.
func ownCosts(c *analysis.Cell, floors bool) []string {
	if !c.Quotable() {
		return []string{"no figures", "", "", "", ""}
	}
	time := basis{floors}.own(c)
	if c.Work > 0 {
		time = "lag " + time
	}
	return []string{time, "baseline", c.Text(analysis.Bytes), c.Text(analysis.CPU),
		units.Optional(serverCost(c).FreshRSS, units.Bytes)}
}

func (v view) added(c *analysis.Cell, cost analysis.RuntimeCost) []string {
	bytes := func(n float64) string { return units.Signed(units.Bytes, n) }
	return []string{bytes(addedBytes(c, v.Cell(c.Condition, cost.Baseline))),
		units.Optional(cost.CPU, units.SignedMicros), units.Optional(cost.Memory, bytes)}
}

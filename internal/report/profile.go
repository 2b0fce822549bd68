package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/profile"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// A page lists so many functions on its first screen, and in full. JSON has them all.
const leadRows, profileRows = 6, 20

// leastRetained is the size of the smallest object. A function that retains less for each operation is filling a pool.
const leastRetained = 8

// standsOut is the share of a change that a function must have to be named as its cause.
const standsOut = 0.2

// Profile is the result of bench profile.
type Profile struct {
	// Header says what was planned and where it ran, as it would for a run.
	Header *store.Header
	// Arms holds one name, or the one before and the one after.
	Arms   []string
	Rounds int
	// CPU is in nanoseconds. Alloc and Retained are in bytes, and nil unless the runtime of every arm tells.
	CPU             profile.Table
	Alloc, Retained *profile.Table
	Files           []string
}

// WriteProfile writes a profile as "json", or in a format of a page.
func WriteProfile(w io.Writer, format string, p Profile) error {
	return writeResult(w, format, p.export(), p.page)
}

func (p Profile) paired() bool { return len(p.Arms) == 2 }

// profileCost is one kind of cost in a profile.
type profileCost struct {
	profile.Table
	name   string
	format func(float64) string
	// axis names the unit of a chart's axis, and perUnit is how many of the table's units make one.
	axis    string
	perUnit float64
}

func (p Profile) page() page.Page {
	result := page.Page{
		Title:    "Where does the server of " + p.Arms[0] + " spend its time?",
		Subtitle: fmt.Sprintf("%s, %s UTC", counted(p.Rounds, "round"), startOf(p.Header)),
		Facts:    about(p.Header),
	}
	if p.paired() {
		result.Title = "What changed in the server from " + p.Arms[0] + " to " + p.Arms[1] + "?"
		result.Facts = slices.Insert(result.Facts, 0,
			page.Fact{Name: "Compared", Value: p.Arms[1] + " (after) against " + p.Arms[0] + " (before)"})
	}
	micros := func(ns float64) string { return units.Micros(ns / 1e3) }
	cpu := profileCost{p.CPU, "CPU time", micros, "µs", 1e3}
	result.Answer, result.Lead = []string{p.answer()}, []page.Section{p.leadOf(cpu), p.memory()}
	result.Sections = []page.Section{{Title: "Warnings", Items: p.warnings(), Alert: true}}
	costs := []profileCost{cpu}
	if p.Alloc != nil {
		costs = append(costs, allocationCost(*p.Alloc))
	}
	for _, cost := range costs {
		result.Sections = append(result.Sections, p.layers(cost), p.functions(cost))
	}
	if p.Alloc != nil {
		result.Sections[len(result.Sections)-2].Charts = []page.Chart{p.chart(costs[1])}
	}
	result.Sections[1].Notes = []string{profileLegend, profileLimits}
	if leaks := p.leaks(); len(leaks) > 0 {
		result.Sections = append(result.Sections, page.Section{Title: "Retained memory by function",
			Table: p.table("function", leaks[:min(len(leaks), profileRows)], units.Bytes)})
	}
	if len(p.Files) > 0 {
		result.Sections = append(result.Sections, page.Section{Title: "Files", Items: p.Files,
			Notes: []string{"Open one with go tool pprof -http localhost:0 FILE, or in speedscope."}})
	}
	return result
}

// leading returns the functions that explain a cost: the largest, or those that moved most. A total that fell is
// explained by what fell. A function whose rounds disagree is there too, if its samples leave no doubt.
func (p Profile) leading(table profile.Table, most int) []profile.Row {
	rows := slices.Clone(table.Functions)
	if p.paired() {
		rows = analysis.Filter(rows, func(row profile.Row) bool {
			return row.Changed() || math.Abs(row.Change()) > row.SamplingMargin
		})
	}
	if table.Total.Changed() && table.Total.Change() < 0 {
		slices.Reverse(rows)
	}
	return rows[:min(len(rows), most)]
}

// leaks returns the functions whose memory stays, or stays more than before. Most of a heap only comes and goes.
func (p Profile) leaks() []profile.Row {
	return analysis.Filter(cmp.Or(p.Retained, &profile.Table{}).Functions, func(row profile.Row) bool {
		return row.Changed() && row.Change() >= leastRetained
	})
}

func (p Profile) leadOf(cost profileCost) page.Section {
	table := p.table("function", append(p.leading(cost.Table, leadRows), cost.Total), cost.format)
	table.Rows[len(table.Rows)-1].Cells[1] = "" // the total is in no layer
	table.Rows[len(table.Rows)-1].Break = true
	note := "Figures are for one operation, and leave out the functions that this one calls."
	if p.paired() {
		note += " ± is how far noise may have moved a change."
	}
	return page.Section{Title: cost.name, Table: table, Charts: []page.Chart{p.chart(cost)}, Notes: []string{note}}
}

// memory has the functions that allocate most, and those whose memory stays.
func (p Profile) memory() page.Section {
	var rows []profile.Row
	if p.Alloc != nil {
		rows = append(p.leading(*p.Alloc, leadRows/2), p.Alloc.Total)
	}
	allocated, leaks := len(rows), p.leaks()
	table := p.table("function", append(rows, leaks[:min(len(leaks), leadRows/2)]...), units.Bytes)
	table.Columns[1].Title = "memory"
	dropColumn(table, len(table.Columns)-1) // with their samples, these rows would not fit a terminal
	for i := range table.Rows {
		row := &table.Rows[i]
		if row.Cells[1], row.Break = "allocated", i == allocated && i > 0; i >= allocated {
			row.Cells[1] = "retained"
		}
	}
	return page.Section{Title: "Memory, by the function that allocated it", Table: table}
}

func (p Profile) answer() string {
	text := "No function's CPU time changed by more than noise"
	switch first := p.leading(p.CPU, 1); {
	case p.paired() && p.Rounds < stats.MinRounds:
		return "There are too few rounds to tell a change from noise."
	case p.paired() && p.CPU.Total.Changed() && (len(first) == 0 || first[0].Change()/p.CPU.Total.Change() < standsOut):
		text = "CPU time " + roseOrFell(p.CPU.Total)
		layer := slices.MaxFunc(p.CPU.Layers, func(a, b profile.Row) int {
			return cmp.Compare(a.Change()/p.CPU.Total.Change(), b.Change()/p.CPU.Total.Change())
		})
		if layer.Changed() {
			text += " most in the layer " + layer.Name
		}
		text += ", and no single function stands out"
	case len(first) == 0:
	case !p.paired():
		text = "The function that takes most CPU time is " + describeFunction(first[0])
	case first[0].Changed():
		text = "CPU time " + roseOrFell(first[0]) + " most in " + describeFunction(first[0])
	default:
		text = "CPU time probably " + roseOrFell(first[0]) + " most in " + describeFunction(first[0]) +
			", though the rounds disagree"
	}
	if p.paired() && p.Alloc != nil && p.Alloc.Total.Changed() {
		text += "; allocated memory " + roseOrFell(p.Alloc.Total)
		if first := p.leading(*p.Alloc, 1); len(first) > 0 && first[0].Changed() &&
			first[0].Change()*p.Alloc.Total.Change() > 0 {
			text += " most in " + describeFunction(first[0])
		}
	}
	switch leaks := p.leaks(); {
	case len(leaks) > 0 && p.paired():
		text += "; the server now retains memory that was allocated in " + describeFunction(leaks[0])
	case len(leaks) > 0:
		text += "; the server retains memory that was allocated in " + describeFunction(leaks[0])
	case p.Retained != nil && p.Rounds >= stats.MinRounds && p.paired():
		text += "; no new leak was found"
	case p.Retained != nil && p.Rounds >= stats.MinRounds:
		text += "; no leak was found"
	}
	return text + "."
}

// allocationCost gives all sizes one unit, so that they can be subtracted on sight.
func allocationCost(table profile.Table) profileCost {
	cost := profileCost{table, "Allocated memory", units.Bytes, "B", 1}
	if !strings.HasSuffix(units.Bytes(max(table.Total.Before, table.Total.After)), " B") {
		cost.format = func(bytes float64) string { return units.Count(bytes/1024) + " KiB" }
		cost.axis, cost.perUnit = "KiB", 1024
	}
	return cost
}

const (
	profileLegend = "The layers are the protocol's SDK, JSON (with schemas and protobuf), HTTP, the language's " +
		"runtime (such as garbage collection) and the server's own code. samples: how often the profiler caught it " +
		"running; a figure from few is rough."
	profileLimits = "A profile covers the server alone, and no time spent waiting, as in a sleep or for a lock. " +
		"Its load is its own, so its CPU time need not match that of bench run."
)

// warnings say what else may explain a change.
func (p Profile) warnings() (caveats []string) {
	if p.paired() {
		before, after, arms := p.Header.Servers[0], p.Header.Servers[1], p.Header.Plan.Arms
		if arms[0].Protocol == arms[1].Protocol && before.Revision != after.Revision {
			caveats = append(caveats, fmt.Sprintf("The two speak different protocol revisions (%s → %s), so a change "+
				"may be the protocol's and not the SDK's. To rule that out, give both arms version=%s.",
				before.Revision, after.Revision, min(before.Revision, after.Revision)))
		}
		if arms[0].Server().Runtime != arms[1].Server().Runtime {
			caveats = append(caveats, "The two are in different runtimes, so only their layers can be compared.")
		} else if before.Packages != after.Packages {
			caveats = append(caveats, "Other packages differ too, so a change may not be the SDK's.")
		}
	}
	if p.Rounds < stats.MinRounds {
		caveats = append(caveats,
			fmt.Sprintf("It takes %d rounds to tell a change or a leak from noise.", stats.MinRounds))
	}
	return caveats
}

func (p Profile) layers(cost profileCost) page.Section {
	table := p.table("layer", append(slices.Clone(cost.Layers), cost.Total), cost.format)
	table.Rows[len(table.Rows)-1].Break = true
	return page.Section{Title: cost.name + " by layer", Table: table}
}

func (p Profile) chart(cost profileCost) page.Chart {
	chart := page.Chart{
		Title: cost.name + " by layer", X: page.Axis{Label: "for one operation (" + cost.axis + ")"},
		Unit: func(value float64) string { return cost.format(value * cost.perUnit) },
	}
	for _, row := range cost.Layers {
		switch {
		case !p.paired():
			chart.Bars = append(chart.Bars, page.Bar{Label: row.Name, Values: []float64{row.After / cost.perUnit}})
		case p.Rounds >= stats.MinRounds:
			text, tone := p.change(row, cost.format)
			chart.X.Label = "change for one operation (" + cost.axis + "), with its margin; further right costs more"
			change, margin := row.Change()/cost.perUnit, row.Margin/cost.perUnit
			chart.Intervals = append(chart.Intervals, page.Interval{Label: row.Name, Text: text, Tone: tone,
				Value: change, Low: change - margin, High: change + margin})
		}
	}
	return chart
}

func (p Profile) functions(cost profileCost) page.Section {
	rows, title := cost.Functions, cost.name+" by function"
	if p.paired() {
		rows, title = analysis.Filter(rows, profile.Row.Changed), title+", where it changed by more than noise"
	}
	rows = slices.SortedStableFunc(slices.Values(rows),
		func(a, b profile.Row) int { return cmp.Compare(math.Abs(b.Change()), math.Abs(a.Change())) })
	if len(rows) > profileRows {
		rows, title = rows[:profileRows], fmt.Sprintf("%s: the largest %d of %d", title, profileRows, len(rows))
	}
	return page.Section{Title: title, Table: p.table("function", rows, cost.format)}
}

func roseOrFell(row profile.Row) string {
	if row.Change() < 0 {
		return "fell"
	}
	return "rose"
}

// describeFunction adds the caller that tells most: the user's own, or else the SDK's for a library's function.
func describeFunction(row profile.Row) string {
	if caller := cmp.Or(row.OwnCaller, row.Caller); row.OwnCaller != "" || caller != "" && row.Layer != profile.Server {
		return shortFunction(row.Name) + ", mostly under " + shortFunction(caller)
	}
	return shortFunction(row.Name)
}

// change writes a row's change, unless it cannot be told from noise.
func (p Profile) change(row profile.Row, format func(float64) string) (string, page.Tone) {
	text := units.Signed(format, row.Change()) + " ± " + format(row.Margin)
	switch {
	case p.Rounds < stats.MinRounds:
		return "too few rounds", page.Plain
	case !row.Changed():
		return "within noise", page.Plain
	case row.Change() > 0:
		return text, page.Bad
	}
	return text, page.Good
}

func (p Profile) table(subject string, rows []profile.Row, format func(float64) string) *page.Table {
	names, numbers := []string{subject}, []string{"cost", "samples"}
	if subject == "function" {
		names = append(names, "layer")
	}
	if p.paired() {
		numbers = []string{"before", "after", "change", "samples"}
	}
	table := newTable(names, numbers...)
	for _, row := range rows {
		cells := []string{shortFunction(row.Name), string(row.Layer)}[:len(names)]
		if !p.paired() {
			table.Add(append(cells, format(row.After), fmt.Sprint(row.AfterSamples))...)
			continue
		}
		change, tone := p.change(row, format)
		table.Add(append(cells, format(row.Before), format(row.After), change,
			fmt.Sprintf("%d → %d", row.BeforeSamples, row.AfterSamples))...).Tone = tone
	}
	return table
}

// shortFunction leaves out the host of a Go package, and the owner of an SDK.
var shortFunction = strings.NewReplacer(
	"github.com/modelcontextprotocol/", "", "github.com/a2aproject/", "", "github.com/", "").Replace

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

// profileRows is how many functions a page lists, for each direction of change. JSON has them all.
const profileRows = 12

// leastRetained is the size of the smallest object. A function that retains less for each operation is filling a pool.
const leastRetained = 8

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
	costs := []profileCost{{p.CPU, "CPU time", micros, "µs", 1e3}}
	if p.Alloc != nil {
		costs = append(costs, allocationCost(*p.Alloc))
	}
	for _, cost := range costs {
		result.Sections = append(result.Sections, p.layers(cost), p.functions(cost))
		result.Answer = append(result.Answer, p.answer(cost))
	}
	if p.Retained != nil {
		section, answer := p.retained()
		result.Sections, result.Answer = append(result.Sections, section), append(result.Answer, answer)
	}
	result.Sections[0].Notes = p.legend()
	result.Answer = append(result.Answer, p.caveats()...)
	if len(p.Files) > 0 {
		result.Sections = append(result.Sections, page.Section{Title: "Files", Items: p.Files,
			Notes: []string{"Open one with go tool pprof -http localhost:0 FILE, or in speedscope."}})
	}
	return result
}

// retained lists the functions whose memory stays, or stays more than before. Most of a heap only comes and goes.
func (p Profile) retained() (section page.Section, answer string) {
	rows := analysis.Filter(p.Retained.Functions, func(row profile.Row) bool {
		return row.Changed() && math.Abs(row.Change()) >= leastRetained
	})
	subject := "memory"
	if p.paired() {
		subject = "more memory than before"
	}
	switch {
	case p.Rounds < stats.MinRounds:
		answer = fmt.Sprintf("It takes %d rounds to tell a leak from noise.", stats.MinRounds)
	case len(rows) == 0 || rows[0].Change() < 0:
		answer = "No function was shown to retain " + subject + "."
	default:
		answer = fmt.Sprintf("The server retains %s with each operation, most of it allocated in %s.", subject,
			describeFunction(rows[0], units.Signed(units.Bytes, rows[0].Change())))
	}
	if len(rows) > 0 {
		section.Title = "Retained memory, by the function that allocated it"
		section.Table = p.table("function", rows[:min(len(rows), profileRows)], units.Bytes)
	}
	return section, answer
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

func (p Profile) legend() []string {
	text := "Every figure is for one operation. The layers are the protocol's SDK, JSON (with schemas and protobuf), " +
		"HTTP, the language's runtime (such as garbage collection) and the server's own code. " +
		"samples: how often the profiler caught it running; a figure from few is rough."
	if p.paired() {
		text += " ±: how far noise may have moved a change. A change smaller than that is “within noise”."
	}
	return []string{text}
}

// caveats say what else may explain a change, and what a profile cannot show.
func (p Profile) caveats() (caveats []string) {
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
	return append(caveats, "A profile covers the server alone, and no time spent waiting, as in a sleep or for a "+
		"lock. Its load is its own, so its CPU time need not match that of bench run.")
}

func (p Profile) layers(cost profileCost) page.Section {
	table := p.table("layer", append(slices.Clone(cost.Layers), cost.Total), cost.format)
	table.Rows[len(table.Rows)-1].Break = true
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
	return page.Section{Title: cost.name + " by layer", Table: table, Charts: []page.Chart{chart}}
}

// notable returns the functions that a page lists: the largest, or the largest rises and falls.
func (p Profile) notable(cost profileCost) (listed []profile.Row, of int) {
	listed = cost.Functions
	if p.paired() {
		listed = analysis.Filter(listed, profile.Row.Changed)
	}
	falls := slices.IndexFunc(listed, func(row profile.Row) bool { return row.Change() < 0 })
	if falls < 0 {
		falls = len(listed)
	}
	return slices.Concat(listed[:min(falls, profileRows)], listed[max(falls, len(listed)-profileRows):]), len(listed)
}

func (p Profile) functions(cost profileCost) page.Section {
	listed, of := p.notable(cost)
	section := page.Section{Title: cost.name + " by function"}
	note := fmt.Sprintf("These are the %d largest of %d functions.", len(listed), of)
	switch {
	case p.paired() && p.Rounds < stats.MinRounds:
		note = fmt.Sprintf("It takes %d rounds to tell a change from noise.", stats.MinRounds)
	case p.paired():
		note = fmt.Sprintf("%d of %d functions changed by more than noise.", of, len(cost.Functions))
		if len(listed) < of {
			note += fmt.Sprintf(" These are the %d that changed most.", len(listed))
		}
	}
	if len(listed) > 0 {
		section.Table = p.table("function", listed, cost.format)
		note += " Each figure leaves out the functions that this one calls."
	}
	section.Notes = []string{note}
	return section
}

func (p Profile) answer(cost profileCost) string {
	total, format := cost.Total, cost.format
	listed, _ := p.notable(cost)
	if !p.paired() {
		text := fmt.Sprintf("%s is %s for each operation.", cost.name, format(total.After))
		if len(listed) > 0 {
			text += fmt.Sprintf(" The largest layer is %s (%s), and the largest function is %s.", cost.Layers[0].Name,
				format(cost.Layers[0].After), describeFunction(listed[0], format(listed[0].After)))
		}
		return text
	}
	text := fmt.Sprintf("%s for each operation went from %s to %s", cost.name,
		format(total.Before), format(total.After))
	switch change, _ := p.change(total, format); {
	case p.Rounds < stats.MinRounds:
		return fmt.Sprintf("%s. It takes %d rounds to tell a change from noise.", text, stats.MinRounds)
	case total.Changed():
		text += " (" + change + ")."
	default:
		text += ", which is within noise."
	}
	// A total that fell is explained by what fell, and any other by what rose.
	fell := total.Changed() && total.Change() < 0
	if layer, ok := largestChange(cost.Layers, fell); ok {
		text += fmt.Sprintf(" The layer that %s most is %s (%s).", roseOrFell(layer), layer.Name,
			units.Signed(format, layer.Change()))
	}
	if function, ok := largestChange(listed, fell); ok {
		text += fmt.Sprintf(" The function that %s most is %s.", roseOrFell(function),
			describeFunction(function, units.Signed(format, function.Change())))
		if share := function.Change() / total.Change(); total.Changed() && share > 0 && share < 0.25 {
			text += fmt.Sprintf(" That is only %.0f%% of the change, which is spread over many.", 100*share)
		}
		return text
	}
	if rows := cost.Functions; len(rows) > 0 && rows[0].Change() > rows[0].SamplingMargin {
		return text + fmt.Sprintf(" The likeliest cause of a rise is %s, with samples going from %d to %d. "+
			"It varied too much from round to round to be sure.",
			describeFunction(rows[0], units.Signed(format, rows[0].Change())), rows[0].BeforeSamples,
			rows[0].AfterSamples)
	}
	return text + " No single function stands out from the noise."
}

// largestChange returns the largest rise among sorted rows, or the largest fall if that is wanted or nothing rose.
func largestChange(rows []profile.Row, fall bool) (profile.Row, bool) {
	if rows = analysis.Filter(rows, profile.Row.Changed); len(rows) == 0 {
		return profile.Row{}, false
	}
	if last := rows[len(rows)-1]; last.Change() < 0 && (fall || rows[0].Change() < 0) {
		return last, true
	}
	return rows[0], true
}

func roseOrFell(row profile.Row) string {
	if row.Change() < 0 {
		return "fell"
	}
	return "rose"
}

func describeFunction(row profile.Row, amount string) string {
	if caller := cmp.Or(row.OwnCaller, row.Caller); caller != "" && (row.Layer != profile.Server || row.OwnCaller != "") {
		amount += ", mostly called under " + shortFunction(caller)
	}
	return shortFunction(row.Name) + " (" + amount + ")"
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

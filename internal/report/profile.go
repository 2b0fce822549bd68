package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"wirecost/internal/analysis/profile"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
	"wirecost/internal/stats"
)

// profileRows is how many functions a page lists, for each direction of change. JSON has them all.
const profileRows = 12

// Profile is the result of bench profile.
type Profile struct {
	// Arms holds one name, or the one before and the one after.
	Arms, Conditions []string
	Rounds           int
	// CPU is in nanoseconds. Alloc is in bytes, and nil unless the runtime of every arm tells.
	CPU   profile.Table
	Alloc *profile.Table
	Files []string
}

// WriteProfile writes a profile as "json", or in a format of a page.
func WriteProfile(w io.Writer, format string, p Profile) error {
	if format == "json" {
		return page.JSON(w, p.export())
	}
	result := page.Page{
		Title:    "Profile of " + strings.Join(p.Arms, " → "),
		Subtitle: fmt.Sprintf("for one operation; rounds: %d; %s", p.Rounds, strings.Join(p.Conditions, "; ")),
	}
	p.describe(&result, "CPU time", p.CPU, func(ns float64) string { return units.Micros(ns / 1e3) })
	if p.Alloc != nil {
		p.describe(&result, "Allocated memory", *p.Alloc, units.Bytes)
	}
	files := page.Section{Title: "Files", Items: p.Files}
	if len(p.Files) > 0 {
		files.Notes = []string{"Open one with go tool pprof -http localhost:0 FILE, or in speedscope."}
	}
	result.Sections = append(result.Sections, files)
	return page.Write(w, format, result)
}

func (p Profile) paired() bool { return len(p.Arms) == 2 }

// describe adds one kind of cost to a page: its layers, its functions and a part of the answer.
func (p Profile) describe(to *page.Page, what string, table profile.Table, format func(float64) string) {
	layers := p.table("layer", append(slices.Clone(table.Layers), table.Total), format)
	layers.Rows[len(layers.Rows)-1].Break = true
	to.Sections = append(to.Sections, page.Section{Title: what + " by layer", Table: layers})

	listed, functions := table.Functions, page.Section{Title: what + " by function"}
	if p.paired() {
		listed = slices.DeleteFunc(slices.Clone(listed), func(row profile.Row) bool { return !row.Changed() })
		functions.Notes = []string{fmt.Sprintf("%d of %d functions changed by more than noise; only such are listed.",
			len(listed), len(table.Functions))}
	}
	falls := slices.IndexFunc(listed, func(row profile.Row) bool { return row.Change() < 0 })
	if falls < 0 {
		falls = len(listed)
	}
	listed = slices.Concat(listed[:min(falls, profileRows)], listed[max(falls, len(listed)-profileRows):])
	if len(listed) > 0 {
		functions.Table = p.table("function", listed, format)
	}
	to.Sections = append(to.Sections, functions)
	to.Answer = append(to.Answer, p.answer(what, table.Total, listed, format))
}

func (p Profile) answer(what string, total profile.Row, listed []profile.Row, format func(float64) string) string {
	text := fmt.Sprintf("%s is %s for each operation", what, format(total.After))
	if p.paired() {
		text += fmt.Sprintf(" in %s, against %s in %s", p.Arms[1], format(total.Before), p.Arms[0])
		if p.Rounds < stats.MinRounds {
			return fmt.Sprintf("%s. It takes %d rounds to tell a change from noise.", text, stats.MinRounds)
		}
		if !total.Changed() {
			text += ", which is within noise"
		}
	}
	if len(listed) == 0 {
		return text + ". No function stands out from the noise."
	}
	top, verb := listed[0], "The largest rise is in"
	if last := listed[len(listed)-1]; top.Change() < 0 || total.Changed() && total.Change() < 0 && last.Change() < 0 {
		top, verb = last, "The largest fall is in"
	}
	amount := units.Signed(format, top.Change())
	if !p.paired() {
		verb, amount = "The largest part is in", format(top.After)
	}
	if top.Caller != "" {
		amount += ", mostly under " + shortFunction(top.Caller)
	}
	return fmt.Sprintf("%s. %s %s (%s).", text, verb, shortFunction(top.Name), amount)
}

func (p Profile) table(subject string, rows []profile.Row, format func(float64) string) *page.Table {
	titles := []string{subject, "cost", "samples"}
	if p.paired() {
		titles = []string{subject, "before", "after", "change", "samples"}
	}
	table := page.NewTable(titles...)
	for i := range table.Columns[1:] {
		table.Columns[i+1].Numeric = true
	}
	if subject == "function" {
		table.Columns = append(table.Columns, page.Column{Title: "layer"})
	}
	for _, row := range rows {
		cells, tone := []string{shortFunction(row.Name), format(row.After), fmt.Sprint(row.AfterSamples)}, page.Plain
		if p.paired() {
			change := "within noise"
			if row.Changed() {
				change, tone = units.Signed(format, row.Change())+" ± "+format(row.Margin), page.Good
			} else if p.Rounds < stats.MinRounds {
				change = "too few rounds"
			}
			if row.Changed() && row.Change() > 0 {
				tone = page.Bad
			}
			samples := fmt.Sprintf("%d → %d", row.BeforeSamples, row.AfterSamples)
			cells = []string{cells[0], format(row.Before), format(row.After), change, samples}
		}
		if subject == "function" {
			cells = append(cells, string(row.Layer))
		}
		table.Add(cells...).Tone = tone
	}
	return table
}

// shortFunction leaves out the host of a Go package, and the owner of an SDK.
var shortFunction = strings.NewReplacer(
	"github.com/modelcontextprotocol/", "", "github.com/a2aproject/", "", "github.com/", "").Replace

// profileJSON is the output of --format json. What says before is null for a single arm.
type profileJSON struct {
	Format      int        `json:"format"`
	Arms        []string   `json:"arms"`
	Conditions  []string   `json:"conditions"`
	Rounds      int        `json:"rounds"`
	Total       cpuRow     `json:"total"`
	Layers      []cpuRow   `json:"layers"`
	Functions   []cpuRow   `json:"functions"`
	Allocations *allocJSON `json:"allocations"`
	Files       []string   `json:"files"`
}

type allocJSON struct {
	Total     allocRow   `json:"total"`
	Layers    []allocRow `json:"layers"`
	Functions []allocRow `json:"functions"`
}

type rowFacts struct {
	Name          string        `json:"name"`
	Layer         profile.Layer `json:"layer,omitempty"`
	Caller        string        `json:"sdk_caller,omitempty"`
	Changed       bool          `json:"changed"`
	BeforeSamples int64         `json:"before_samples"`
	AfterSamples  int64         `json:"after_samples"`
}

type cpuRow struct {
	rowFacts
	Before *float64 `json:"before_us"`
	After  float64  `json:"after_us"`
	Margin *float64 `json:"margin_us"`
}

type allocRow struct {
	rowFacts
	Before *float64 `json:"before_bytes"`
	After  float64  `json:"after_bytes"`
	Margin *float64 `json:"margin_bytes"`
}

func (p Profile) export() profileJSON {
	out := profileJSON{Format: 1, Arms: p.Arms, Conditions: p.Conditions, Rounds: p.Rounds, Files: p.Files}
	out.Total, out.Layers, out.Functions = exportTable[cpuRow](p.CPU, p.paired(), 1e3)
	if p.Alloc != nil {
		a := &allocJSON{}
		a.Total, a.Layers, a.Functions = exportTable[allocRow](*p.Alloc, p.paired(), 1)
		out.Allocations = a
	}
	return out
}

func exportTable[R cpuRow | allocRow](t profile.Table, paired bool, unit float64) (total R, layers, functions []R) {
	export := func(row profile.Row, function bool) R {
		out := cpuRow{After: row.After / unit}
		out.Name, out.BeforeSamples, out.AfterSamples = row.Name, row.BeforeSamples, row.AfterSamples
		if function {
			out.Layer, out.Caller = row.Layer, row.Caller
		}
		if paired {
			out.Before, out.Changed = new(row.Before/unit), row.Changed()
		}
		if units.Finite(row.Margin) {
			out.Margin = new(row.Margin / unit)
		}
		return R(out)
	}
	layers, functions = []R{}, []R{}
	for _, row := range t.Layers {
		layers = append(layers, export(row, false))
	}
	for _, row := range t.Functions {
		functions = append(functions, export(row, true))
	}
	return export(t.Total, false), layers, functions
}

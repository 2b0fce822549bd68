// Package page renders a result for people: on a terminal, as Markdown and as one self-contained HTML file.
//
// A command describes its result once, as a Page of sections with text, tables and charts, and knows nothing of the
// formats. Every string in a Page is plain text, whoever wrote it, and each renderer escapes it for its own format.
// Every format opens with one screen: the answer, the Lead, the alerts and a line on what ran. HTML folds the rest,
// and the other formats have it only on request. Charts are drawn as SVG: HTML shows them all, and any one of them can
// be written as a picture of its own. The package also writes JSON and JUnit XML.
package page

import (
	"slices"
	"strings"
)

// Page is one result.
type Page struct {
	Title string
	// Subtitle starts the line on what ran, as with the rounds and the date. Each Fact's Short follows it.
	Subtitle string
	// Answer is the verdict or one closing sentence, and any that keep it from misleading. Figures belong in the
	// Lead. Tone says whether it is good news.
	Answer []string
	Tone   Tone
	// Lead has the chart and the one or two small tables that answer the page's question. Without it, every
	// section is on the first screen.
	Lead []Section
	// Facts, which say what was measured, and Sections are the rest.
	Facts    []Fact
	Sections []Section
	// Series fixes the order, and so the colour, of the names that charts use.
	Series []string
}

// Fact is one thing about what was measured, such as the machine.
type Fact struct {
	Name, Value string
	// Short, if set, stands for the fact in the line on what ran.
	Short string
	// Brief picks the facts that an exported chart repeats. If none is picked, it repeats them all.
	Brief bool
}

// split returns the sections of the first screen, and the rest.
func (p Page) split() (first, rest []Section) {
	first = slices.Clone(p.Lead)
	if len(p.Facts) > 0 {
		rest = []Section{{Title: "What was measured"}}
	}
	for _, fact := range p.Facts {
		rest[0].Items = append(rest[0].Items, fact.Name+": "+fact.Value)
	}
	for _, section := range p.Sections {
		if section.Alert || p.Lead == nil {
			first = append(first, section)
		} else {
			rest = append(rest, section)
		}
	}
	return slices.DeleteFunc(first, Section.empty), slices.DeleteFunc(rest, Section.empty)
}

func (s Section) empty() bool {
	return len(s.Charts)+len(s.Items)+len(s.Code)+len(s.Subsections) == 0 &&
		(s.Table == nil && len(s.Notes) == 0 || s.Table != nil && len(s.Table.Rows) == 0)
}

// ran is the line on what ran.
func (p Page) ran() string {
	parts := []string{p.Subtitle}
	for _, fact := range p.Facts {
		parts = append(parts, fact.Short)
	}
	return strings.Join(slices.Compact(slices.DeleteFunc(parts, func(s string) bool { return s == "" })), "; ")
}

// moreHint closes a page that has left something out.
const moreHint = "--full has every table."

// Section is a heading and what stands under it, in the order of the fields.
type Section struct {
	Title  string
	Text   []string
	Charts []Chart // HTML only
	Table  *Table
	// Items is a list.
	Items []string
	// Code is shown verbatim.
	Code string
	// Notes are small print, such as a table's legend.
	Notes []string
	// Subsections are evidence, each in a fold. A terminal has none.
	Subsections []Section
	// Alert highlights the section, as for warnings, and puts it on the first screen.
	Alert bool
}

// Table is a grid of text.
type Table struct {
	Columns []Column
	Rows    []Row
}

// NewTable returns a table with a text column for each title, and no rows.
func NewTable(titles ...string) *Table {
	t := &Table{}
	for _, title := range titles {
		t.Columns = append(t.Columns, Column{Title: title})
	}
	return t
}

// Add appends a row. The pointer that it returns is valid until the next Add.
func (t *Table) Add(cells ...string) *Row {
	t.Rows = append(t.Rows, Row{Cells: cells})
	return &t.Rows[len(t.Rows)-1]
}

// Column is a table's heading. Numbers are aligned to the right and never wrapped.
type Column struct {
	Title   string
	Numeric bool
	// Label says that this column, with those before it, names the row. Such columns stay in view when a table is
	// too wide. If no column has it, up to two leading columns of text name the row.
	Label bool
}

// Row has one cell for each column.
type Row struct {
	Cells []string
	// Break starts a new group of rows.
	Break bool
	Tone  Tone
	// Tones colours single cells, by column, in a row without a Tone.
	Tones map[int]Tone
	// Links has, by column, the title of the section that a cell links to in HTML.
	Links map[int]string
}

// Tone colours a row, a mark or the answer where the format can. The text must say the same in words.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Doubtful
	Bad
)

// Chart is a picture with exactly one of Intervals, Lines and Bars.
type Chart struct {
	Title string
	// X is the horizontal axis. Y is used by Lines alone: the other kinds have
	// one labelled row for each entry.
	X, Y Axis
	// Unit formats the values of Intervals and Bars. The default is units.Count.
	Unit func(float64) string
	// Note is small print about this chart. Key explains its symbols, and is shown once for a section's charts.
	Note string
	Key  []string
	// Facts are for the exported chart, which has no page around it to tell them.
	Facts []Fact
	// Source, if set, is the one line that it has in place of those and of the page's own.
	Source string

	Intervals []Interval
	// Band shades a range of X behind Intervals.
	Band *Band

	Lines []Line
	// Dividers cross the Lines at places on X where something else changed. Each label names what holds from there on.
	Dividers []Tick

	Bars []Bar
	// Parts names the stacked values of each bar, which have a colour each. With no
	// parts, a bar has one value, in the colour of its series.
	Parts []string
}

// Axis is labelled with its quantity and unit, as in "latency (µs)".
type Axis struct {
	Label string
	// Log and Ticks, which replace the automatic ones, are for Lines alone.
	Log   bool
	Ticks []Tick
	// Named says that each of the Ticks on X names a point. They stand upright rather than give way to each other.
	Named bool
	// Zero makes Y reach zero, so that a step looks as large as it is.
	Zero bool
}

// Tick is a labelled place on an axis.
type Tick struct {
	Value float64
	Label string
}

// Interval is an estimate. Low and High are NaN when it has no interval.
type Interval struct {
	Label, Series    string
	Value, Low, High float64
	// Text, if set, is printed in place of the three numbers, so that a chart can repeat a table's cell.
	Text string
	// Tone replaces the colour of the series. In a chart that has a tone, the Plain rows are grey.
	Tone Tone
}

// Band is a labelled range.
type Band struct {
	Label     string
	Low, High float64
}

// Line is one series of points.
type Line struct {
	Series string
	Points []Point
	// Label, if set, is shown in place of the name of the series.
	Label string
}

// Point is a place on a Line. A marked one has a ring, in the colour of its Tone.
type Point struct {
	X, Y   float64
	Marked bool
	Tone   Tone
	// Low and High are the ends of its interval, if they differ.
	Low, High float64
	// Label is written beside the point, in bold if that is marked.
	Label string
}

// Bar is a horizontal bar from Start, which is zero except in a waterfall.
type Bar struct {
	Label, Series string
	Start         float64
	Values        []float64
	// Text and Tone are as in an Interval.
	Text string
	Tone Tone
}

// Suite is a list of verdicts, for JUnit.
type Suite struct {
	Name  string
	Cases []Case
}

// Case is one verdict. It passed unless it has a Failure or was Skipped.
type Case struct {
	Class, Name      string
	Failure, Skipped string
	Detail           string
}

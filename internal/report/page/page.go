// Package page renders a result for people: on a terminal, as Markdown and as one self-contained HTML file.
//
// A command describes its result once, as a Page of sections with text, tables and charts, and knows nothing of the
// formats. Every string in a Page is plain text, whoever wrote it, and each renderer escapes it for its own format.
// Charts are drawn as SVG, so only HTML shows them. The package also writes JSON and JUnit XML.
package page

// Page is one result.
type Page struct {
	Title string
	// Subtitle is one line of context, such as the plan and the machine.
	Subtitle string
	// Answer states the result in a few sentences. A terminal shows it last,
	// next to the prompt; Markdown and HTML open with it.
	Answer   []string
	Sections []Section
	// Series fixes the order, and so the colour, of the names that charts use.
	Series []string
}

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

	// Alert highlights the section, as for warnings.
	Alert bool
	// Folded starts closed in HTML and Markdown, and is left off the terminal.
	Folded bool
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
}

// Row has one cell for each column.
type Row struct {
	Cells []string
	// Break starts a new group of rows.
	Break bool
	Tone  Tone
}

// Tone colours a row where the format can. The cells must say the same in words.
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

	Intervals []Interval
	// Band shades a range of X behind Intervals.
	Band *Band

	Lines []Line

	Bars []Bar
	// Parts names the stacked values of each bar, which are shades of the colour
	// of its series. With no parts, a bar has one value.
	Parts []string
}

// Axis is labelled with its quantity and unit, as in "latency (µs)".
type Axis struct {
	Label string
	Log   bool
	// Ticks replaces the automatic ones.
	Ticks []Tick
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
}

// Point is a place on a Line. A marked one stands out.
type Point struct {
	X, Y   float64
	Marked bool
}

// Bar is a horizontal bar from Start, which is zero except in a waterfall.
type Bar struct {
	Label, Series string
	Start         float64
	Values        []float64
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

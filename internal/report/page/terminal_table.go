package page

import (
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/tw"
)

const (
	columnGap = "  "
	// narrowText is as far as a text column shrinks before the table is split.
	narrowText = 16
	// longestNumber is the length past which a numeric column's cell must be prose.
	longestNumber = 48
)

// fitted is a column on a terminal.
type fitted struct {
	Column
	index int
	// width starts as what the column needs without wrapping, and may shrink to least.
	width, least int
}

// cell tolerates a short row.
func (r Row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// table writes one grid or, if the numbers cannot fit side by side, several
// that each repeat the columns which name the row.
func (s *screen) table(t Table) error {
	columns := measureColumns(t)
	names := 0
	for names < min(len(columns), 2) && !columns[names].Numeric {
		names++
	}
	for next := names; len(columns) > 0; s.gap() {
		part := slices.Clone(columns[:names])
		for next < len(columns) && (len(part) == names || leastWidth(append(part, columns[next])) <= lineWidth) {
			part = append(part, columns[next])
			next++
		}
		shrink(part)
		if err := s.grid(part, t.Rows); err != nil || next == len(columns) {
			return err
		}
	}
	return nil
}

func measureColumns(t Table) []fitted {
	columns := make([]fitted, len(t.Columns))
	for i, column := range t.Columns {
		cells, titleWord := 1, 0
		for _, row := range t.Rows {
			cells = max(cells, twwidth.Width(oneLine(row.cell(i))))
		}
		for _, word := range words(oneLine(column.Title)) {
			titleWord = max(titleWord, twwidth.Width(word))
		}
		limit := narrowText
		if column.Numeric {
			limit = longestNumber
		}
		columns[i] = fitted{
			Column: column, index: i,
			width: max(cells, twwidth.Width(oneLine(column.Title))),
			least: min(max(cells, titleWord), limit),
		}
	}
	return columns
}

func leastWidth(columns []fitted) int {
	total := -len(columnGap)
	for _, column := range columns {
		total += column.least + len(columnGap)
	}
	return total
}

// shrink fits columns into a line: it wraps the titles of numbers first, then the widest text.
func shrink(columns []fitted) {
	excess := leastWidth(columns) - lineWidth
	for _, column := range columns {
		excess += column.width - column.least
	}
	slack := func(c fitted) int {
		if c.Numeric {
			return (c.width - c.least) * lineWidth
		}
		return c.width - c.least
	}
	for ; excess > 0; excess-- {
		loosest := slices.MaxFunc(columns, func(a, b fitted) int { return slack(a) - slack(b) })
		columns[slices.Index(columns, loosest)].width--
	}
}

// grid hands tablewriter one row for each line, so that a line's style is known.
func (s *screen) grid(columns []fitted, rows []Row) error {
	var lines [][]string
	var styles []string
	add := func(style string, text func(fitted) string) {
		first := len(lines)
		for i, column := range columns {
			for n, piece := range wrapCell(oneLine(text(column)), column.width) {
				if first+n == len(lines) {
					lines, styles = append(lines, make([]string, len(columns))), append(styles, style)
				}
				lines[first+n][i] = piece
			}
		}
	}
	add("", func(c fitted) string { return c.Title })
	add(faint, func(fitted) string { return "" })
	rule := lines[len(lines)-1]
	for i, row := range rows {
		if row.Break && i > 0 {
			add("", func(fitted) string { return "" })
		}
		add(toneStyles[row.Tone], func(c fitted) string { return row.cell(c.index) })
	}

	alignment := make(tw.Alignment, len(columns))
	for i, column := range columns {
		alignment[i] = tw.AlignLeft
		if column.Numeric {
			alignment[i] = tw.AlignRight
		}
		used := 1
		for _, line := range lines {
			used = max(used, twwidth.Width(line[i]))
		}
		rule[i] = strings.Repeat("─", used/twwidth.Width("─"))
	}

	var text strings.Builder
	writer := tablewriter.NewTable(&text,
		tablewriter.WithRendition(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		}),
		tablewriter.WithPadding(tw.Padding{Right: columnGap, Overwrite: true}),
		tablewriter.WithAlignment(alignment),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithTrimLine(tw.Off),
	)
	if err := writer.Bulk(lines); err != nil {
		return err
	}
	if err := writer.Render(); err != nil {
		return err
	}
	for i, line := range slices.Collect(strings.Lines(text.String())) {
		s.line(styles[i], line)
	}
	return nil
}

// wrapCell leaves a cell that fits as it is, indentation included.
func wrapCell(text string, width int) []string {
	if twwidth.Width(text) <= width {
		return []string{text}
	}
	return wrap(text, width)
}

package page

import (
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

const (
	columnGap = "  "
	// narrowText is as far as a text column shrinks before the table is split.
	narrowText = 16
	// longestNumber is the length past which a numeric column's cell must be prose.
	longestNumber = 48
)

// sizedColumn is a column on a terminal.
type sizedColumn struct {
	Column
	index int
	// width starts as what the column needs without wrapping, and may shrink to least.
	width, least int
}

// pad aligns a cell within the column's width.
func (c Column) pad(cell string, width int) string {
	padding := strings.Repeat(" ", max(0, width-twwidth.Width(cell)))
	if c.Numeric {
		return padding + cell
	}
	return cell + padding
}

// cell returns "" for a column that the row does not reach.
func (r Row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// table writes one grid or, if the numbers cannot fit side by side, several
// that each repeat the columns which name the row.
func (s *screen) table(t Table) {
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
		if s.grid(part, t.Rows); next == len(columns) {
			return
		}
	}
}

func measureColumns(t Table) []sizedColumn {
	columns := make([]sizedColumn, len(t.Columns))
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
		columns[i] = sizedColumn{
			Column: column, index: i,
			width: max(cells, twwidth.Width(oneLine(column.Title))),
			least: min(max(cells, titleWord), limit),
		}
	}
	return columns
}

func leastWidth(columns []sizedColumn) int {
	total := -len(columnGap)
	for _, column := range columns {
		total += column.least + len(columnGap)
	}
	return total
}

// shrink fits columns into a line: it wraps the titles of numbers first, then the widest text.
func shrink(columns []sizedColumn) {
	excess := leastWidth(columns) - lineWidth
	for _, column := range columns {
		excess += column.width - column.least
	}
	slack := func(c sizedColumn) int {
		if c.Numeric {
			return (c.width - c.least) * lineWidth
		}
		return c.width - c.least
	}
	for ; excess > 0; excess-- {
		loosest := slices.MaxFunc(columns, func(a, b sizedColumn) int { return slack(a) - slack(b) })
		columns[slices.Index(columns, loosest)].width--
	}
}

// grid writes the titles, a rule and the rows. A row takes as many lines as its longest wrapped cell.
func (s *screen) grid(columns []sizedColumn, rows []Row) {
	var lines [][]string
	var styles []string
	add := func(style string, text func(sizedColumn) string) {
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
	add("", func(c sizedColumn) string { return c.Title })
	add(faint, func(sizedColumn) string { return "" })
	rule := lines[len(lines)-1]
	for i, row := range rows {
		if row.Break && i > 0 {
			add("", func(sizedColumn) string { return "" })
		}
		add(toneStyles[row.Tone], func(c sizedColumn) string { return row.cell(c.index) })
	}

	for i, column := range columns {
		used := 1
		for _, line := range lines {
			used = max(used, twwidth.Width(line[i]))
		}
		rule[i] = strings.Repeat("─", used/twwidth.Width("─"))
		for _, line := range lines {
			line[i] = column.pad(line[i], used)
		}
	}
	for i, line := range lines {
		s.line(styles[i], strings.Join(line, columnGap))
	}
}

// wrapCell leaves a cell that fits as it is, indentation included.
func wrapCell(text string, width int) []string {
	if twwidth.Width(text) <= width {
		return []string{text}
	}
	return wrap(text, width)
}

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
	// easyText is a width at which wrapped text is still easy to read.
	easyText = 40
	// longestNumber is the length past which a numeric column's cell must be prose.
	longestNumber = 48
)

// sizedColumn is a column on a terminal.
type sizedColumn struct {
	Column
	index int
	// width starts as what the column needs without wrapping, and may shrink to least. At easy it reads well.
	width, easy, least int
}

// pad aligns a cell within the column's width.
func (c Column) pad(cell string, width int) string {
	padding := strings.Repeat(" ", max(0, width-twwidth.Width(cell)))
	if c.Numeric {
		return padding + cell
	}
	return cell + padding
}

// table writes one grid. If that is too wide, the names of its groups become headings. If the numbers still cannot
// fit side by side, it writes several grids that each repeat the columns which name the row.
func (s *screen) table(t Table) {
	columns, labels, groups := measureColumns(t), t.labels(), t.groups(false)
	if t.grouped() && lineOf(columns, func(c sizedColumn) int { return c.easy }) > s.width {
		columns, labels, groups = columns[1:], labels-1, t.groups(true)
	}
	fits := func(part []sizedColumn) bool {
		return lineOf(part, func(c sizedColumn) int { return c.least }) <= s.width
	}
	for next := labels; len(columns) > 0; s.gap() {
		part := slices.Clone(columns[:labels])
		for next < len(columns) && (len(part) == labels || fits(append(part, columns[next]))) {
			part = append(part, columns[next])
			next++
		}
		s.shrink(part)
		if s.grid(part, groups); next == len(columns) {
			return
		}
	}
}

func measureColumns(t Table) []sizedColumn {
	longestWord := func(text string) (width int) {
		for _, word := range words(oneLine(text)) {
			width = max(width, twwidth.Width(word))
		}
		return width
	}
	columns := make([]sizedColumn, len(t.Columns))
	for i, column := range t.Columns {
		cells := max(1, longestWord(column.Title))
		word := cells
		for _, row := range t.Rows {
			cells, word = max(cells, twwidth.Width(oneLine(row.cell(i)))), max(word, longestWord(row.cell(i)))
		}
		least := min(cells, max(narrowText, min(word, easyText)))
		if column.Numeric {
			least = min(cells, longestNumber)
		}
		columns[i] = sizedColumn{
			Column: column, index: i, width: max(cells, twwidth.Width(oneLine(column.Title))),
			easy: max(least, min(cells, easyText)), least: least,
		}
	}
	return columns
}

// lineOf is the width of columns side by side.
func lineOf(columns []sizedColumn, width func(sizedColumn) int) int {
	total := -len(columnGap)
	for _, column := range columns {
		total += width(column) + len(columnGap)
	}
	return total
}

// shrink fits columns into a line: it wraps the titles of numbers first, then the widest text. As a last resort it
// breaks words, but never a number.
func (s *screen) shrink(columns []sizedColumn) {
	const narrowest = 6
	for _, slack := range []func(sizedColumn) int{
		func(c sizedColumn) int { return c.ifNumeric(c.width-c.least, 0) },
		func(c sizedColumn) int { return c.width - c.least },
		func(c sizedColumn) int { return c.ifNumeric(0, c.width-narrowest) },
	} {
		for lineOf(columns, func(c sizedColumn) int { return c.width }) > s.width {
			loosest := slices.MaxFunc(columns, func(a, b sizedColumn) int { return slack(a) - slack(b) })
			if slack(loosest) <= 0 {
				break
			}
			columns[slices.Index(columns, loosest)].width--
		}
	}
}

func (c Column) ifNumeric(then, otherwise int) int {
	if c.Numeric {
		return then
	}
	return otherwise
}

// grid writes the titles, a rule and the rows. A row takes as many lines as its longest wrapped cell.
func (s *screen) grid(columns []sizedColumn, groups []rowGroup) {
	var lines [][]string
	var styles []string
	// cellTones has the Tones of a row, by each of its lines.
	cellTones := map[int]map[int]Tone{}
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
	// headings has the name of each group, by its first line.
	headings := map[int]string{}
	for i, group := range groups {
		if i > 0 {
			add("", func(sizedColumn) string { return "" })
		}
		headings[len(lines)] = group.Name
		for _, row := range group.Rows {
			first := len(lines)
			add(toneStyles[row.Tone], func(c sizedColumn) string { return row.cell(c.index) })
			for n := first; n < len(lines); n++ {
				cellTones[n] = row.Tones
			}
		}
	}

	for i, column := range columns {
		used := 1
		for _, line := range lines {
			used = max(used, twwidth.Width(line[i]))
		}
		rule[i] = strings.Repeat("─", used/twwidth.Width("─"))
		for n, line := range lines {
			line[i] = s.styled(toneStyles[cellTones[n][column.index]], column.pad(line[i], used))
		}
	}
	for i, line := range lines {
		if headings[i] != "" {
			s.prose(bold, "", headings[i]+":")
		}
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

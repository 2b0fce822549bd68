package page

import (
	"regexp"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// htmlTable keeps the name of each row in view while its numbers scroll. Only one column can stay in place without a
// script, so the names of groups become headings. On a phone nothing scrolls, since the screen's edge would cut a
// number short: each row wraps, and each cell repeats its column's title.
type htmlTable struct {
	Head   htmlRow
	Groups []htmlGroup
	Span   int
}

type htmlGroup struct {
	Name string
	Rows []htmlRow
}

// htmlRow starts with its First label.
type htmlRow struct {
	Tone  Tone
	First htmlCell
	Rest  []htmlCell
}

// htmlCell has the id of a section in Link, or none. On a phone, a number's Interval goes under it.
type htmlCell struct{ Title, Text, Interval, Class, Link string }

var withInterval = regexp.MustCompile(`^(.*?\d.*?)( [±(].*)$`)

func newHTMLTable(t Table, ids map[string]string) *htmlTable {
	first := 0
	if t.grouped() {
		first = 1
	}
	convert := func(row Row) htmlRow {
		out := htmlRow{Tone: row.Tone}
		for i := first; i < len(t.Columns); i++ {
			cell := htmlCell{Title: t.Columns[i].Title, Text: row.cell(i), Class: cellClass(t.Columns[i], row.cell(i))}
			cell.Class = strings.TrimSpace(cell.Class + " " + toneClasses[row.Tones[i]])
			if parts := withInterval.FindStringSubmatch(cell.Text); parts != nil && t.Columns[i].Numeric {
				cell.Text, cell.Interval = parts[1], parts[2]
			}
			if title, linked := row.Links[i]; linked {
				cell.Link = ids[title]
			}
			if i == first {
				out.First = cell
				continue
			}
			out.Rest = append(out.Rest, cell)
		}
		return out
	}
	var titles Row
	for _, column := range t.Columns {
		titles.Cells = append(titles.Cells, column.Title)
	}
	table := &htmlTable{Head: convert(titles), Span: len(t.Columns) - first}
	for _, group := range t.groups(first > 0) {
		next := htmlGroup{Name: group.Name}
		for _, row := range group.Rows {
			next.Rows = append(next.Rows, convert(row))
		}
		table.Groups = append(table.Groups, next)
	}
	return table
}

func cellClass(column Column, text string) string {
	const longestUnwrapped = 20
	switch {
	case column.Numeric:
		return "n"
	case twwidth.Width(text) > longestUnwrapped:
		return "long"
	}
	return ""
}

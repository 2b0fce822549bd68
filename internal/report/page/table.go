package page

import "slices"

// cell returns "" for a column that the row does not reach.
func (r Row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// labels counts the leading columns that name a row.
func (t Table) labels() int {
	for i, column := range slices.Backward(t.Columns) {
		if column.Label {
			return i + 1
		}
	}
	if len(t.Columns) > 2 && !t.Columns[0].Numeric && !t.Columns[1].Numeric {
		return 2
	}
	return min(len(t.Columns), 1)
}

// grouped reports whether the first column only names groups of rows, as a condition does for its arms. A row is in
// the group of the row before it if its first cell is empty or the same.
func (t Table) grouped() bool {
	if t.labels() < 2 || len(t.Rows) == 0 || t.Rows[0].cell(0) == "" {
		return false
	}
	for i, row := range t.Rows[1:] {
		if row.cell(0) == "" || row.cell(0) == t.Rows[i].cell(0) {
			return true
		}
	}
	return false
}

// rowGroup is some rows that stand together, perhaps under a heading.
type rowGroup struct {
	Name string
	Rows []Row
}

// groups splits the rows at each Break. If named, each new name in the first column starts a group too, and heads it.
func (t Table) groups(named bool) (groups []rowGroup) {
	current := ""
	for i, row := range t.Rows {
		if name := row.cell(0); named && name != "" && name != current {
			groups, current = append(groups, rowGroup{Name: name}), name
		} else if i == 0 || row.Break {
			groups = append(groups, rowGroup{})
		}
		last := &groups[len(groups)-1]
		last.Rows = append(last.Rows, row)
	}
	return groups
}

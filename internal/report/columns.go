package report

import (
	"cmp"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// column is one figure of each cell, with the note that explains it under a table.
type column struct {
	title, note string
	of          func(*analysis.Cell) string
	// always keeps the column where no cell has the figure.
	always bool
}

func metricColumn(title string, metric analysis.Metric, note string) column {
	return column{title: title, note: note, of: func(c *analysis.Cell) string { return c.Text(metric) }}
}

// countColumn is empty where the count is zero.
func countColumn(title, note string, count func(*analysis.Cell) float64) column {
	return column{title: title, note: note, of: func(c *analysis.Cell) string {
		if count(c) == 0 {
			return units.Missing
		}
		return units.Count(count(c))
	}}
}

// where leaves a column empty for the other cells.
func (col column) where(applies func(*analysis.Cell) bool) column {
	of := col.of
	col.of = func(c *analysis.Cell) string {
		if !applies(c) {
			return units.Missing
		}
		return of(c)
	}
	return col
}

// lagColumn has a figure of the result lags. A result that came before its job could end has none.
func lagColumn(title string, text func(*analysis.Quantiles) string) column {
	return column{title: title, always: true, of: func(c *analysis.Cell) string { return text(c.ResultLag) }}.
		where(func(c *analysis.Cell) bool { return c.ResultLag != nil && c.WorkSkipped == 0 })
}

var ratioColumn = column{title: "ratio",
	of: func(c *analysis.Cell) string { return units.Optional(c.Ratio, proportion) }}

// againstColumn names each cell's baseline, if some cells have different ones.
func againstColumn(cells []*analysis.Cell) column {
	paired := func(c *analysis.Cell) bool { return c.Baseline != nil }
	several := len(analysis.GroupBy(analysis.Filter(cells, paired), (*analysis.Cell).Family)) > 1
	return column{title: "to", of: (*analysis.Cell).Family}.
		where(func(c *analysis.Cell) bool { return several && paired(c) })
}

// added prints one of a cell's overheads, or why it has none.
func added(c *analysis.Cell, overhead *analysis.Overhead) string {
	switch {
	case c.WorkSkipped > 0:
		return "skipped the work"
	case c.Baseline == nil:
		return "baseline"
	case c.Overhead != nil && overhead == nil && noFloorLeft(c):
		return "too noisy"
	}
	return units.Optional(overhead, difference)
}

func perOp(c *analysis.Cell) *analysis.PerOp { return cmp.Or(c.PerOp, &analysis.PerOp{}) }

func serverCost(c *analysis.Cell) *analysis.ServerCost {
	return cmp.Or(c.Server, &analysis.ServerCost{})
}

// columnSet is the columns of one table.
type columnSet []column

// filledIn leaves out the columns in which none of the cells has a figure.
func (all columnSet) filledIn(cells []*analysis.Cell) columnSet {
	return analysis.Filter(all, func(col column) bool {
		return col.always ||
			slices.ContainsFunc(cells, func(c *analysis.Cell) bool { return col.of(c) != units.Missing })
	})
}

// texts returns those that are not empty.
func (all columnSet) texts(text func(column) string) (texts []string) {
	for _, col := range all {
		if own := text(col); own != "" {
			texts = append(texts, own)
		}
	}
	return texts
}

func (all columnSet) titles() []string {
	return all.texts(func(col column) string { return col.title })
}

func (all columnSet) row(c *analysis.Cell) []string {
	return all.texts(func(col column) string { return col.of(c) })
}

func (all columnSet) notes() []string {
	explained := columnSet(analysis.Filter(all, func(col column) bool { return col.note != "" }))
	return explained.texts(func(col column) string { return col.title + ": " + col.note })
}

// cellTable has a row for each arm but the control under each condition. It returns the notes on its columns too.
func cellTable(conditions [][]*analysis.Cell, columns ...column) (*page.Table, []string) {
	shown := columnSet(columns).filledIn(armsOf(slices.Concat(conditions...)))
	table := newTable(loadAndArm, shown.titles()...)
	for _, cells := range conditions {
		addGroup(table, armsOf(cells), shown.row)
	}
	return table, shown.notes()
}

package report

import (
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// This file has the marks and the small print that let a chart of a run be read without its page.

// survivorsMark follows the name of a cell whose figure leaves out operations that failed, as in the tables.
const survivorsMark = " !"

// chartName is a cell's name in a chart.
func chartName(c *analysis.Cell, clean bool) string {
	if clean {
		return name(c)
	}
	return name(c) + survivorsMark
}

// withChartKeys explains the symbols that each chart of a run uses, so that a chart can be read without its page.
func withChartKeys(p page.Page) page.Page {
	for _, section := range slices.Concat(p.Lead, p.Sections) {
		for i, chart := range section.Charts {
			section.Charts[i].Key = slices.Concat(chart.Key, chartKey(chart))
		}
	}
	return p
}

func chartKey(chart page.Chart) (key []string) {
	var labels, values []string
	for _, interval := range chart.Intervals {
		labels, values = append(labels, interval.Label), append(values, interval.Text)
	}
	for _, bar := range chart.Bars {
		labels, values = append(labels, bar.Label), append(values, bar.Text)
	}
	for _, line := range chart.Lines {
		labels = append(labels, line.Label)
	}
	for _, symbol := range []struct {
		among       []string
		mark, means string
	}{
		{values, "±", "± is the longer side of the 95% interval."},
		{values, "± ?", "? means that there are too few rounds for one."},
		{values, "~", levelNote},
		{labels, "†", "† marks a mode that comes from the application's own code, and not from the protocol."},
		{labels, survivorsMark, "! marks a figure that leaves out operations which failed or were never sent, " +
			"in the arm or in what it is measured against."},
	} {
		if slices.ContainsFunc(symbol.among, func(text string) bool { return strings.Contains(text, symbol.mark) }) {
			key = append(key, symbol.means)
		}
	}
	return key
}

// chartFacts names the baselines and the load of some cells.
func (v view) chartFacts(cells []*analysis.Cell) (facts []page.Fact) {
	var baselines []string
	paired := analysis.Filter(cells, func(c *analysis.Cell) bool { return c.Baseline != nil })
	for _, family := range analysis.GroupBy(paired, (*analysis.Cell).Family) {
		arm := v.plan.Arms[v.plan.ArmIndex(family[0].Family())]
		baselines = append(baselines, arm.Name+" ("+ProtocolTitle(arm.Protocol)+")")
	}
	if baselines != nil {
		facts = append(facts, page.Fact{Name: "Baseline", Value: strings.Join(baselines, ", ")})
	}
	conditions := analysis.Distinct(cells,
		func(c *analysis.Cell) plan.Condition { return v.plan.Conditions[c.Condition] })
	sharesWork := slices.ContainsFunc(v.plan.Arms, func(a plan.Arm) bool { return a.Server().HasWork })
	return append(facts, page.Fact{Name: "Load", Value: describeLoad(conditions, sharesWork)})
}

// notDrawn names the arms that a chart lacks because they have no figure to quote.
func notDrawn(chart page.Chart, cells []*analysis.Cell) string {
	var names []string
	for _, c := range armsOf(cells) {
		if !c.Quotable() && (len(chart.Intervals) == 0 || c.Baseline != nil) &&
			!slices.ContainsFunc(chart.Intervals, func(i page.Interval) bool { return i.Series == c.Arm }) &&
			!slices.ContainsFunc(chart.Bars, func(b page.Bar) bool { return b.Series == c.Arm }) &&
			!slices.ContainsFunc(chart.Lines, func(l page.Line) bool { return l.Series == c.Arm }) {
			names = append(names, c.Arm)
		}
	}
	if names == nil {
		return ""
	}
	return "Not drawn, since operations failed, were never sent or skipped the work: " + strings.Join(names, ", ") + "."
}

package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
)

// This file has the sentences of the answer that look across a run's loads.

// otherLoads gives the medians of a lone server under the loads that the headline leaves out. Long jobs are left to
// the sentences on modes.
func (v view) otherLoads(headline []*analysis.Cell) string {
	if !v.alone() {
		return ""
	}
	var texts []string
	for _, cell := range quotable(slices.Concat(v.conditions...)) {
		if cell.Condition != headline[0].Condition && cell.Work == 0 && len(texts) < mostNamed {
			text := fmt.Sprintf("Under %s, %s at the median.", quoted(cell.Title),
				v.takes(cell, median(*cell.ResultLag)))
			texts = append(texts, sentences(text, caveats([]*analysis.Cell{cell})))
		}
	}
	return sentences(texts...)
}

// setupShares says how much of each script goes to starting, connecting and closing.
func (v view) setupShares() string {
	var clauses []string
	for _, cells := range v.conditions[:min(len(v.conditions), mostScenarios)] {
		var shares []float64
		for _, cell := range quotable(cells) {
			if share := v.setupShare(cell); share > 0 && share < 1 {
				shares = append(shares, 100*share)
			}
		}
		if len(shares) > 0 {
			ends := slices.Compact([]string{
				fmt.Sprintf("%.0f%%", slices.Min(shares)), fmt.Sprintf("%.0f%%", slices.Max(shares)),
			})
			clauses = append(clauses, english.WordSeries(ends, "to")+" under "+quoted(cells[0].Title))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "Of a script's time, setting up and closing take about " + english.WordSeries(clauses, "and") + "."
}

// setupShare is the medians of a script's start, connect and close steps over the median of the whole.
func (v view) setupShare(c *analysis.Cell) (share float64) {
	if !v.isScript(c) {
		return 0
	}
	setup := []arms.Action{arms.ActionStart, arms.ActionConnect, arms.ActionClose}
	for _, call := range c.Calls {
		if call.Latency != nil && slices.ContainsFunc(v.plan.Conditions[c.Condition].Traffic.Steps,
			func(step plan.Step) bool { return step.Name == call.Name && slices.Contains(setup, step.Action) }) {
			share += call.Latency.P50 * float64(call.OK) / float64(c.OK) / c.Latency.P50
		}
	}
	return share
}

// pollingLoses says from which job length each mode is lighter than polling, in all arms and at all intervals.
func (v view) pollingLoses() string {
	var clauses []string
	for _, mode := range analysis.GroupBy(v.Crossovers, func(c analysis.Crossover) arms.Mode { return c.Mode }) {
		if !slices.ContainsFunc(mode, func(c analysis.Crossover) bool { return c.Overtakes == analysis.Never }) {
			last := slices.MaxFunc(mode, func(a, b analysis.Crossover) int { return cmp.Compare(a.Work, b.Work) })
			clauses = append(clauses,
				fmt.Sprintf("%s from a job length of about %s", last.Mode, units.Micros(last.Work)))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "In every arm, polling takes more bytes than " + english.WordSeries(clauses, "and than") + "."
}

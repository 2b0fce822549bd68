package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/report/page"
)

// withBudgets has a page open with the run's budgets, if it has any, since they are what it was run for.
func (v view) withBudgets(p page.Page) page.Page {
	if len(v.Budgets) == 0 {
		return p
	}
	p.Answer = append([]string{strings.Join(v.budgetAnswer(), " ")}, p.Answer...)
	p.Lead = slices.Insert(p.Lead[:min(len(p.Lead), 1)], 0, v.budgetSection())
	for _, budget := range v.Budgets {
		p.Tone = max(p.Tone, budgetTones[budget.Verdict])
	}
	return p
}

var budgetTones = map[analysis.BudgetVerdict]page.Tone{analysis.Over: page.Bad, analysis.Unchecked: page.Doubtful}

// budgetAnswer has a sentence for each budget of a run.
func (v view) budgetAnswer() (sentences []string) {
	for _, budget := range v.Budgets {
		var over []string
		for _, cell := range budget.With(analysis.Over) {
			over = append(over, fmt.Sprintf("%s (%s) at %s", cell.Arm, cell.Title, budget.Metric.Format(cell.Value)))
		}
		text := fmt.Sprintf("The %s is met", budget)
		switch {
		case len(over) > 0:
			text = fmt.Sprintf("The %s is exceeded by %s", budget, listed(over))
		case budget.Verdict == analysis.Unchecked:
			text = capitalised(budget.Gap())
		}
		sentences = append(sentences, text+".")
	}
	return sentences
}

// budgetSection has a row for each cell that does not meet a budget, and one for the nearest of those that do.
func (v view) budgetSection() page.Section {
	table := newTable([]string{"budget", "result", "arm", "condition"}, "measured", "limit")
	section := page.Section{Title: "Budgets", Table: table, Notes: []string{
		"Figures are as measured, with any job's own length. Of those that meet a budget, the highest is listed.",
	}}
	for _, budget := range v.Budgets {
		name, first := budget.Metric.Label(), len(table.Rows)
		if budget.Call != "" {
			name += " of " + budget.Call
		}
		add := func(cell analysis.BudgetCell, result string, tone page.Tone) {
			if cell.Reason != "" {
				result += ": " + cell.Reason
			} else if cell.TooFewSamples {
				result += fmt.Sprintf(", with under %d results", budget.Metric.Info().Samples)
			}
			row := table.Add(name, result, cell.Arm, cell.Title, budget.Metric.Format(cell.Value),
				budget.Metric.Format(&budget.Limit))
			row.Tone, row.Break = tone, len(table.Rows) == first+1
		}
		for _, cell := range budget.With(analysis.Over) {
			add(cell, "exceeded", page.Bad)
		}
		if met := budget.With(analysis.Met); len(met) > 0 {
			add(slices.MaxFunc(met, func(a, b analysis.BudgetCell) int { return cmp.Compare(*a.Value, *b.Value) }),
				"met", page.Good)
		}
		for _, cell := range budget.With(analysis.Unchecked) {
			add(cell, "not checked", page.Doubtful)
		}
	}
	return section
}

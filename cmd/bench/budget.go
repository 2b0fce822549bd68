package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// addBudgetFlag gives a command that ends in conclude the flag --budget.
func (a *app) addBudgetFlag(command *cobra.Command) {
	command.Flags().Func("budget", "exit 3 if a cell is past this `LIMIT`, as in p99=50ms; repeat it for more",
		func(text string) error {
			_, err := analysis.ParseBudget(text)
			a.budgets = append(a.budgets, text)
			return err
		})
}

// storeBudgets keeps those of --budget with a run, so that its report has them each time. Without the flag, a resumed
// run keeps the ones that it has.
func (a *app) storeBudgets(folder *store.Run) error {
	if len(a.budgets) == 0 {
		return nil
	}
	folder.Header.Budgets = a.budgets
	return folder.SaveHeader()
}

// checkBudgets returns the cells that are over a budget, and the budgets that no cell could be held to. It tells of
// the others too, since not every format has room for them.
func (a *app) checkBudgets(result *analysis.Summary) (exceeded, unchecked error) {
	for _, budget := range result.Budgets {
		for _, cell := range budget.With(analysis.Over) {
			exceeded = errors.Join(exceeded, fmt.Errorf("%s (%s) has %s, over the %s", cell.Arm, cell.Title,
				budget.Metric.Format(cell.Value), budget))
		}
		switch left := len(budget.With(analysis.Unchecked)); {
		case budget.Verdict == analysis.Over:
		case budget.Verdict == analysis.Unchecked:
			unchecked = errors.Join(unchecked, fmt.Errorf("the %s was not checked: no cell has that figure", budget))
		case left > 0:
			a.warn(fmt.Sprintf("the %s is met where it was measured, which leaves out %d of %d cells", budget, left,
				len(budget.Cells)))
		default:
			fmt.Fprintf(a.stderr, "every cell meets the %s\n", page.Printable(budget.String()))
		}
	}
	return exceeded, unchecked
}

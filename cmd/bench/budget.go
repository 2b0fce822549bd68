package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
)

// addBudgetFlag gives a command that ends in conclude the flag --budget.
func (a *app) addBudgetFlag(command *cobra.Command) {
	command.Flags().Func("budget", "exit 3 if a cell is past this `LIMIT`, as in p99=50ms; repeat it for more",
		func(text string) error {
			budget, err := analysis.ParseBudget(text)
			a.budgets = append(a.budgets, budget)
			return err
		})
}

// checkBudgets returns the cells that are over a budget, and the budgets that no cell could be held to.
func (a *app) checkBudgets(result *analysis.Summary) (exceeded, unchecked error) {
	for _, budget := range a.budgets {
		over, unmeasured, met := budget.Check(result)
		switch {
		case len(over) > 0:
			exceeded = errors.Join(exceeded, errors.New(strings.Join(over, "\n")))
		case met == 0:
			unchecked = errors.Join(unchecked, fmt.Errorf("the %s was not checked: no cell has that figure", budget))
		case len(unmeasured) > 0:
			a.warn(fmt.Sprintf("the %s is met where it was measured, which leaves out %s", budget,
				strings.Join(unmeasured, ", ")))
		default:
			fmt.Fprintf(a.stderr, "every cell meets the %s\n", budget)
		}
	}
	return exceeded, unchecked
}

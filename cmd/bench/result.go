package main

import (
	"errors"

	"wirecost/internal/analysis"
	"wirecost/internal/experiment"

	"github.com/spf13/cobra"
)

func addOutFlag(command *cobra.Command) *string {
	return command.Flags().String("out", "", "the `DIR` for the run (default results/<UTC time>-<plan name>)")
}

// addBudgetFlag gives a command that ends with a run's report the flag --budget.
func (a *app) addBudgetFlag(command *cobra.Command) {
	command.Flags().Func("budget", "exit 3 if a cell is past this `LIMIT`, as in p99=50ms; repeat it for more",
		func(text string) error {
			_, err := analysis.ParseBudget(text)
			a.budgets = append(a.budgets, text)
			return err
		})
}

// show prints an experiment's result, if it has one, and returns its error.
func (a *app) show(outcome experiment.Outcome, format string) error {
	if outcome.Write != nil {
		if err := outcome.Write(a.stdout, format); err != nil {
			return errors.New(errors.Join(outcome.Err, err).Error()) // a verdict that was not shown sets no exit code
		}
	}
	return outcome.Err
}

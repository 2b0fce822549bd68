package main

import (
	"github.com/spf13/cobra"

	"wirecost/internal/analysis/history"
)

func init() { register(newHistoryCommand) }

func newHistoryCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "history DIR",
		Short: "Show each cell over time and SDK version, with step changes marked",
		Example: `  bench history results
  bench history results --threshold 10% --format html > history.html`,
		Args: cobra.ExactArgs(1),
	}
	format, options := addComparisonFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		runs, err := history.Read(command.Context(), args[0], *options)
		if err != nil {
			return err
		}
		app.warn(runs.Unreadable...)
		return runs.Write(app.stdout, *format)
	}
	return command
}

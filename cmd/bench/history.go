package main

import (
	"github.com/spf13/cobra"

	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/history"
	"wirecost/internal/experiment"
	"wirecost/internal/report"
	"wirecost/internal/store"
)

func newHistoryCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "history DIR",
		Short: "Show each cell over time and SDK version, with step changes marked",
		Long:  historyHelp,
		Example: `  bench history results
  bench history results --threshold 10% --format html > history.html`,
		Args: cobra.ExactArgs(1),
	}
	command.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	format, judging := addComparisonFormatFlag(command), addJudgingFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		var runs []*compare.Side
		unreadable, err := store.Walk(command.Context(), args[0], func(path string, run *store.Run) error {
			side, err := compare.NewSide(path, run)
			if err == nil {
				runs = append(runs, side)
			}
			return err
		})
		if err != nil {
			return experiment.SayInterrupted(err)
		}
		result, err := history.Of(command.Context(), args[0], runs, unreadable, judging.Options)
		if err != nil {
			return experiment.SayInterrupted(err)
		}
		app.Warn(result.Unreadable...)
		return report.WriteHistory(app.stdout, *format, result)
	}
	return command
}

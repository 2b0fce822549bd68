package main

import (
	"github.com/spf13/cobra"

	"wirecost/internal/report"
	"wirecost/internal/store"
)

func newReportCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "report RUN",
		Short: "Show a stored run, or export it for another tool",
		Long:  reportHelp,
		Example: `  bench report results/my-run
  bench report results/my-run --format html > report.html
  bench report results/my-run --format svg --chart 2 > chart.svg
  bench report results/my-run --format vegeta | vegeta plot > plot.html`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	format := addFormatFlag(command, report.Formats...)
	command.RunE = func(_ *cobra.Command, args []string) error {
		run, err := store.Open(args[0])
		if err != nil {
			return err
		}
		return report.WriteStored(app.stdout, *format, run)
	}
	return command
}

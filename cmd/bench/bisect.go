package main

import (
	"github.com/spf13/cobra"
)

func newBisectCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "bisect ARM [PLAN] --good REF [--bad REF]",
		Short: "Find the commit that made a server or an SDK cost more",
		Long:  bisectHelp,
		Example: `  bench bisect mcp,sdk=. --good v1.7.0 --bad main
  bench bisect 'mcp,source=.,command=[python,server.py,"{{port}}"],call=search' --good v1.2`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeArm(app.Protocols),
	}
	gate, judging := addGateFlags(command)
	format := addFormatFlag(command, "table", "markdown", "json", "html")
	good := command.Flags().String("good", "", "a git `REF` from before the regression")
	bad := command.Flags().String("bad", "HEAD", "a git `REF` that has the regression")
	command.Flags().StringVar(&gate.Out, "out", "", "the `DIR` for the runs (default results/<UTC time>-bisect)")
	_ = command.MarkFlagRequired("good") // fails only for a flag that is missing

	command.RunE = func(command *cobra.Command, args []string) error {
		gate.Overrides.Arms, gate.Plan, gate.Options = args[:1], append(args, "")[1], judging.Options
		return app.show(app.Bisect(command.Context(), *gate, *good, *bad), *format)
	}
	return command
}

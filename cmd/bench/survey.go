package main

import (
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/plan"
	"wirecost/internal/report"
)

func newSurveyCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "survey CONFIG",
		Short: "Measure what each server in an MCP client's file costs before its first call",
		Long:  surveyHelp,
		Example: `  bench survey .mcp.json
  bench survey .vscode/mcp.json --server files --rounds 20
  bench survey ~/.codex/config.toml --out results/today`,
		Args: cobra.ExactArgs(1),
	}
	format, out := addFormatFlag(command, report.Formats...), addOutFlag(command)
	app.addBudgetFlag(command)
	var options plan.SurveyOptions
	flags := command.Flags()
	flags.StringArrayVar(&options.Servers, "server", nil, "measure only this `LIST` of servers, even disabled ones")
	flags.IntVar(&options.Rounds, "rounds", 10,
		"`N` cold starts of each server; without the flag, as few as 3 to end in about a minute")
	flags.DurationVar(&options.Timeout, "timeout", time.Minute, "the `TIME` that a server may take to start or answer")

	command.RunE = func(command *cobra.Command, args []string) error {
		var maxTime time.Duration
		if options.Config = args[0]; !flags.Changed("rounds") {
			maxTime = 50 * time.Second
		}
		return app.show(app.Survey(command.Context(), options, maxTime, *out, app.budgets), *format)
	}
	return command
}

package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
)

func init() { register(newSurveyCommand) }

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
		if options.Config = args[0]; !flags.Changed("rounds") {
			options.MaxTime = 50 * time.Second
		}
		survey, err := plan.LoadSurvey(app.protocols, options)
		if err != nil {
			return err
		}
		folder, err := createRun(*out, drive.NewSurveyHeader(app.protocols, survey, args[0], repeatCommand()))
		if err != nil {
			return err
		}
		app.announce(survey)
		return app.conclude(folder, *format, app.measure(command.Context(), &survey.Plan, folder))
	}
	return command
}

// announce says what a survey is about to start, without secrets.
func (a *app) announce(survey *plan.Survey) {
	fmt.Fprintln(a.stderr, "about to start these servers, one at a time; no tool will be called:")
	for _, arm := range survey.Redacted().Arms {
		what := cmp.Or(page.Command(arm.Command...), "connects to "+arm.URL)
		if problem := survey.Problems[arm.Name]; problem != "" {
			what = "left out: " + problem
		}
		fmt.Fprintln(a.stderr, " ", page.Printable(arm.Name+": "+what))
	}
	fmt.Fprintln(a.stderr, "the first start of each is not counted, since it may download a package")
}

package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/report"
)

func newRunCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "run [PLAN]",
		Short: "Measure the arms of a plan, store the run and report on it",
		Long:  runHelp,
		Example: `  bench run
  bench run study --out results/study
  bench run --arm http --arm a2a,binding=grpc --mode blocking --rate 50,200
  bench run --precision 2% --max-time 10m
  bench run --budget p99=500ms --budget bytes=8KiB
  bench run --resume results/study --rounds 20`,
		Args: cobra.MaximumNArgs(1),
	}
	overrides := addOverrideFlags(command, app.Protocols)
	format := addFormatFlag(command, report.Formats...)
	out := addOutFlag(command)
	app.addBudgetFlag(command)
	resume := command.Flags().String("resume", "",
		"finish the run in `DIR`, or add to it with --rounds or --precision; "+
			"give its PLAN again only if that holds secrets")
	command.MarkFlagsMutuallyExclusive("out", "resume")

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var p *plan.Plan
		if *resume == "" || len(args) > 0 || !overrides.OnlyExtend() {
			if p, err = app.loadPlan(args, overrides); err != nil {
				return err
			}
		}
		if *resume != "" {
			return app.show(app.Resume(command.Context(), *resume, p, *overrides, app.budgets), *format)
		}
		return app.show(app.Run(command.Context(), p, *out, app.budgets), *format)
	}
	return command
}

// loadPlan reads the plan that a command's arguments name, and shows its warnings.
func (a *app) loadPlan(args []string, overrides *plan.Overrides) (*plan.Plan, error) {
	p, warnings, err := plan.Load(a.Protocols, append(args, "")[0], *overrides)
	if a.Warn(warnings...); err != nil {
		return nil, err
	}
	for _, text := range a.budgets {
		budget, _ := analysis.ParseBudget(text) // the flag has refused any other
		p.Watch(analysis.Watches(budget.Metric))
	}
	return p, nil
}

// repeatCommand returns this command line without its --out, which a repeat could not use.
func repeatCommand() []string {
	command := []string{"bench"}
	for i := 1; i < len(os.Args); i++ {
		if os.Args[i] == "--out" {
			i++
		} else if !strings.HasPrefix(os.Args[i], "--out=") {
			command = append(command, os.Args[i])
		}
	}
	return command
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"wirecost/internal/experiment"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/store"
)

func newCapacityCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "capacity [PLAN]",
		Short: "Find the highest rate that each arm holds",
		Long:  capacityHelp,
		Example: `  bench capacity --target 2000
  bench capacity --arm mcp,url=http://127.0.0.1:3001/mcp --p99 20ms --max-rate 5000`,
		Args: cobra.MaximumNArgs(1),
	}
	overrides := addOverrideFlags(command, app.Protocols)
	// A search refuses these two. Hiding fails only for a flag that is missing.
	_, _ = command.Flags().MarkHidden("precision"), command.Flags().MarkHidden("max-time")
	format := addFormatFlag(command, report.ResultFormats...)
	out := addOutFlag(command)
	var search store.Search
	command.Flags().DurationVar(&search.P99, "p99", experiment.DefaultP99,
		"the limit on p99 latency, beyond the job's own length and polling interval; a slower tool raises the default")
	command.Flags().Float64Var(&search.MaxRate, "max-rate", 100_000, "never offer more operations a second than `N`")
	command.Flags().Float64Var(&search.Target, "target", 0,
		"also give the replicas, cores and memory for `RATE` operations a second")

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if search.P99 <= 0 || !(search.MaxRate >= 1 && search.MaxRate <= 1e6) {
			return plan.Invalid(errors.New("--p99 must be above zero, and --max-rate between 1 and 1000000"))
		}
		if command.Flags().Changed("target") && !(search.Target >= 1 && search.Target <= 1e9) {
			return plan.Invalid(errors.New("--target is a rate between 1 and 1000000000 operations a second"))
		}
		if !command.Flags().Changed("p99") {
			search.P99 = 0
		}
		var p *plan.Plan
		if len(args) == 0 {
			p, _, err = plan.Parse(app.Protocols, "capacity", []byte(experiment.CapacityPlan), *overrides)
		} else {
			p, err = app.loadPlan(args, overrides)
		}
		if err != nil {
			return err
		}
		return app.show(app.Capacity(command.Context(), p, search, *out), *format)
	}
	return command
}

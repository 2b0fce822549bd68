package main

import (
	"github.com/spf13/cobra"

	"wirecost/internal/experiment"
)

func newGateCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "gate --arm OLD --arm NEW [PLAN]",
		Short: "Measure two arms until it is decided whether the new one costs more",
		Long:  gateHelp,
		Example: `  bench gate --arm mcp,sdk=.@main --arm mcp,sdk=.
  bench gate --arm mcp,sdk=v1.8.0 --arm mcp,sdk=v1.9.1 --threshold alloc_bytes=20%
  bench gate my-plan.yaml --max-time 20m --format markdown`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlan,
	}
	gate, judging := addGateFlags(command)
	format, out := addComparisonFormatFlag(command), addOutFlag(command)
	specs := command.Flags().StringArray("arm", nil, "an `ARM` as PROTOCOL[,key=value...]; the old one, then the new")
	_ = command.RegisterFlagCompletionFunc("arm", completeArm(app.Protocols)) // fails only for a flag that is missing
	command.RunE = func(command *cobra.Command, args []string) error {
		gate.Plan, gate.Overrides.Arms, gate.Options, gate.Out = append(args, "")[0], *specs, judging.Options, *out
		return app.show(app.Gate(command.Context(), *gate), *format)
	}
	return command
}

func addGateFlags(command *cobra.Command) (*experiment.Gate, *judgingFlags) {
	g := &experiment.Gate{}
	flags, o := command.Flags(), &g.Overrides
	flags.StringVar(&o.MaxTime, "max-time", "", "start no round that would end after this `TIME` "+
		"(default 4m for Go's built-in servers, 15m for others, 10m for a plan of your own)")
	flags.StringSliceVar(&o.Scenarios, "scenario", nil, "measure only the scenarios in this `LIST`, such as huge,start")
	flags.StringVar(&o.Rounds, "rounds", "", "the `N` rounds before the first verdict")
	flags.StringVar(&o.Duration, "duration", "", "measured `TIME` for each cell and round, such as 1s")
	flags.StringVar(&o.Warmup, "warmup", "", "unrecorded `TIME` before each measured one")
	flags.StringArrayVar(&o.Rate, "rate", nil,
		"a `LIST` of operations a second for each arm, in the first five loads or your own")
	flags.StringVar(&o.Seed, "seed", "", "the `N` that fixes the texts, the jitter and the order of arms")
	return g, addJudgingFlags(command)
}

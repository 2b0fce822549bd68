package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"wirecost/internal/plan"
)

func newProfileCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "profile ARM [ARM]",
		Short: "Show where a server's time and memory go, or what changed",
		Long:  profileHelp,
		Example: `  bench profile a2a
  bench profile mcp,sdk=v1.9.1 mcp,sdk=v1.8.0
  bench profile 'mcp,source=.@main,command=[python,server.py,"{{port}}"]' mcp,source=.
  bench profile mcp --runtime python --payload 64KiB --out profiles`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeArm(app.Protocols),
	}
	overrides := addOverrideFlags(command, app.Protocols)
	unused := []string{"arm", "precision", "max-time"}
	for _, name := range unused {
		command.Flags().Lookup(name).Hidden = true
	}
	source := command.Flags().String("plan", "", "the `PLAN` with the load, a file or a name (default profile)")
	command.Flags().StringSliceVar(&overrides.Scenarios, "scenario", nil,
		"send only the scenarios in this `LIST`; without --plan, they are the gate's")
	format := addFormatFlag(command, "table", "markdown", "json", "html", "svg")
	out := command.Flags().String("out", "", "the `DIR` for the profiles (default results/<UTC time>-profile)")

	command.RunE = func(command *cobra.Command, specs []string) error {
		if at := slices.IndexFunc(unused, command.Flags().Changed); at >= 0 {
			return plan.Invalid(fmt.Errorf("profile has no --%s; see bench profile --help", unused[at]))
		}
		overrides.Arms = specs
		p, warnings, err := plan.LoadProfile(app.Protocols, *source, *overrides)
		if app.Warn(warnings...); err != nil {
			return err
		}
		return app.show(app.Profile(command.Context(), p, *out), *format)
	}
	return command
}

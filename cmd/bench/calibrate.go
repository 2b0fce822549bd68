package main

import (
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/plan"
	"wirecost/internal/report"
)

func newCalibrateCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "calibrate",
		Short: "Find out what this machine can resolve",
		Long:  calibrateHelp,
		Example: `  bench calibrate
  bench calibrate --handicap 5us,50us --rounds 30`,
		Args: cobra.NoArgs,
	}
	format := addFormatFlag(command, report.ResultFormats...)
	out := addOutFlag(command)
	flags := command.Flags()
	handicaps := flags.DurationSlice("handicap", []time.Duration{20 * time.Microsecond, 100 * time.Microsecond},
		"the `LIST` of delays to plant")
	var overrides plan.Overrides
	flags.StringVar(&overrides.Rounds, "rounds", "",
		"`N` rounds, each on fresh servers (default 40, or 10 with a --rate)")
	flags.StringVar(&overrides.Duration, "duration", "",
		"measured `TIME` in each round (default 50ms for each server, or 3s with a --rate)")
	flags.StringArrayVar(&overrides.Rate, "rate", nil, "`N` operations a second for each server (default serial)")
	flags.StringVar(&overrides.Schedule, "schedule", "", "the `KIND` of schedule: interleaved or sequential")

	command.RunE = func(command *cobra.Command, _ []string) error {
		return app.show(app.Calibrate(command.Context(), *handicaps, overrides, *out), *format)
	}
	return command
}

package main

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/drive/calibrate"
	"wirecost/internal/plan"
	"wirecost/internal/report"
)

func init() { register(newCalibrateCommand) }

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
	flags.StringVar(&overrides.Rounds, "rounds", "", "`N` rounds, each on fresh servers (default 10)")
	flags.StringVar(&overrides.Duration, "duration", "", "measured `TIME` in each round (default 3s)")
	flags.StringArrayVar(&overrides.Rate, "rate", nil, "`N` operations a second for each server (default 100)")
	flags.StringVar(&overrides.Schedule, "schedule", "", "the `KIND` of schedule: interleaved or sequential")

	command.RunE = func(command *cobra.Command, _ []string) error {
		p, err := calibrate.Plan(app.protocols, *handicaps, overrides)
		if err != nil {
			return err
		}
		runner, err := app.localRunner(command.Context(), p)
		if err != nil {
			return err
		}
		header := drive.NewHeader(app.protocols, p, repeatCommand())
		if header.Calibration, err = calibrate.Probe(command.Context(), runner, p); err != nil {
			return err
		}
		folder, err := createRun(*out, header)
		if err != nil {
			return err
		}
		if err := app.measure(command.Context(), p, folder); err != nil {
			folder.DiscardIfEmpty()
			return err
		}
		result, err := analysis.CalibrationOf(folder)
		if err != nil {
			return err
		}
		return app.publish(folder, *format, func(w io.Writer, format string) error {
			return report.WriteCalibration(w, format, result)
		})
	}
	return command
}

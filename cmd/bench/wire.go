package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/drive/transcript"
	"wirecost/internal/experiment"
	"wirecost/internal/plan"
	"wirecost/internal/report/wiretext"
)

func newWireCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "wire ARM",
		Short: "Show the bytes of one operation, request by request",
		Example: `  bench wire mcp
  bench wire a2a --mode push
  bench wire http --mode polling --work 250ms --poll 100ms`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeArm(app.Protocols),
	}
	var request transcript.Request
	flags := command.Flags()
	flags.StringVar(&request.Mode, "mode", "blocking", "the `MODE`: blocking, polling, streaming or push")
	flags.StringVar(&request.Connection, "connection", string(plan.Reuse), "the `KIND` of connection: reuse or close")
	flags.StringVar(&request.Payload, "payload", "11B", "the `SIZE` of the text")
	flags.DurationVar(&request.Work, "work", 0, "the job's length")
	flags.DurationVar(&request.Poll, "poll", 100*time.Millisecond, "the polling interval")
	flags.IntVar(&request.Steps, "steps", 0, "progress events on the way")

	command.RunE = func(command *cobra.Command, args []string) error {
		p, err := request.Plan(app.Protocols, args[0])
		if err != nil {
			return err
		}
		launcher, err := app.Launcher(command.Context(), p.Arms...)
		if err != nil {
			return err
		}
		operation, err := transcript.Record(command.Context(), app.Protocols, launcher, p)
		if err != nil {
			return err
		}
		app.Warn(operation.Warnings...)
		return cmp.Or(wiretext.Write(app.stdout, operation), operation.SetupFailure,
			experiment.Mark(operation.Failure, experiment.ErrBad))
	}
	return command
}

package main

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/check"
	"wirecost/internal/check/probe"
	"wirecost/internal/experiment"
	"wirecost/internal/plan"
	"wirecost/internal/report/conformance"
)

func newCheckCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "check [ARM...]",
		Short: "Set what a server declares against what it does",
		Long:  checkHelp,
		Example: `  bench check
  bench check a2a,profile=hardened --format markdown
  bench check 'a2a,url=http://127.0.0.1:9999,token=${TOKEN}' --long-job 'Write a long report'
  bench check a2a,url=http://127.0.0.1:9999 --expected-failures known.txt --format junit`,
		ValidArgsFunction: completeArm(app.Protocols),
	}
	var request check.Request
	format := addFormatFlag(command, conformance.Formats...)
	flags := command.Flags()
	flags.StringVar(&request.LongJob, "long-job", "", "for your own server, a `JOB` that lasts until it is cancelled")
	flags.StringVar(&request.Question, "question", "", "for your own server, a `JOB` that stops to ask a question")
	flags.StringVar(&request.Answer, "answer", "yes", "the `TEXT` that answers that question")
	flags.StringVar(&request.ExpectedFailures, "expected-failures", "",
		"a `FILE` of known failures, a line each: [ARM] ID [INTERFACE]")
	flags.StringSliceVar(&request.Only, "only", nil, "run only the checks with these `IDS`, as in a2a-03,job-cancel")
	flags.DurationVar(&request.Timeout, "timeout", 10*time.Second, "the longest wait for one reply or one change")

	command.RunE = func(command *cobra.Command, specs []string) error {
		if len(specs) == 0 {
			specs = check.DefaultArms
		}
		all, err := plan.ParseArms(app.Protocols, specs)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(all, plan.Arm.Numbered) {
			return plan.Invalid(errors.New("check repeats one call, so it does not fill in {{seq}}; " +
				"write a fixed value"))
		}
		checker, err := check.New(app.Protocols, request)
		if err != nil {
			return err
		}
		launcher, err := app.Launcher(command.Context(), all...)
		if err != nil {
			return err
		}
		checker.Progress = func(arm string) { app.Say("checking " + arm) }
		result, err := checker.Run(command.Context(), *launcher, all)
		if err != nil {
			return err
		}
		app.Warn(result.Warnings...)
		kind, verdict := experiment.ErrBad, result.Err()
		if errors.Is(verdict, probe.ErrUntested) {
			kind = experiment.ErrUndecided
		}
		return cmp.Or(conformance.Write(app.stdout, *format, result), experiment.Mark(verdict, kind))
	}
	return command
}

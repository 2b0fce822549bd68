package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"wirecost/internal/experiment"
	"wirecost/internal/plan"
	"wirecost/internal/report"
)

var releasesHelp = fmt.Sprintf(`Measure the releases of an SDK side by side, and judge each against the one
before, on every metric. The arm names the SDK, without the key sdk.

The runtime's package tool lists the releases. Pre-releases are left out, and so
are those that were retracted, yanked or deprecated. One run takes up to %d.

The loads are those of bench gate, through bench's own client unless the arm has
client=sdk. A PLAN replaces them; its arms are not used. Rounds are added where
a verdict is open, until --max-time or, for the gate's loads, at most 8m.
Installing does not count, and there are always three rounds.

A release that cannot be installed or run gets a row with the reason, and the
next is judged against the last one that ran. If a server is lost on the way,
the others begin again, and the rounds so far are kept in with-VERSION.

Exits 0 whatever the verdicts, and 1 if no release could be measured.`, experiment.MostReleases)

func newReleasesCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "releases ARM [PLAN]",
		Short: "Chart what each release of an SDK costs",
		Long:  releasesHelp,
		Example: `  bench releases mcp,runtime=python --last 10 --out results/python
  bench releases mcp --since v1.7.0
  bench report results/python --chart 'short p50' > releases.svg`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: completeArm(app.Protocols),
	}
	gate, judging := addGateFlags(command)
	format, out, flags := addFormatFlag(command, report.ResultFormats...), addOutFlag(command), command.Flags()
	var span experiment.Span
	flags.IntVar(&span.Last, "last", 10, "the newest `N` releases")
	flags.StringVar(&span.Since, "since", "", "this `VERSION` and all after it")
	resume := flags.String("resume", "", "finish the run in `DIR`, or add to it with --rounds")
	command.MarkFlagsMutuallyExclusive("last", "since")
	command.MarkFlagsMutuallyExclusive("out", "resume")

	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case *resume != "":
			return app.show(app.Resume(command.Context(), *resume, nil, gate.Overrides, nil), *format)
		case len(args) == 0:
			return plan.Invalid(errors.New("name an SDK as an arm, as in bench releases mcp,runtime=python"))
		case flags.Changed("since") && span.Since == "":
			return plan.Invalid(errors.New("--since needs a version; is a variable unset?"))
		}
		gate.Overrides.Arms, gate.Plan, gate.Options, gate.Out = args[:1], append(args, "")[1], judging.Options, *out
		return app.show(app.Releases(command.Context(), *gate, span), *format)
	}
	return command
}

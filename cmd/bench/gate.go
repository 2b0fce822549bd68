package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis/compare"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// verdictFile is the page of a gate's verdict. The run's own report lies beside it.
const verdictFile = "verdict.html"

func init() { register(newGateCommand) }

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
	flags, format, out := addGateFlags(command), addComparisonFormatFlag(command), addOutFlag(command)
	specs := command.Flags().StringArray("arm", nil, "an `ARM` as PROTOCOL[,key=value...]; the old one, then the new")
	_ = command.RegisterFlagCompletionFunc("arm", completeArm(app.protocols)) // fails only for a flag that is missing
	command.RunE = func(command *cobra.Command, args []string) error {
		source := ""
		if len(args) > 0 {
			source = args[0]
		}
		result, err := app.gate(command.Context(), flags, source, *specs, *out)
		if err != nil {
			return err
		}
		return cmp.Or(report.WriteComparison(app.stdout, *format, result), result.Err())
	}
	return command
}

// gateFlags say how a gate measures and judges.
type gateFlags struct {
	overrides plan.Overrides
	judging   *judgingFlags
	// narrow, if set, may take arms and conditions out of the plan before it runs.
	narrow func(*plan.Plan)
}

func addGateFlags(command *cobra.Command) *gateFlags {
	g := &gateFlags{judging: addJudgingFlags(command)}
	flags, o := command.Flags(), &g.overrides
	flags.StringVar(&o.MaxTime, "max-time", "", "start no round that would end after this `TIME` "+
		"(default 160s for Go's built-in servers, 15m for others, 10m for a plan of your own)")
	flags.StringVar(&o.Rounds, "rounds", "", "the `N` rounds before the first verdict")
	flags.StringVar(&o.Duration, "duration", "", "measured `TIME` for each cell and round, such as 1s")
	flags.StringVar(&o.Warmup, "warmup", "", "unrecorded `TIME` before each measured one")
	flags.StringArrayVar(&o.Rate, "rate", nil, "a `LIST` of operations a second for each arm")
	flags.StringVar(&o.Seed, "seed", "", "the `N` that fixes the texts, the jitter and the order of arms")
	return g
}

// gate measures some arms under a plan until the verdict is known, and stores the run in out.
// An empty source is the built-in plan, and an empty out is a new folder under results.
func (a *app) gate(
	ctx context.Context, flags *gateFlags, source string, specs []string, out string,
) (*compare.Comparison, error) {
	overrides, options := flags.overrides, flags.judging.Options
	overrides.Arms = specs
	p, warnings, err := plan.LoadGate(a.protocols, source, overrides)
	if err != nil {
		return nil, err
	}
	a.warn(warnings...)
	gate := options.Stored(p.Rounds)
	if cmp.Or(source, plan.GatePlan) == plan.GatePlan {
		gate.LeftOut = p.LeftOutOfGate(a.protocols)
		p.LengthenRounds(options.ResultsNeeded(), overrides)
	}
	if flags.narrow != nil {
		flags.narrow(p)
	}
	header := drive.NewHeader(a.protocols, p, repeatCommand())
	header.Gate = gate
	folder, err := createRun(out, header)
	if err != nil {
		return nil, err
	}
	if err := sayInterrupted(a.measure(ctx, p, folder)); err != nil {
		if len(folder.Keys) == 0 {
			folder.DiscardIfEmpty()
			return nil, err
		}
		return nil, fmt.Errorf("%w\nThe finished part is stored. For the rest: %s, and then %s", err,
			resumeCommand(folder), page.Command("bench", "compare", folder.Dir))
	}
	side, err := compare.NewSide(folder.Dir, folder)
	if err != nil {
		return nil, err
	}
	result, err := compare.Within(side, options)
	err = errors.Join(err, store.WriteFile(filepath.Join(folder.Dir, store.ReportFile),
		func(w io.Writer) error { return report.Write(w, "html", folder, side.Summary) }))
	if err != nil {
		return result, err
	}
	fmt.Fprintf(a.stderr, "stored in %s, with charts in %s\n\n", page.Printable(folder.Dir), verdictFile)
	return result, store.WriteFile(filepath.Join(folder.Dir, verdictFile),
		func(w io.Writer) error { return report.WriteComparison(w, "html", result) })
}

// untilDecided is the rule for when the run of a gate stops.
func untilDecided(folder *store.Run) (open []int, rounds int, err error) {
	options, err := compare.OptionsOf(folder.Header.Gate)
	if err != nil {
		return nil, 0, err
	}
	side, err := compare.NewSide(folder.Dir, folder)
	if err != nil {
		return nil, 0, err
	}
	return compare.Open(side, options)
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
	"wirecost/internal/report/progress"
	"wirecost/internal/server"
	"wirecost/internal/server/sdkbuild"
	"wirecost/internal/store"
)

func init() { register(newRunCommand) }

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
	overrides := addOverrideFlags(command, app.protocols)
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
		var folder *store.Run
		if *resume == "" {
			folder, err = createRun(*out, drive.NewHeader(app.protocols, p, repeatCommand()))
		} else {
			folder, p, err = app.resume(*resume, p, *overrides)
		}
		if err != nil {
			return err
		}
		return app.conclude(folder, *format, app.measure(command.Context(), p, folder))
	}
	return command
}

// resume opens a run in order to go on with it on this machine.
func (a *app) resume(dir string, given *plan.Plan, flags plan.Overrides) (*store.Run, *plan.Plan, error) {
	folder, err := store.Reopen(dir)
	if err != nil {
		return nil, nil, err
	}
	if folder.Header.Cluster != nil {
		return nil, nil, plan.Invalid(fmt.Errorf("%s was run on a cluster: finish it with bench kube run --resume",
			dir))
	}
	p, err := drive.Resume(folder, given, flags)
	if err == nil {
		err = plan.Invalid(p.CheckRunnable(a.protocols))
	}
	if err != nil {
		return nil, nil, err
	}
	return folder, p, folder.SaveHeader()
}

// loadPlan reads the plan that a command's arguments name, and shows its warnings.
func (a *app) loadPlan(args []string, overrides *plan.Overrides) (*plan.Plan, error) {
	source := ""
	if len(args) > 0 {
		source = args[0]
	}
	p, warnings, err := plan.Load(a.protocols, source, *overrides)
	a.warn(warnings...)
	return p, err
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

// localLauncher builds and installs what the arms need and returns a launcher for them.
func (a *app) localLauncher(ctx context.Context, all ...plan.Arm) (*server.Local, error) {
	binaries, err := server.Build(ctx, a.protocols, all, sdkbuild.Target{}, func(what string) {
		fmt.Fprintln(a.stderr, "building", page.Printable(what))
	})
	local := &server.Local{Protocols: a.protocols, Binaries: binaries}
	if err == nil {
		local.Installed, err = server.Install(ctx, all, func(line string) {
			fmt.Fprintln(a.stderr, page.Printable(line))
		})
	}
	return local, err
}

// localRunner returns a runner for a plan's arms on this machine.
func (a *app) localRunner(ctx context.Context, p *plan.Plan) (*drive.Runner, error) {
	launcher, err := a.localLauncher(ctx, p.Arms...)
	launcher.StartTimeout = max(p.Timeout, server.DefaultStartTimeout)
	return &drive.Runner{Protocols: a.protocols, Launcher: launcher, Warn: a.warn}, err
}

func (a *app) measure(ctx context.Context, p *plan.Plan, folder *store.Run) error {
	runner, err := a.localRunner(ctx, p)
	if err != nil {
		return err
	}
	meter := progress.New(a.stderr)
	defer meter.Close()
	runner.Progress, runner.Until = meter.Show, untilPrecise
	if folder.Header.Gate != nil && p.Precision.IsZero() {
		runner.Until = untilDecided
	}
	return runner.Measure(ctx, p, folder)
}

// untilPrecise is the rule for when a run stops: once it has the precision that its plan asks for, if any.
// It adds a tenth at a time, since each look reads the whole run and would come to take longer than a round.
func untilPrecise(folder *store.Run) (open []int, rounds int, err error) {
	p := &folder.Header.Plan
	if p.Precision.IsZero() {
		return nil, 0, nil
	}
	result, err := analysis.Of(folder)
	if err != nil {
		return nil, 0, err
	}
	return result.Imprecise(), p.Rounds + max(p.Rounds/10, 1), nil
}

// conclude reports on whatever a run has stored, and returns why it stopped early or else its verdict.
func (a *app) conclude(folder *store.Run, format string, stopped error) error {
	stopped = sayInterrupted(stopped)
	// A survey in which no server would start has no rounds, and still a row for each.
	if len(folder.Keys) == 0 && (folder.Header.Survey == nil || stopped != nil) {
		folder.DiscardIfEmpty()
		return stopped
	}
	if stopped != nil && !folder.Complete() {
		stopped = fmt.Errorf("%w\nThe finished part is stored. For the rest: %s", stopped, resumeCommand(folder))
	}
	stopped = errors.Join(stopped, a.storeBudgets(folder))
	result, err := analysis.Of(folder)
	if err != nil {
		return errors.Join(stopped, err)
	}
	err = a.publish(folder, format, func(w io.Writer, format string) error {
		return report.Write(w, format, folder, result)
	})
	if err = errors.Join(stopped, err); err != nil {
		return err
	}
	exceeded, unchecked := a.checkBudgets(result)
	bad := withCode(exitBadVerdict, errors.Join(result.Verdict(), exceeded))
	if err = cmp.Or(bad, withCode(exitUndecided, unchecked)); err != nil {
		return err
	}
	if len(result.Imprecise()) > 0 {
		return withCode(exitUndecided, fmt.Errorf("the precision of %s was not reached in %v; for more rounds: %s",
			folder.Header.Plan.Precision, folder.Header.Plan.MaxTime, resumeCommand(folder)))
	}
	return nil
}

func resumeCommand(folder *store.Run) string {
	if folder.Header.Cluster != nil {
		return "repeat the command with --resume " + page.Command(folder.Dir) + " in place of --out"
	}
	return page.Command("bench", "run", "--resume", folder.Dir)
}

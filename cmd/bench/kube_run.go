package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/kube"
	"wirecost/internal/kube/image"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

func newKubeRunCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "run [PLAN]",
		Short: "Deploy a plan, measure it in the cluster, collect the run and clean up",
		Long:  kubeRunHelp,
		Example: `  bench kube run --image localhost/wirecost:1 --out results/cluster
  bench kube run --image localhost/wirecost:1 --drivers 2 --rate 2000 --mode blocking
  bench kube run study --image localhost/wirecost:1 --namespace lab --detach`,
		Args: cobra.MaximumNArgs(1),
	}
	overrides := addOverrideFlags(command, app.Protocols)
	format := addFormatFlag(command, report.Formats...)
	app.addBudgetFlag(command)
	cluster, options := addClusterFlags(command, app), addPodFlags(command)
	out := addOutFlag(command)
	resume := command.Flags().String("resume", "",
		"finish the run in `DIR`, or add to it with --rounds or --precision; give the same flags for its pods as then")
	detach := command.Flags().Bool("detach", false,
		"print the run's name once it has started, and leave it for bench kube fetch")
	patience := command.Flags().Duration("patience", 3*time.Second,
		"the `TIME` that a pod may wait for a node; a fault that may pass gets this long too, and at least 30s")
	command.MarkFlagsMutuallyExclusive("out", "resume")
	command.MarkFlagsMutuallyExclusive("out", "detach")
	command.MarkFlagsMutuallyExclusive("budget", "detach") // bench kube fetch takes it then

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var p *plan.Plan
		if *resume == "" || len(args) > 0 || !overrides.OnlyExtend() {
			if p, err = app.loadPlan(args, overrides); err != nil {
				return err
			}
		}
		dir := cmp.Or(*resume, *out)
		var folder *store.Run
		switch {
		case *resume != "":
			if folder, err = store.Reopen(dir); err == nil {
				p, err = kube.Resume(folder, p, *overrides, options)
			}
			if err == nil {
				err = plan.Invalid(p.CheckRunnable(app.Protocols))
			}
		case *out != "":
			// A folder that cannot be written is better found now than after the first block.
			if folder, err = store.Create(dir, store.Header{}); err == nil {
				folder.DiscardIfEmpty()
			}
		default:
			dir = store.DefaultDir(p.Name, time.Now())
		}
		if err != nil {
			return err
		}
		options.Command, options.Arch = repeatCommand(), cmp.Or(options.Arch, image.RecordedArch(options.Image))
		if options.Arch == "" {
			options.Arch = image.RegistryArch(command.Context(), options.Image)
		}
		deployed, err := cluster.Deploy(command.Context(), app.Protocols, p, *options, *patience)
		if err != nil {
			return err
		}
		fetch := kubeHint("fetch", deployed, "--out", dir)
		app.Say("the run goes on without this terminal; to collect it later: " + fetch)
		if *detach {
			fmt.Fprintln(app.stdout, deployed.Name())
			return nil
		}

		outcome := deployed.Follow(command.Context(), p, dir)
		if !outcome.Collected {
			stopped := withRemedy(outcome.Stopped, "The run is still in the cluster. To collect it: "+fetch)
			return app.concludeKube(outcome.Folder, *format, stopped)
		}
		if outcome.Folder != nil {
			outcome.Stopped = withRemedy(outcome.Stopped, "The finished part is stored. "+
				"For the rest, repeat the command with --resume "+page.Command(dir)+" in place of --out")
		}
		cleanErr := cluster.Clean(context.WithoutCancel(command.Context()), deployed.Name())
		return app.concludeKube(outcome.Folder, *format, errors.Join(outcome.Stopped, cleanErr))
	}
	return command
}

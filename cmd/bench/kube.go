package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"wirecost/internal/experiment"
	"wirecost/internal/kube"
	"wirecost/internal/kube/manifest"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

func newKubeCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "kube",
		Short: "Run a plan on a Kubernetes cluster, through your kubectl",
		Example: `  bench kube image --tag localhost/wirecost:1 --output wirecost.tar
  bench kube run --image localhost/wirecost:1 --out results/cluster`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newKubeImageCommand(app), newKubeRenderCommand(app), newKubeRunCommand(app),
		newKubeFetchCommand(app), newKubeCleanCommand(app))
	command.AddCommand(newKubePodCommands(app)...)
	return command
}

func addClusterFlags(command *cobra.Command, app *app) *kube.Cluster {
	cluster := &kube.Cluster{Log: app.Log}
	command.Flags().StringVar(&cluster.Context, "context", "",
		"the kubeconfig context's `NAME` (default: the current one)")
	command.Flags().StringVarP(&cluster.Namespace, "namespace", "n", "",
		"the `NAME` of a namespace that exists (default: the context's)")
	return cluster
}

func addPodFlags(command *cobra.Command) *manifest.Options {
	o := manifest.Defaults()
	flags := command.Flags()
	flags.StringVar(&o.Image, "image", "", "the `IMAGE` that bench kube image made")
	flags.StringVar(&o.Arch, "arch", "",
		"use only nodes of this `ARCH`: amd64, arm64 or any (default: the image's, where that is known)")
	flags.IntVar(&o.Drivers, "drivers", o.Drivers, "split the load over `N` driver pods")
	flags.IntVar(&o.Replicas, "replicas", o.Replicas, "put `N` pods behind each arm's Service")
	flags.StringVar((*string)(&o.Placement), "placement", string(o.Placement),
		"`WHERE` pods run: apart (servers on one node, drivers on others), "+
			"together (one node) or spread (servers on any node without a driver)")
	flags.StringVar(&o.Server.CPU, "cpu", o.Server.CPU, "each server's request and limit, in `CORES`")
	flags.StringVar(&o.Server.Memory, "memory", o.Server.Memory, "each server's request and limit, as a `SIZE`")
	flags.StringVar(&o.Driver.CPU, "driver-cpu", o.Driver.CPU, "each driver's request and limit, in `CORES`")
	flags.StringVar(&o.Driver.Memory, "driver-memory", o.Driver.Memory, "each driver's request and limit, as a `SIZE`")
	flags.StringToStringVar(&o.NodeSelector, "node-selector", nil, "use only nodes with these `LABEL=VALUE` pairs")
	flags.StringVar(&o.PullSecret, "pull-secret", "", "the `NAME` of a Secret with the registry's credentials")
	// These fail only for a flag that is not above.
	_ = command.MarkFlagRequired("image")
	_ = command.RegisterFlagCompletionFunc("arch", completeList("amd64", "arm64", manifest.AnyArch))
	_ = command.RegisterFlagCompletionFunc("placement",
		completeList(manifest.Apart, manifest.Together, manifest.Spread))
	return &o
}

// kubeHint returns the command line that does something to a run.
func kubeHint(verb string, run *kube.RemoteRun, more ...string) string {
	return page.Command(slices.Concat([]string{"bench", "kube", verb, run.Name()}, run.Flags(), more)...)
}

// concludeKube prints a cluster's run as any other. If the run stopped early, that error replaces the verdict.
func (a *app) concludeKube(folder *store.Run, format string, stopped error) error {
	if folder == nil {
		return stopped
	}
	if len(folder.Keys) == 0 {
		folder.DiscardIfEmpty()
		return stopped
	}
	err := a.show(a.Conclude(folder, a.budgets, nil), format)
	if code := codeOf(err); code == exitBadVerdict || code == exitUndecided {
		return cmp.Or(stopped, err)
	}
	return errors.Join(stopped, err)
}

// withRemedy adds a line to an error, if there is one.
func withRemedy(err error, remedy string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\n%s", experiment.SayInterrupted(err), remedy)
}

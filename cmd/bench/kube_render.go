package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"wirecost/internal/kube/image"
	"wirecost/internal/kube/manifest"
)

func newKubeRenderCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "render [PLAN]",
		Short: "Print the manifests that run a plan",
		Long:  kubeRenderHelp,
		Example: `  bench kube render study --image localhost/wirecost:1 | kubectl apply -f -
  kubectl logs --follow job/wirecost-driver`,
		Args: cobra.MaximumNArgs(1),
	}
	overrides := addOverrideFlags(command, app.Protocols)
	options := addPodFlags(command)
	command.Flags().StringVar(&options.Name, "name", options.Name,
		"the run's `NAME`, which begins those of its objects")
	command.Flags().BoolVar(&options.Keep, "keep", false,
		"let the driver wait for bench kube fetch, in place of printing the report")

	command.RunE = func(_ *cobra.Command, args []string) error {
		p, err := app.loadPlan(args, overrides)
		if err != nil {
			return err
		}
		options.Command, options.Arch = repeatCommand(), cmp.Or(options.Arch, image.RecordedArch(options.Image))
		set, err := manifest.Build(app.Protocols, p, *options)
		if err != nil {
			return err
		}
		if set.Secret {
			app.Warn("a Secret in these manifests holds the plan's credentials and environment; " +
				"keep them out of version control")
		}
		rendered, err := manifest.YAML(set.Stages[:]...)
		if err == nil {
			_, err = app.stdout.Write(rendered)
		}
		return err
	}
	return command
}

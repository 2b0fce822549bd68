package main

import (
	"strings"

	"github.com/spf13/cobra"

	"wirecost/internal/report"
)

func newKubeFetchCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "fetch [NAME]",
		Short: "Collect a run from the cluster, waiting for its end",
		Long: "Collect a run from the cluster, waiting for its end. " +
			"Nothing is removed, and an interrupt leaves the run going.\n" +
			"NAME may be left out if the namespace has one run.",
		Example: "  bench kube fetch wirecost-k3x7qa --out results/cluster",
		Args:    cobra.MaximumNArgs(1),
	}
	format := addFormatFlag(command, report.Formats...)
	app.addBudgetFlag(command)
	cluster := addClusterFlags(command, app)
	out := command.Flags().String("out", "",
		"the `DIR` for the run, which may hold a part of it (default results/<UTC time>-<plan name>)")

	command.RunE = func(command *cobra.Command, args []string) error {
		found, err := cluster.Find(command.Context(), strings.Join(args, ""))
		if err != nil {
			return err
		}
		outcome := found.Fetch(command.Context(), *out)
		next := "The run is still in the cluster, and can be fetched again. To remove it: " + kubeHint("clean", found)
		if outcome.Stopped == nil {
			app.Say(next)
		}
		return app.concludeKube(outcome.Folder, *format, withRemedy(outcome.Stopped, next))
	}
	return command
}

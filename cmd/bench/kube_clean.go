package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/internal/kube"
)

func newKubeCleanCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "clean [NAME]",
		Short: "Remove a run from the cluster, with any results that were not fetched",
		Long:  kubeCleanHelp,
		Example: `  bench kube clean wirecost-k3x7qa
  bench kube clean --all --namespace lab`,
		Args: cobra.MaximumNArgs(1),
	}
	cluster := addClusterFlags(command, app)
	all := command.Flags().Bool("all", false, "remove every run in the namespace")

	command.RunE = func(command *cobra.Command, args []string) error {
		names, err := cluster.Runs(command.Context(), strings.Join(args, ""))
		switch {
		case err != nil:
			return err
		case len(names) == 0:
			fmt.Fprintln(app.Log, "nothing to remove in this namespace")
		case len(names) > 1 && !*all:
			return withRemedy(kube.NameRequired(names), "With --all, they all go.")
		}
		for _, name := range names {
			if err := cluster.Clean(command.Context(), name); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}

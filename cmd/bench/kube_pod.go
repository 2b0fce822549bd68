package main

import (
	"github.com/spf13/cobra"

	"wirecost/internal/experiment"
	"wirecost/internal/kube"
	"wirecost/internal/kube/pod"
	"wirecost/internal/report"
)

// newKubePodCommands returns what runs inside the pods, whose image has no shell.
func newKubePodCommands(app *app) []*cobra.Command {
	agent := &cobra.Command{Use: "agent", Hidden: true, Args: cobra.NoArgs}
	agent.RunE = func(command *cobra.Command, _ []string) error { return pod.Agent(command.Context(), app.Protocols) }

	watch := &cobra.Command{Use: "watch", Hidden: true, Args: cobra.NoArgs}
	watch.RunE = func(command *cobra.Command, _ []string) error { return pod.Watch(command.Context()) }

	await := &cobra.Command{Use: "await LEADER SLOT", Hidden: true, Args: cobra.ExactArgs(2)}
	await.RunE = func(command *cobra.Command, args []string) error {
		return pod.Await(command.Context(), args[0], args[1])
	}

	drive := &cobra.Command{Use: "drive", Hidden: true, Args: cobra.NoArgs}
	format := addFormatFlag(drive, report.Formats...)
	drive.RunE = func(command *cobra.Command, _ []string) error {
		reports, err := pod.Drive(command.Context(), app.Protocols, experiment.UntilPrecise, app.Log)
		if !reports {
			return err
		}
		results := kube.Collector{Dir: pod.ScratchDir + "/run"}
		if err := pod.Tail(command.Context(), &results, 0, false); err != nil {
			return err
		}
		return app.concludeKube(results.Folder, *format, results.End.Err())
	}

	tail := &cobra.Command{Use: "tail", Hidden: true, Args: cobra.NoArgs}
	offset := tail.Flags().Int64("offset", 0, "the first byte of the journal to print")
	follow := tail.Flags().Bool("follow", false, "go on until the run ends")
	tail.RunE = func(command *cobra.Command, _ []string) error {
		return pod.Tail(command.Context(), app.stdout, *offset, *follow)
	}

	receive := &cobra.Command{Use: "receive", Hidden: true, Args: cobra.NoArgs}
	receive.RunE = func(command *cobra.Command, _ []string) error { return pod.Receive(command.InOrStdin()) }
	return []*cobra.Command{agent, watch, await, drive, tail, receive}
}

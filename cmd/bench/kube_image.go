package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"wirecost/internal/kube/image"
)

func newKubeImageCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "image [PLAN]",
		Short: "Make the container image, without Docker",
		Long:  kubeImageHelp,
		Example: `  bench kube image --tag localhost/wirecost:1 --output wirecost.tar
  bench kube image versions.yaml --tag registry.example/wirecost:1 --arch arm64 --push
  bench kube image --base python:3.12-slim --runtime python --tag localhost/wirecost:2 --output wirecost.tar`,
		Args: cobra.MaximumNArgs(1),
	}
	overrides := addOverrideFlags(command, app.Protocols)
	tag := command.Flags().String("tag", "", "the image's `NAME`")
	output := command.Flags().String("output", "", "write a tarball to `FILE`")
	push := command.Flags().Bool("push", false, "push to the registry in the image's name")
	arch := command.Flags().String("arch", "amd64", "the nodes' `ARCH`: amd64 or arm64")
	base := command.Flags().String("base", "", "start from this `IMAGE`: a name in a registry, or a tarball")
	_ = command.MarkFlagRequired("tag") // fails only for a flag that is not above
	command.MarkFlagsOneRequired("output", "push")

	command.RunE = func(command *cobra.Command, args []string) error {
		made, err := image.New(*tag, *arch)
		if err != nil {
			return err
		}
		p, err := app.loadPlan(args, overrides)
		if err != nil {
			return err
		}
		ctx := command.Context()
		if *base != "" {
			err = made.UseBase(ctx, *base)
		}
		if err == nil {
			err = made.Build(ctx, p.Arms, app.Say)
		}
		if err == nil && *output != "" {
			err = made.Save(*output)
		}
		if err == nil && *push {
			err = made.Push(ctx)
		}
		if err != nil {
			return err
		}
		if err := made.RecordArch(); err != nil {
			app.Warn(fmt.Sprintf("cannot keep the image's architecture, so give each run --arch %s: %v", *arch, err))
		}
		size, err := made.Size()
		fmt.Fprintf(app.stdout, "%s, %s compressed\n", *tag, humanize.Bytes(uint64(size)))
		return err
	}
	return command
}

package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"wirecost/internal/server/host"
	"wirecost/internal/server/version"
	"wirecost/runtimes/golang"
)

func newVersionCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of bench, Go and each protocol's SDK",
		Example: "  bench version",
		Args:    cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Fprintf(app.stdout, "bench %s (%s, %s/%s)\n", version.Tool(), runtime.Version(), runtime.GOOS,
				runtime.GOARCH)
			for _, library := range golang.Runtime.Libraries {
				if library.Name == "" {
					fmt.Fprintf(app.stdout, "%s: %s %s\n", library.Protocol, library.Package,
						host.Modules()[library.Package])
				}
			}
		},
	}
}

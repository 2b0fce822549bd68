package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/arms"
	"wirecost/internal/drive/oauth"
	"wirecost/internal/experiment"
	"wirecost/internal/report/page"
)

// app is what every command works with.
type app struct {
	experiment.Lab
	stdout io.Writer
	// budgets are those of --budget.
	budgets []string
}

func newApp(protocols arms.Set, stdout, stderr io.Writer) *app {
	return &app{Lab: experiment.Lab{Protocols: protocols, Command: repeatCommand(), Log: stderr}, stdout: stdout}
}

func newRootCommand(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "bench",
		Short: "Measure what agent protocols cost, and how sure that number is",
		Example: `  bench run            compare bare JSON-RPC, MCP and A2A in under a minute
  bench plan --list    name the other built-in plans
  bench wire a2a       show the bytes of one operation`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newBisectCommand(app), newCalibrateCommand(app), newCapacityCommand(app), newCheckCommand(app),
		newCompareCommand(app), newGateCommand(app), newHistoryCommand(app), newKubeCommand(app),
		newPlanCommand(app), newProfileCommand(app), newReleasesCommand(app), newReportCommand(app),
		newRunCommand(app), newServeCommand(app), newSurveyCommand(app), newVersionCommand(app), newWireCommand(app),
	)
	addHelpTopics(root, app)
	root.SetOut(app.stdout)
	root.SetErr(app.Log)
	return root
}

// execute runs one command line and returns its exit code.
func (a *app) execute(ctx context.Context, args []string) exitCode {
	defer a.Close()
	root := newRootCommand(a)
	root.SetArgs(args)
	// Whatever cobra refuses before a command starts is a mistake in the command line.
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := command.ValidateRequiredFlags()
		if err == nil {
			err = command.ValidateFlagGroups()
		}
		started = err == nil
		return err
	}

	command, err := root.ExecuteContextC(oauth.WithKeyring(ctx, oauth.AtTerminal()))
	if err == nil {
		return exitOK
	}
	fmt.Fprintln(a.Log, "bench:", page.Printable(strings.TrimSpace(err.Error())))
	switch {
	case !started:
		fmt.Fprintf(a.Log, "See %s --help.\n", command.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	}
	return codeOf(err)
}

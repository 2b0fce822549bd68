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
	protocols      arms.Set
	stdout, stderr io.Writer
	// budgets are those of --budget.
	budgets []string
}

var commands []func(*app) *cobra.Command

func register(newCommand func(*app) *cobra.Command) { commands = append(commands, newCommand) }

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
	for _, newCommand := range commands {
		root.AddCommand(newCommand(app))
	}
	addHelpTopics(root, app)
	root.SetOut(app.stdout)
	root.SetErr(app.stderr)
	return root
}

// execute runs one command line and returns its exit code.
func (a *app) execute(ctx context.Context, args []string) exitCode {
	a.Lab = experiment.Lab{Protocols: a.protocols, Command: repeatCommand(), Log: a.stderr}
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
	fmt.Fprintln(a.stderr, "bench:", page.Printable(strings.TrimSpace(err.Error())))
	switch {
	case !started:
		fmt.Fprintf(a.stderr, "See %s --help.\n", command.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	}
	return codeOf(err)
}

func (a *app) warn(warnings ...string) { a.Warn(warnings...) }

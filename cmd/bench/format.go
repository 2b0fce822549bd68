package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addFormatFlag gives a command --format, whose default is the first of formats.
func addFormatFlag(command *cobra.Command, formats ...string) *string {
	flag := &formatFlag{chosen: formats[0], allowed: formats}
	command.Flags().Var(flag, "format", "one of "+strings.Join(formats, ", "))
	// This fails only for a flag that is missing or was registered before.
	_ = command.RegisterFlagCompletionFunc("format",
		cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return &flag.chosen
}

// formatFlag refuses an unknown format while flags are parsed, before any work.
type formatFlag struct {
	chosen  string
	allowed []string
}

func (f *formatFlag) String() string { return f.chosen }

func (f *formatFlag) Type() string { return "string" }

func (f *formatFlag) Set(format string) error {
	if !slices.Contains(f.allowed, format) {
		return fmt.Errorf("use one of %s", strings.Join(f.allowed, ", "))
	}
	f.chosen = format
	return nil
}

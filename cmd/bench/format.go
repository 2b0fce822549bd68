package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/internal/report/page"
)

// addFormatFlag gives a command --format, whose default is the first of formats. If svg is among them, the command
// gets --chart too. The format that is returned takes in that flag and --full.
func addFormatFlag(command *cobra.Command, formats ...string) *string {
	flag := &formatFlag{chosen: formats[0], allowed: formats}
	command.Flags().Var(flag, "format", "one of "+strings.Join(formats, ", "))
	// This fails only for a flag that is missing or was registered before.
	_ = command.RegisterFlagCompletionFunc("format",
		cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	command.Flags().BoolFunc("full", "in a table or Markdown, print everything and not only the first screen",
		func(value string) (err error) {
			flag.full, err = strconv.ParseBool(value)
			return cmp.Or(err, flag.choose())
		})
	if slices.Contains(formats, "svg") {
		command.Flags().Func("chart", "for svg, the chart's number, its `NAME` or words of that; "+
			"with no NAME, list the charts (default the first)", flag.setChart)
	}
	return &flag.chosen
}

// formatFlag refuses an unknown format while flags are parsed, before any work.
type formatFlag struct {
	chosen  string
	allowed []string
	// given is the value of --format, and chart that of --chart. They may come in either order.
	given string
	chart *string
	full  bool
}

func (f *formatFlag) String() string { return f.chosen }

func (f *formatFlag) Type() string { return "string" }

func (f *formatFlag) Set(format string) error {
	if !slices.Contains(f.allowed, format) {
		return fmt.Errorf("use one of %s", strings.Join(f.allowed, ", "))
	}
	f.given = format
	return f.choose()
}

func (f *formatFlag) setChart(chart string) error {
	// A flag in place of the name means that the name was left out.
	if strings.HasPrefix(chart, "--") {
		return errors.New("give a chart's name or number, or put --chart last to list them")
	}
	f.chart = &chart
	return f.choose()
}

func (f *formatFlag) choose() error {
	switch {
	case f.chart == nil && f.full:
		f.chosen = page.Full(cmp.Or(f.given, f.allowed[0]))
	case f.chart == nil:
		f.chosen = cmp.Or(f.given, f.allowed[0])
	case f.given == "" || f.given == "svg":
		f.chosen = page.ChartFormat(*f.chart)
	default:
		return errors.New("--chart is only for --format svg")
	}
	return nil
}

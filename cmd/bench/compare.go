package main

import (
	"slices"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/report"
	"wirecost/internal/store"
)

func init() { register(newCompareCommand) }

func newCompareCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "compare RUN [NEWER]",
		Short: "Say whether a cost has gone up",
		Long: `Judge each arm of a run against its baseline, or a newer run against an older.

Exits 0 if nothing is worse by more than the threshold, 3 on a regression, and 4
if the rounds cannot decide or something is missing.`,
		Example: `  bench run --arm mcp,sdk=v1.9.1 --arm mcp,sdk=v1.8.0 --out r
  bench compare r --threshold 5%
  bench compare results/old results/new --gate p50,allocs --format markdown`,
		Args: cobra.RangeArgs(1, 2),
	}
	format, options := addComparisonFlags(command)
	command.RunE = func(_ *cobra.Command, dirs []string) error {
		result, err := compareRuns(dirs, *options)
		if err != nil {
			return err
		}
		if err := report.WriteComparison(app.stdout, *format, result); err != nil {
			return err
		}
		return result.Err()
	}
	return command
}

// compareRuns compares the arms of one stored run, or the second run with the first.
func compareRuns(dirs []string, options compare.Options) (*compare.Comparison, error) {
	sides := make([]*compare.Side, len(dirs))
	for i, dir := range dirs {
		run, err := store.Open(dir)
		if err != nil {
			return nil, err
		}
		if sides[i], err = compare.NewSide(dir, run); err != nil {
			return nil, err
		}
	}
	if len(sides) == 1 {
		return compare.Within(sides[0], options)
	}
	return compare.Between(sides[0], sides[1], options)
}

// addComparisonFlags gives a command the flags that compare and history share.
func addComparisonFlags(command *cobra.Command) (format *string, options *compare.Options) {
	options = &compare.Options{Threshold: compare.DefaultThreshold, Gate: slices.Clone(compare.DefaultGate)}
	command.Flags().Var(&options.Threshold, "threshold", "the rise in a cost that matters")
	command.Flags().Var(&gateFlag{Gate: &options.Gate}, "gate",
		"the metrics that decide, from "+compare.Gate(analysis.Metrics()).String())
	command.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	return addFormatFlag(command, "table", "markdown", "json", "junit", "html"), options
}

// gateFlag replaces the default when it is first given, and then adds.
type gateFlag struct {
	*compare.Gate
	given bool
}

func (f *gateFlag) Type() string { return "metrics" }

func (f *gateFlag) Set(names string) error {
	if !f.given {
		*f.Gate, f.given = nil, true
	}
	return f.Add(names)
}

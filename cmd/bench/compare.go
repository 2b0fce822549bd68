package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/report"
	"wirecost/internal/store"
)

func newCompareCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "compare RUN [NEWER]",
		Short: "Say whether a cost has gone up",
		Long:  compareHelp,
		Example: `  bench run --arm mcp,sdk=v1.9.1 --arm mcp,sdk=v1.8.0 --out r
  bench compare r --threshold 5% --threshold p99=20%
  bench compare results/old results/new --gate p50,allocs --format markdown`,
		Args: cobra.RangeArgs(1, 2),
	}
	command.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	format, judging := addComparisonFormatFlag(command), addJudgingFlags(command)
	command.RunE = func(_ *cobra.Command, dirs []string) error {
		result, err := compareRuns(dirs, judging)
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
func compareRuns(dirs []string, judging *judgingFlags) (*compare.Comparison, error) {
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
	if len(sides) == 2 {
		return compare.Between(sides[0], sides[1], judging.Options)
	}
	options, err := judging.over(sides[0].Header.Gate)
	if err != nil {
		return nil, err
	}
	return compare.Within(sides[0], options)
}

func addComparisonFormatFlag(command *cobra.Command) *string {
	return addFormatFlag(command, "table", "markdown", "json", "junit", "html", "svg")
}

// judgingFlags are the flags that say what counts as a regression.
type judgingFlags struct {
	compare.Options
	// thresholdGiven says that the threshold for all metrics is not the default's.
	thresholdGiven bool
}

func addJudgingFlags(command *cobra.Command) *judgingFlags {
	j := &judgingFlags{Options: compare.Options{Threshold: compare.DefaultThreshold}}
	command.Flags().Func("threshold", "the `RISE` in a cost that matters (default 5%); "+
		"repeat it as in p99=20% to give a metric its own, and have it decide", func(text string) error {
		j.thresholdGiven = j.thresholdGiven || !strings.Contains(text, "=")
		return j.SetThreshold(text)
	})
	command.Flags().Func("gate", fmt.Sprintf("the `METRICS` that decide (default %s,%s), from %s",
		compare.DefaultGate, compare.Harms(), analysis.Join(analysis.Metrics())), j.Gate.Add)
	return j
}

// over returns the options that a gate stored, if it is not nil, with those of the flags in their place.
func (j *judgingFlags) over(stored *store.Gate) (compare.Options, error) {
	if stored == nil {
		return j.Options, nil
	}
	options, err := compare.OptionsOf(stored)
	if j.thresholdGiven {
		options.Threshold = j.Threshold
	}
	if j.Gate != nil {
		options.Gate, options.Usual = j.Gate, false
	}
	maps.Copy(options.Thresholds, j.Thresholds)
	return options, err
}

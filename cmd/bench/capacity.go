package main

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/drive/capacity"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/progress"
	"wirecost/internal/store"
)

func init() { register(newCapacityCommand) }

func newCapacityCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "capacity [PLAN]",
		Short: "Find the highest rate that each arm holds",
		Long:  capacityHelp,
		Example: `  bench capacity
  bench capacity --arm mcp,url=http://127.0.0.1:3001/mcp --p99 20ms --max-rate 5000`,
		Args: cobra.MaximumNArgs(1),
	}
	overrides := addOverrideFlags(command, app.protocols)
	// A search refuses these two. Hiding fails only for a flag that is missing.
	_, _ = command.Flags().MarkHidden("precision"), command.Flags().MarkHidden("max-time")
	format := addFormatFlag(command, report.ResultFormats...)
	out := addOutFlag(command)
	var search store.Search
	command.Flags().DurationVar(&search.P99, "p99", capacity.DefaultP99,
		"the limit on p99 latency, beyond the job's own length and polling interval; a slower tool raises the default")
	command.Flags().Float64Var(&search.MaxRate, "max-rate", 100_000, "never offer more operations a second than `N`")

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if search.P99 <= 0 || !(search.MaxRate >= 1 && search.MaxRate <= 1e6) {
			return plan.Invalid(errors.New("--p99 must be above zero, and --max-rate between 1 and 1000000"))
		}
		if !command.Flags().Changed("p99") {
			search.P99 = 0
		}
		var p *plan.Plan
		if len(args) == 0 {
			p, _, err = plan.Parse(app.protocols, "capacity", []byte(capacity.DefaultPlan), *overrides)
		} else {
			p, err = app.loadPlan(args, overrides)
		}
		if err != nil {
			return err
		}
		if !p.Precision.IsZero() || p.MaxTime > 0 {
			return plan.Invalid(errors.New("a search has no precision or max_time; set its length with --rounds"))
		}
		if slices.ContainsFunc(p.Conditions, func(c plan.Condition) bool { return c.Traffic.Has(arms.ActionStart) }) {
			return plan.Invalid(errors.New("a search would start processes until the machine is full; " +
				"leave start out of the script, or use bench run"))
		}
		runner, err := app.localRunner(command.Context(), p)
		if err != nil {
			return err
		}
		p = capacity.Prepare(p, &search)
		header := drive.NewHeader(app.protocols, p, repeatCommand())
		header.Search = &search
		folder, err := createRun(*out, header)
		if err != nil {
			return err
		}
		meter := progress.New(app.stderr)
		runner.Progress = meter.Show
		stopped := capacity.Find(command.Context(), runner, p, folder)
		meter.Close()
		if len(folder.Keys) == 0 {
			folder.DiscardIfEmpty()
			return stopped
		}
		result, err := analysis.CapacityOf(folder)
		if err != nil {
			return errors.Join(stopped, err)
		}
		err = app.publish(folder, *format, func(w io.Writer, format string) error {
			return report.WriteCapacity(w, format, result)
		})
		return cmp.Or(errors.Join(stopped, err), withCode(exitBadVerdict, result.Verdict()))
	}
	return command
}

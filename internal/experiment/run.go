package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// Run measures a plan into the folder out, and holds it to some budgets.
func (l *Lab) Run(ctx context.Context, p *plan.Plan, out string, budgets []string) Outcome {
	folder, err := create(out, l.header(p))
	if err != nil {
		return Outcome{Err: err}
	}
	return l.Conclude(folder, budgets, l.measure(ctx, p, folder, drive.Method{Until: UntilPrecise}))
}

// Resume goes on with a stored run, by the method that began it. The given plan and the flags are drive.Resume's.
func (l *Lab) Resume(
	ctx context.Context, dir string, given *plan.Plan, flags plan.Overrides, budgets []string,
) Outcome {
	folder, err := store.Reopen(dir)
	if err != nil {
		return Outcome{Err: err}
	}
	header := &folder.Header
	switch {
	case header.Cluster != nil:
		err = fmt.Errorf("%s was run on a cluster: finish it with bench kube run --resume", dir)
	case header.Search != nil:
		err = fmt.Errorf("%s is a capacity search, which cannot be resumed: run bench capacity again", dir)
	case header.Survey != nil && flags.Precision != "":
		err = errors.New("a survey has no overheads for a precision to apply to; use --rounds")
	case header.Releases != nil && (flags.Precision != "" || len(budgets) > 0):
		err = errors.New("releases are judged against each other, with no precision or budget; use --rounds")
	}
	if err != nil {
		return Outcome{Err: plan.Invalid(err)}
	}
	p, err := drive.Resume(folder, given, flags)
	if err == nil {
		err = plan.Invalid(p.CheckRunnable(l.Protocols))
	}
	if err == nil {
		err = folder.SaveHeader()
	}
	switch {
	case err != nil:
		return Outcome{Err: err}
	case header.Releases != nil:
		return l.measureReleases(ctx, p, folder)
	case header.Survey != nil:
		err = l.measureSurvey(ctx, p, folder, 0)
	case header.Gate != nil && p.Precision.IsZero():
		err = l.measure(ctx, p, folder, drive.Method{Until: untilDecided})
	default:
		err = l.measure(ctx, p, folder, drive.Method{Until: UntilPrecise})
	}
	return l.Conclude(folder, budgets, err)
}

// UntilPrecise is the rule for when a run stops: once it has the precision that its plan asks for, if any.
// It adds a tenth at a time, since each look reads the whole run and would come to take longer than a round.
func UntilPrecise(folder *store.Run) (open []int, rounds int, err error) {
	if folder.Header.Plan.Precision.IsZero() {
		return nil, 0, nil
	}
	result, err := analysis.Of(folder)
	if err != nil {
		return nil, 0, err
	}
	rounds = folder.Header.Rounds()
	return result.Imprecise(), rounds + max(rounds/10, 1), nil
}

// Conclude stores the page of whatever a run has measured, and judges it unless it stopped early.
// Any budgets replace those that the run has, so that its report has them each time.
func (l *Lab) Conclude(folder *store.Run, budgets []string, stopped error) Outcome {
	if len(folder.Keys) == 0 && stopped != nil {
		return Outcome{Err: stopped}
	}
	if stopped != nil && !folder.Complete() {
		stopped = fmt.Errorf("%w\nThe finished part is stored. For the rest: %s", stopped, resumeCommand(folder))
	}
	if len(budgets) > 0 {
		folder.Header.Budgets = budgets
		stopped = errors.Join(stopped, folder.SaveHeader())
	}
	result, err := analysis.Of(folder)
	if err != nil {
		return Outcome{Err: errors.Join(stopped, err)}
	}
	write := func(w io.Writer, format string) error { return report.Write(w, format, folder, result) }
	if err = errors.Join(stopped, l.storePage(folder.Dir, store.ReportFile, "", write)); err == nil {
		err = l.judge(folder, result)
	}
	return Outcome{write, err}
}

func (l *Lab) judge(folder *store.Run, result *analysis.Summary) error {
	for _, budget := range result.Budgets {
		if budget.Verdict == analysis.Met { // not every format has room for that
			l.Say("every cell meets the " + budget.String())
		}
	}
	exceeded, unchecked := result.BudgetErrors()
	var imprecise error
	if p := &folder.Header.Plan; len(result.Imprecise()) > 0 {
		imprecise = fmt.Errorf("the precision of %s was not reached in %v; for more rounds: %s",
			p.Precision, p.MaxTime, resumeCommand(folder))
	}
	return cmp.Or(Mark(errors.Join(result.Verdict(), exceeded), ErrBad),
		Mark(cmp.Or(unchecked, imprecise), ErrUndecided))
}

func resumeCommand(folder *store.Run) string {
	if folder.Header.Cluster != nil {
		return "repeat the command with --resume " + page.Command(folder.Dir) + " in place of --out"
	}
	return page.Command("bench", "run", "--resume", folder.Dir)
}

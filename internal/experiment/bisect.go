package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/bisect"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/server/checkout"
	"wirecost/internal/store"
)

// longerTime is how many times the usual limit an undecided commit gets on its second try.
const longerTime = 3

// Bisect finds the commit between two git refs that made an arm cost more. The gate has that one arm, with a checkout.
func (l *Lab) Bisect(ctx context.Context, g Gate, good, bad string) Outcome {
	g.Out = cmp.Or(g.Out, store.DefaultDir("bisect", time.Now()))
	b := &bisection{lab: l, gate: g, spec: g.Overrides.Arms[0]}
	if err := cmp.Or(plan.Invalid(b.readHistory(ctx, good, bad)), store.CheckFree(g.Out)); err != nil {
		return Outcome{Err: err}
	}
	stopped := SayInterrupted(b.search(ctx))
	if b.result.Interrupted = errors.Is(stopped, context.Canceled); len(b.result.Tried) == 0 {
		return Outcome{Err: stopped}
	}
	write := func(w io.Writer, format string) error { return report.WriteBisection(w, format, b.result) }
	return Outcome{write, errors.Join(stopped, l.storePage(g.Out, store.ReportFile, store.BisectFile, write))}
}

// bisection is one search, which runs a gate for each commit that it tries.
type bisection struct {
	lab  *Lab
	gate Gate
	// spec is the arm as it was typed, and checkout is the folder that its key sdk or source names.
	spec, key, checkout string
	// worse holds some pairs that were worse at the bad end. It is empty until that has been measured.
	worse  []compare.Pair
	result report.Bisection
}

func (b *bisection) readHistory(ctx context.Context, goodRef, badRef string) error {
	parsed, err := plan.ParseArms(b.lab.Protocols, []string{b.spec})
	if err != nil {
		return err
	}
	var ref string
	if b.key, b.checkout, ref = parsed[0].Checkout(); b.key == "" || ref != "" {
		return errors.New("the arm's sdk or source must be a git checkout without a ref, " +
			"as in mcp,sdk=../go-sdk or mcp,source=.,command=[…]")
	}
	if goodRef == "" || badRef == "" {
		return errors.New("--good and --bad each need a commit, a branch or a tag")
	}
	good, goodErr := checkout.Open(ctx, b.checkout, goodRef)
	bad, badErr := checkout.Open(ctx, b.checkout, badRef)
	if err := cmp.Or(goodErr, badErr); err != nil {
		return err
	}
	log, err := bad.Since(ctx, good)
	b.result = report.Bisection{
		Format: 1, Good: good.Commit, Bad: bad.Commit, Candidates: []string{}, Cells: []string{}, Checkout: b.checkout,
	}
	for _, commit := range log {
		b.result.History = append(b.result.History, bisect.Commit(commit))
	}
	return err
}

func (b *bisection) search(ctx context.Context) error {
	history := b.result.History
	last := history[len(history)-1]
	if err := b.confirm(ctx, last); err != nil {
		return err
	}
	candidates, err := bisect.Search(history, func(commit bisect.Commit, longer bool) (bisect.Verdict, error) {
		return b.try(ctx, commit, longer)
	})
	// If no other commit was bad, the first verdict may have been chance, or the work of a cell that was left out.
	if err == nil && len(history) > 1 && candidates[len(candidates)-1].ID == last.ID {
		if err := b.confirm(ctx, last); err != nil {
			return err
		}
	}
	for _, commit := range candidates {
		b.result.Candidates = append(b.result.Candidates, commit.ID)
	}
	if len(candidates) > 1 {
		return cmp.Or(err, Mark(fmt.Errorf("cannot tell %d commits apart", len(candidates)), ErrUndecided))
	}
	b.result.FirstBad = &candidates[0].ID
	return err
}

// confirm fails unless the bad end is worse than the good one.
func (b *bisection) confirm(ctx context.Context, end bisect.Commit) error {
	verdict, err := b.try(ctx, end, false)
	if verdict == bisect.Undecided {
		verdict, err = b.try(ctx, end, true)
	}
	if err == nil && verdict != bisect.Bad {
		err = Mark(errors.New("the two ends were not shown to differ by more than the threshold"), ErrUndecided)
	}
	return err
}

// try runs the gate on one commit. A commit between the two ends that cannot be built or run is skipped.
func (b *bisection) try(ctx context.Context, commit bisect.Commit, longer bool) (bisect.Verdict, error) {
	b.lab.Say(fmt.Sprintf("trying %.12s %s", commit.ID, commit.Subject))
	g := b.gate
	g.Out = filepath.Join(g.Out, fmt.Sprintf("%02d-%.12s", len(b.result.Tried)+1, commit.ID))
	g.Overrides.Arms = []string{b.armAt("good", b.result.Good), b.armAt("tried", commit.ID)}
	comparison, err := b.lab.gate(ctx, g, func(p *plan.Plan) {
		if b.narrow(p); longer {
			p.MaxTime *= longerTime
		}
	})
	isEnd := len(b.worse) == 0
	if err != nil && (isEnd || ctx.Err() != nil) {
		return "", cmp.Or(ctx.Err(), err)
	}
	try := report.Try{Commit: commit.ID, Verdict: bisect.Skipped}
	if err != nil {
		try.Reason = err.Error()
	} else {
		try.Verdict, try.Run = b.judge(comparison), g.Out
		if b.addEvidence(&try, comparison); !isEnd && try.Verdict == bisect.Bad {
			try.Unexplained = b.unexplained(comparison)
		}
	}
	if len(b.result.Tried) == 0 {
		b.result.Origin, b.result.Options = comparison.Origins[0], comparison.Options
	}
	if isEnd && try.Verdict == bisect.Bad {
		b.noteWorse(comparison)
	}
	b.result.Tried = append(b.result.Tried, try)
	fmt.Fprintf(b.lab.Log, "%.12s is %s\n\n", commit.ID, try.Verdict)
	return try.Verdict, nil
}

// armAt returns the arm at a commit, under a name of its own.
func (b *bisection) armAt(name, commit string) string {
	return plan.SpecWithout(b.spec, "name", b.key) + ",name=" + name + "," + b.key + "=" +
		strconv.Quote(b.checkout+"@"+commit)
}

// heeds reports whether a change counts. Once the metrics that were worse at the bad end are known, only those do.
// A commit in which some other cost has risen is not the one that is sought.
func (b *bisection) heeds(pair *compare.Pair, change *compare.Change) bool {
	if len(b.worse) == 0 {
		return change.Decides
	}
	return slices.ContainsFunc(b.worse, func(known compare.Pair) bool {
		return known.Arm == pair.Arm && known.Call == pair.Call &&
			sameCondition(known.After.Condition, pair.After.Condition) &&
			slices.ContainsFunc(known.Changes, func(c compare.Change) bool { return c.Metric == change.Metric })
	})
}

// addEvidence gives a try the largest of the changes that led to its verdict.
func (b *bisection) addEvidence(try *report.Try, comparison *compare.Comparison) {
	needed := map[bisect.Verdict]compare.Verdict{bisect.Bad: compare.Worse, bisect.Undecided: compare.Undecided}
	for pair, change := range comparison.All {
		led := b.heeds(pair, change) && cmp.Or(needed[try.Verdict], change.Verdict) == change.Verdict
		if led && change.Size != nil && (try.Change == nil ||
			change.Weight(*change.Size) > try.Change.Weight(*try.Change.Size)) {
			try.Cell, try.Change, try.Subject = pair.Arm+" in "+pair.After.Key(), change, pair.After
		}
	}
}

func (b *bisection) judge(comparison *compare.Comparison) bisect.Verdict {
	var verdicts []compare.Verdict
	for pair, change := range comparison.All {
		switch {
		case !b.heeds(pair, change):
		case change.Decides || change.TooFewSamples:
			verdicts = append(verdicts, change.Verdict)
		default: // a step that is too quick on both sides to have a verdict
			verdicts = append(verdicts, compare.Same)
		}
	}
	open := func(verdict compare.Verdict) bool { return verdict != compare.Same && verdict != compare.Better }
	switch {
	case slices.Contains(verdicts, compare.Worse):
		return bisect.Bad
	case len(verdicts) == 0 || len(comparison.Gaps) > 0 || slices.ContainsFunc(verdicts, open):
		return bisect.Undecided
	}
	return bisect.Good
}

// noteWorse keeps, for each metric that is worse, the pair that shows it most clearly, unless one that is kept shows it
// too. A regression often shows under every load, and one of them is enough to tell a commit's side.
func (b *bisection) noteWorse(comparison *compare.Comparison) {
	isWorse := func(change compare.Change) bool { return change.Decides && change.Verdict == compare.Worse }
	proved := func(change *compare.Change) float64 { return *cmp.Or(change.AtLeast, change.Size, new(0.0)) }
	var metrics compare.Gate
	for clearest, most := range comparison.All {
		metric := most.Metric
		if !isWorse(*most) || slices.Contains(metrics, metric) {
			continue
		}
		for pair, change := range comparison.All {
			if isWorse(*change) && change.Metric == metric && proved(change) > proved(most) {
				clearest, most = pair, change
			}
		}
		kept, own := *clearest, compare.Gate{}
		kept.Changes = analysis.Filter(kept.Changes, func(change compare.Change) bool {
			return isWorse(change) && !slices.Contains(metrics, change.Metric)
		})
		for _, change := range kept.Changes {
			own = append(own, change.Metric)
		}
		b.worse, metrics = append(b.worse, kept), append(metrics, own...)
		b.result.Cells = append(b.result.Cells, own.Labels("and")+" in "+report.LoadAndClient(kept.After))
	}
	b.gate.Options.Gate, b.gate.Options.Usual = metrics, comparison.Usual
}

// unexplained names the costs that were worse at the bad end, and are shown not to be at another commit.
func (b *bisection) unexplained(comparison *compare.Comparison) (costs []string) {
	for pair, change := range comparison.All {
		if b.heeds(pair, change) && (change.Verdict == compare.Same || change.Verdict == compare.Better) {
			costs = append(costs, change.Metric.Label()+" in "+report.LoadAndClient(pair.After))
		}
	}
	return costs
}

// narrow leaves a plan the arms and the conditions in which the bad end was worse.
func (b *bisection) narrow(p *plan.Plan) {
	if len(b.worse) == 0 {
		return
	}
	p.Conditions = slices.DeleteFunc(p.Conditions, func(c plan.Condition) bool {
		return !slices.ContainsFunc(b.worse, func(pair compare.Pair) bool {
			return sameCondition(pair.After.Condition, c)
		})
	})
	p.Arms = slices.DeleteFunc(p.Arms, func(arm plan.Arm) bool {
		return !arm.OnlyUpstream && !slices.ContainsFunc(b.worse, func(pair compare.Pair) bool {
			return arm.Name == pair.After.Arm.Name || arm.Name == pair.Before.Arm.Name
		})
	})
}

// sameCondition reports whether two readings of one plan gave the same point of a scenario's grid.
func sameCondition(a, b plan.Condition) bool {
	a.Traffic, a.Group = b.Traffic, b.Group                       // the scenario's name stands for its steps
	a.Duration, a.Turns, a.Warmup = b.Duration, b.Turns, b.Warmup // they depend on the metrics that decide
	a.Soak, a.Idle = b.Soak, b.Idle                               // and so do these
	return a == b
}

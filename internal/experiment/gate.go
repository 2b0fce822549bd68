package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// verdictFile is the page of a gate's verdict. The run's own report lies beside it.
const verdictFile = "verdict.html"

// Gate says what a gate measures and how it judges.
type Gate struct {
	// Plan is a file or a built-in name; empty is the gate's own.
	Plan      string
	Overrides plan.Overrides
	Options   compare.Options
	// Out is the run's folder; empty is a new one under results.
	Out string
}

// Gate measures some arms until it is decided whether the newer ones cost more.
func (l *Lab) Gate(ctx context.Context, g Gate) Outcome {
	result, err := l.gate(ctx, g, func(*plan.Plan) {})
	if err != nil {
		return Outcome{Err: err}
	}
	return Outcome{func(w io.Writer, format string) error { return report.WriteComparison(w, format, result) },
		result.Err()}
}

// gate lets narrow take arms and conditions out of the plan before it runs.
func (l *Lab) gate(ctx context.Context, g Gate, narrow func(*plan.Plan)) (*compare.Comparison, error) {
	p, warnings, err := plan.LoadGate(l.Protocols, g.Plan, g.Overrides)
	if err != nil {
		return nil, err
	}
	l.Warn(warnings...)
	gate := g.Options.Stored(p.Rounds)
	if gate.LeftOut = p.LeftOut; cmp.Or(g.Plan, plan.GatePlan) == plan.GatePlan {
		p.LengthenRounds(g.Options.ResultsNeeded(), g.Overrides)
	}
	narrow(p)
	p.SettleBriefly()
	asked := slices.AppendSeq(slices.Clone(g.Options.Gate), maps.Keys(g.Options.Thresholds))
	if soak, idle := analysis.Watches(asked...); cmp.Or(g.Plan, plan.GatePlan) != plan.GatePlan {
		p.Watch(soak, idle)
	} else if g.Options.Gate != nil {
		p.KeepWatches(soak, idle)
	}
	header := l.header(p)
	header.Gate = gate
	folder, err := create(g.Out, header)
	if err != nil {
		return nil, err
	}
	if err := l.measure(ctx, p, folder, drive.Method{Until: untilDecided}); err != nil {
		if len(folder.Keys) == 0 {
			return nil, err
		}
		return nil, fmt.Errorf("%w\nThe finished part is stored. For the rest: %s, and then %s", err,
			resumeCommand(folder), page.Command("bench", "compare", folder.Dir))
	}
	side, err := compare.NewSide(folder.Dir, folder)
	if err != nil {
		return nil, err
	}
	result, err := compare.Within(side, g.Options)
	err = errors.Join(err, store.WriteFile(filepath.Join(folder.Dir, store.ReportFile),
		func(w io.Writer) error { return report.Write(w, "html", folder, side.Summary) }))
	if err != nil {
		return nil, err
	}
	return result, l.storePage(folder.Dir, verdictFile, "",
		func(w io.Writer, format string) error { return report.WriteComparison(w, format, result) })
}

// untilDecided is the rule for when the run of a gate stops.
func untilDecided(folder *store.Run) (open []int, rounds int, err error) {
	options, err := compare.OptionsOf(folder.Header.Gate)
	if err != nil {
		return nil, 0, err
	}
	side, err := compare.NewSide(folder.Dir, folder)
	if err != nil {
		return nil, 0, err
	}
	return compare.Open(side, options)
}

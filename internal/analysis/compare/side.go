package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Side is one run of a comparison. It holds no samples, so the runs of years fit in memory.
type Side struct {
	// Dir names the run.
	Dir string
	*analysis.Summary
	// Subjects are in the plan's order, the skipped ones too.
	Subjects []*Subject

	index map[subjectKey]*Subject
	// unpaired says that the run's servers are not each other's baselines, and have one load, as in a survey.
	unpaired bool
	// gated says that a gate chose the run's loads, clients and rounds.
	gated bool
}

type subjectKey struct {
	load      Load
	arm, call string
}

// Subject is a planned cell, whether or not it was measured.
type Subject struct {
	// Label names the condition for programs, and Title for people. A survey has one condition, and no Title.
	Label, Title string
	Condition    plan.Condition
	Arm          plan.Arm
	Server       store.Server
	Skip         string
	// TwinOf is set if a gate added the arm, in order to call the one that it names through its SDK's own client.
	TwinOf string
	// Call names a call of a mix or a step of a script. It is empty for the whole operation.
	Call string
	// Load is the same for the conditions of two runs that can be compared.
	Load Load
	// Rounds are those that offered any operation.
	analysis.Rounds
	analysis.Figures
	// workSkipped says that the cell or its baseline answered long jobs without doing them.
	workSkipped bool
	twoSpeeds   bool
	// armFails says that an operation of the arm failed or was shed in some cell of the run.
	armFails bool
	// armLoad is how many operations the arm's server was offered in a round.
	armLoad float64
	// index is the condition's in the plan.
	index int
	// cell is nil unless the subject was measured.
	cell *analysis.Cell
	// baseline is the subject that this one is paired with. It is nil even if paired, unless the run has that subject.
	baseline *Subject
	paired   bool
}

// NewSide prepares a run for comparing. It refuses a calibration, whose differences are planted.
func NewSide(dir string, run analysis.Source) (*Side, error) {
	if header, _ := run.Contents(); header.Search != nil || header.Calibration != nil {
		return nil, plan.Invalid(fmt.Errorf("%s %w; bench report shows it", dir, ErrOtherKind))
	}
	summary, err := analysis.Of(run)
	if err != nil {
		return nil, err
	}
	return sideOf(dir, summary), nil
}

func sideOf(dir string, summary *analysis.Summary) *Side {
	side, p := &Side{Dir: dir, Summary: summary, index: map[subjectKey]*Subject{}}, &summary.Header.Plan
	side.unpaired, side.gated = summary.Header.Survey != nil, summary.Header.Gate != nil
	for _, planned := range summary.Header.Cells {
		arm := p.ArmIndex(planned.Arm)
		subject := &Subject{
			Label: p.Label(planned.Condition), Condition: p.Conditions[planned.Condition],
			Arm: p.Arms[arm], Server: summary.Header.Servers[arm], Skip: planned.Skip,
		}
		subject.index, subject.Load = planned.Condition, loadOf(subject.Condition)
		subject.armFails = slices.ContainsFunc(summary.Cells,
			func(c analysis.Cell) bool { return c.Arm == planned.Arm && c.OK < c.Offered })
		for _, c := range summary.Cells {
			if c.Arm == planned.Arm {
				subject.armLoad += float64(c.Offered) / float64(c.Rounds)
			}
		}
		if !side.unpaired {
			subject.Title = p.Title(planned.Condition)
		}
		if side.gated {
			subject.TwinOf = p.TwinOf(subject.Arm)
		}
		side.add(subject)
		if cell := summary.Cell(planned.Condition, planned.Arm); cell != nil {
			subject.twoSpeeds = side.found("two_speeds", subject)
			side.addCalls(*subject, cell)
			subject.take(cell)
		}
	}
	for _, subject := range side.Subjects {
		if arm, paired := p.BaselineOf(p.ArmIndex(subject.Arm.Name)); paired {
			subject.baseline, subject.paired = side.counterpart(subject, p.Arms[arm].Name), true
		}
	}
	return side
}

// found reports whether the run has a finding of some kind about a subject's cell.
func (s *Side) found(code string, subject *Subject) bool {
	return slices.ContainsFunc(s.Findings, func(f analysis.Finding) bool {
		return f.Code == code && *f.Arm == subject.Arm.Name && *f.Condition == subject.index
	})
}

// RelevantWarnings leaves out what a gate expects: a stream that never began, which its verdict names as not covered,
// and versions of one built-in server that it warmed briefly, since those have had the same calls.
func (s *Side) RelevantWarnings() []string {
	p := &s.Header.Plan
	alike := p.SettleFor > 0 && p.Arms[0].Server().BuiltIn() && !slices.ContainsFunc(p.Arms, func(arm plan.Arm) bool {
		return arm.Protocol != p.Arms[0].Protocol || arm.Server() != p.Arms[0].Server()
	})
	return analysis.Warnings(analysis.Filter(s.Findings, func(f analysis.Finding) bool {
		return (f.Code != "not_settled" || !alike) && (f.Code != "not_polled" || !s.gated)
	}))
}

// take fills in what was measured.
func (s *Subject) take(cell *analysis.Cell) {
	s.workSkipped, s.cell, s.Figures = cell.OverheadBarred, cell, cell.Figures
	s.Rounds = analysis.Filter(cell.PerRound, func(r analysis.Round) bool { return r.Offered > 0 })
}

// addCalls adds a subject for each call of a mix or step of a script. A survey has metrics of its own for its steps.
func (s *Side) addCalls(whole Subject, cell *analysis.Cell) {
	for _, call := range cell.Calls {
		subject := whole
		subject.Call = call.Name
		if subject.take(call.Cell); subject.Measured() && !s.unpaired && (!s.gated || !whole.Condition.OnlyStarts()) {
			s.add(&subject)
		}
	}
}

func (s *Side) add(subject *Subject) {
	s.Subjects = append(s.Subjects, subject)
	s.index[subjectKey{subject.Load, subject.Arm.Name, subject.Call}] = subject
}

// counterpart returns an arm's subject with the load and the call of another, or nil if the run has none.
func (s *Side) counterpart(like *Subject, arm string) *Subject {
	return s.index[subjectKey{like.Load, arm, like.Call}]
}

// Key names the subject's condition for programs, with its call if it has one.
func (s *Subject) Key() string { return s.withCall(s.Label) }

// Where is Key for people.
func (s *Subject) Where() string { return s.withCall(s.Title) }

func (s *Subject) withCall(condition string) string {
	if s.Call == "" {
		return condition
	}
	return condition + " / " + s.Call
}

func (s *Subject) String() string {
	switch {
	case s.TwinOf != "":
		return s.TwinOf + " (" + s.Where() + ", SDK's client)"
	case s.Title == "":
		return s.Arm.Name
	}
	return s.Arm.Name + " (" + s.Where() + ")"
}

// pooledRatio is a tail of all rounds in proportion to the baseline's, or NaN for any other metric.
func (s *Subject) pooledRatio(metric analysis.Metric) float64 {
	if !metric.Info().Pooled() || s.baseline == nil || s.Judged(metric) == nil || s.baseline.Judged(metric) == nil {
		return math.NaN()
	}
	return *s.Judged(metric) / *s.baseline.Judged(metric)
}

// InProportion is a metric as a multiple of the baseline's, without the job's own length. Two runs are compared by it.
func (s *Subject) InProportion(metric analysis.Metric) *float64 {
	ofRounds := stats.Estimate(stats.Logs(s.Ratios(metric)), analysis.Confidence)
	return cmp.Or(analysis.Known(s.pooledRatio(metric)), analysis.Known(math.Exp(ofRounds.Value)))
}

// LatencyRatio is the report's ratio of the cell's latency to its baseline's, or nil if it has none.
func (s *Subject) LatencyRatio() *float64 {
	if s.cell.Ratio != nil {
		return &s.cell.Ratio.P50
	} else if s.IsBaseline() {
		return s.InProportion(analysis.P50)
	}
	return nil
}

// IsBaseline reports whether the subject is paired with no other.
func (s *Subject) IsBaseline() bool { return s.cell != nil && s.cell.Baseline == nil }

// Measured reports whether the cell exists and was offered any operation.
func (s *Subject) Measured() bool { return s != nil && len(s.Rounds) > 0 }

// Load is a condition without what only changes how long it is watched. It is comparable.
type Load struct {
	condition plan.Condition
	traffic   string
}

func loadOf(c plan.Condition) Load {
	traffic := c.Traffic.Key()
	c.Duration, c.Turns, c.Warmup, c.Settle, c.Group, c.DefaultConcurrency, c.Traffic = 0, 0, 0, false, 0, 0, nil
	c.Threshold, c.Shrinks, c.Soak, c.Idle = 0, false, 0, 0
	return Load{c, traffic}
}

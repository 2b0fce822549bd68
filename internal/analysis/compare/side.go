package compare

import (
	"fmt"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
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
}

type subjectKey struct {
	load loadKey
	arm  string
}

// Subject is a planned cell, whether or not it was measured.
type Subject struct {
	// Label names the condition.
	Label     string
	Condition plan.Condition
	Arm       plan.Arm
	Server    store.Server
	Skip      string
	// Rounds are those that offered any operation.
	analysis.Rounds
	// workSkipped says that the cell or its baseline answered long jobs without doing them.
	workSkipped bool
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
	for _, planned := range summary.Header.Cells {
		arm := side.armIndex(planned.Arm)
		subject := &Subject{
			Label: p.Label(planned.Condition), Condition: p.Conditions[planned.Condition],
			Arm: p.Arms[arm], Server: summary.Header.Servers[arm], Skip: planned.Skip,
		}
		if cell := summary.Cell(planned.Condition, planned.Arm); cell != nil {
			subject.workSkipped = cell.OverheadBarred
			subject.Rounds = analysis.Filter(cell.PerRound, func(r analysis.Round) bool { return r.Offered > 0 })
		}
		side.Subjects = append(side.Subjects, subject)
		side.index[subjectKey{load(subject.Condition), planned.Arm}] = subject
	}
	return side
}

func (s *Side) armIndex(name string) int {
	return slices.IndexFunc(s.Header.Servers, func(server store.Server) bool { return server.Arm == name })
}

// baselineOf returns the subject that another is paired with, which may be nil
// even if it is paired.
func (s *Side) baselineOf(subject *Subject) (baseline *Subject, paired bool) {
	arm, paired := s.Header.Plan.BaselineOf(s.armIndex(subject.Arm.Name))
	if !paired {
		return nil, false
	}
	return s.subject(subject.Condition, s.Header.Plan.Arms[arm].Name), true
}

// subject returns nil if the run has no such cell.
func (s *Side) subject(condition plan.Condition, arm string) *Subject {
	return s.index[subjectKey{load(condition), arm}]
}

func (s *Subject) String() string { return s.Arm.Name + " in " + s.Label }

// Measured reports whether the cell exists and was offered any operation.
func (s *Subject) Measured() bool { return s != nil && len(s.Rounds) > 0 }

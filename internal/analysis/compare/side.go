package compare

import (
	"cmp"
	"fmt"
	"math"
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
	load      Load
	arm, call string
}

// Subject is a planned cell, whether or not it was measured.
type Subject struct {
	// Label names the condition.
	Label     string
	Condition plan.Condition
	Arm       plan.Arm
	Server    store.Server
	Skip      string
	// Call names a call of a mix or a step of a script. It is empty for the whole operation.
	Call string
	// Load is the same for the conditions of two runs that can be compared.
	Load Load
	// Rounds are those that offered any operation.
	analysis.Rounds
	// workSkipped says that the cell or its baseline answered long jobs without doing them.
	workSkipped bool
	twoSpeeds   bool
	// index is the condition's in the plan.
	index              int
	latency, resultLag *analysis.Quantiles
	// baseline is the subject that this one is paired with, if that was planned.
	baseline *Subject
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
		subject.index, subject.Load = planned.Condition, loadOf(subject.Condition)
		side.add(subject)
		if cell := summary.Cell(planned.Condition, planned.Arm); cell != nil {
			subject.twoSpeeds = slices.ContainsFunc(summary.Findings, func(f analysis.Finding) bool {
				return f.Code == "two_speeds" && *f.Arm == cell.Arm && *f.Condition == cell.Condition
			})
			side.addCalls(*subject, cell)
			subject.take(cell)
		}
	}
	for _, subject := range side.Subjects {
		subject.baseline, _ = side.baselineOf(subject)
	}
	return side
}

// take fills in what was measured.
func (s *Subject) take(cell *analysis.Cell) {
	s.workSkipped, s.latency, s.resultLag = cell.OverheadBarred, cell.Latency, cell.ResultLag
	s.Rounds = analysis.Filter(cell.PerRound, func(r analysis.Round) bool { return r.Offered > 0 })
}

// addCalls adds a subject for each call of a mix or step of a script. A survey has metrics of its own for its steps.
func (s *Side) addCalls(whole Subject, cell *analysis.Cell) {
	for _, call := range cell.Calls {
		subject := whole
		subject.Call = call.Name
		if subject.take(call.Cell); subject.Measured() && s.Header.Survey == nil {
			s.add(&subject)
		}
	}
}

func (s *Side) add(subject *Subject) {
	s.Subjects = append(s.Subjects, subject)
	s.index[subjectKey{subject.Load, subject.Arm.Name, subject.Call}] = subject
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
	return s.counterpart(subject, s.Header.Plan.Arms[arm].Name), true
}

// counterpart returns an arm's subject with the load and the call of another, or nil if the run has none.
func (s *Side) counterpart(like *Subject, arm string) *Subject {
	return s.index[subjectKey{like.Load, arm, like.Call}]
}

// Where names the subject's condition, and its call if it has one.
func (s *Subject) Where() string {
	if s.Call == "" {
		return s.Label
	}
	return s.Label + " / " + s.Call
}

func (s *Subject) String() string { return s.Arm.Name + " in " + s.Where() }

// Figure returns a metric as the report gives it: a tail pools all rounds, and the others are their median.
func (s *Subject) Figure(metric analysis.Metric) *float64 {
	return cmp.Or(s.latency.Pooled(metric), s.Typical(metric))
}

// lag is Figure without the job's own length.
func (s *Subject) lag(metric analysis.Metric) *float64 {
	return cmp.Or(s.resultLag.Pooled(metric), s.Typical(s.WithoutJob(metric)))
}

// pooledRatio is a tail of all rounds in proportion to the baseline's, or NaN for any other metric.
func (s *Subject) pooledRatio(metric analysis.Metric) float64 {
	if s.baseline == nil || s.resultLag.Pooled(metric) == nil || s.baseline.resultLag.Pooled(metric) == nil {
		return math.NaN()
	}
	return *s.lag(metric) / *s.baseline.lag(metric)
}

// Measured reports whether the cell exists and was offered any operation.
func (s *Subject) Measured() bool { return s != nil && len(s.Rounds) > 0 }

// Load is a condition without what only changes how long it is watched, or what a run learnt. It is comparable.
type Load struct {
	condition plan.Condition
	traffic   string
}

func loadOf(c plan.Condition) Load {
	traffic := c.Traffic.Key()
	c.Duration, c.Warmup, c.Group, c.Traffic = 0, 0, 0, nil
	return Load{c.AsPlanned(), traffic}
}

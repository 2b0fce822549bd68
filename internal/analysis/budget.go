package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
)

// Budget is a fixed limit on a metric, in the metric's unit. It holds for each cell of a run.
type Budget struct {
	// Call names the call of a mix or the step of a script that the limit is for. It is empty for whole operations.
	Call   string  `json:"call,omitempty"`
	Metric Metric  `json:"metric"`
	Limit  float64 `json:"limit"`
}

// ParseBudget reads a budget such as "p99=50ms", "failures=1%" or, for one call, "search.bytes=2KiB".
func ParseBudget(text string) (Budget, error) {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return Budget{}, errors.New("write a metric and its limit, as in p99=50ms")
	}
	dot := strings.LastIndex(name, ".")
	metric, err := ParseMetric(name[dot+1:])
	if err != nil {
		return Budget{}, err
	}
	value = strings.ReplaceAll(value, " ", "")
	var limit float64
	var example string
	switch metric.Info().Unit.Symbol {
	case units.Time.Symbol:
		var length time.Duration
		length, err = time.ParseDuration(value)
		limit, example = Micros(length), "a time such as 50ms"
	case units.Size.Symbol:
		var size uint64
		size, err = humanize.ParseBytes(value)
		limit, example = float64(size), "a size such as 64KiB"
	case units.Share.Symbol, units.OfCore.Symbol:
		percent, explicit := strings.CutSuffix(value, "%")
		if limit, err = strconv.ParseFloat(percent, 64); !explicit && limit != 0 {
			err = strconv.ErrSyntax
		}
		limit, example = limit/100, "a share such as 1%"
	default:
		limit, err = strconv.ParseFloat(value, 64)
		example = "a number such as 2000"
	}
	if err != nil || limit < 0 || !units.Finite(limit) {
		return Budget{}, fmt.Errorf("the limit of %s is %s", metric, example)
	}
	return Budget{name[:max(dot, 0)], metric, limit}, nil
}

func (b Budget) String() string {
	text := b.Metric.Label() + " budget of " + b.Metric.Format(&b.Limit)
	if b.Call != "" {
		text += " for " + b.Call
	}
	return text
}

// BudgetVerdict says how a cell or a whole run did against a budget.
type BudgetVerdict string

// The verdicts. A run is over if any cell is, and meets a budget only if every cell that can have the figure does.
const (
	Met       BudgetVerdict = "met"
	Over      BudgetVerdict = "over"
	Unchecked BudgetVerdict = "unchecked"
)

// BudgetResult is a budget held against each planned cell that can have its figure, but the control's.
type BudgetResult struct {
	Budget
	Verdict BudgetVerdict `json:"verdict"`
	Cells   []BudgetCell  `json:"cells"`
}

// BudgetCell is one cell against a budget.
type BudgetCell struct {
	Arm       string `json:"arm"`
	Condition int    `json:"condition"`
	Label     string `json:"label"`
	Title     string `json:"-"`
	// Value is the report's figure, with the job's own length. It is nil if the verdict is unchecked.
	Value   *float64      `json:"value"`
	Verdict BudgetVerdict `json:"verdict"`
	// TooFewSamples marks a percentile that takes more results than the cell has. Its value is then little more than
	// the most extreme of them, which can break a budget and cannot show that it is met.
	TooFewSamples bool `json:"too_few_samples,omitempty"`
	// Reason says why the verdict is unchecked.
	Reason string `json:"reason,omitempty"`
}

// With returns the cells that have a verdict.
func (r BudgetResult) With(verdict BudgetVerdict) []BudgetCell {
	return Filter(r.Cells, func(c BudgetCell) bool { return c.Verdict == verdict })
}

// allowsFailures reports whether the user accepts some failed operations, and no cell has more.
func (r BudgetResult) allowsFailures() bool {
	return r.Metric == Failures && r.Call == "" && r.Limit > 0 && r.Verdict != Over
}

// checkBudgets holds a run to the budgets that its header has.
func (s *Summary) checkBudgets() error {
	for _, text := range s.Header.Budgets {
		budget, err := ParseBudget(text)
		if err != nil {
			return fmt.Errorf("the run is damaged: its budget %q cannot be read: %w", text, err)
		}
		s.Budgets = append(s.Budgets, budget.check(s))
	}
	return nil
}

func (b Budget) check(s *Summary) BudgetResult {
	result, p := BudgetResult{Budget: b, Verdict: Met, Cells: []BudgetCell{}}, &s.Header.Plan
	for _, planned := range s.Header.Cells {
		arm, condition := p.Arms[p.ArmIndex(planned.Arm)], p.Conditions[planned.Condition]
		named := slices.ContainsFunc(timedSteps(condition), func(step plan.Step) bool { return step.Name == b.Call })
		kind := &cellData{header: s.Header, condition: condition, arm: arm, isCall: named}
		if arm.Control || b.Call != "" && !named || !b.Metric.Info().appliesTo(kind) {
			continue
		}
		held := b.hold(s.Cell(planned.Condition, planned.Arm), planned.Skip)
		held.Arm, held.Condition = planned.Arm, planned.Condition
		held.Label, held.Title = p.Label(planned.Condition), p.Title(planned.Condition)
		result.Cells = append(result.Cells, held)
	}
	if len(result.With(Over)) > 0 {
		result.Verdict = Over
	} else if len(result.With(Unchecked)) > 0 || len(result.Cells) == 0 {
		result.Verdict = Unchecked
	}
	return result
}

// hold judges one cell, which is nil if it was skipped or never reached.
func (b Budget) hold(cell *Cell, skip string) BudgetCell {
	if cell == nil {
		return BudgetCell{Verdict: Unchecked, Reason: cmp.Or(skip, "the run did not reach it")}
	}
	if call := cell.Call(b.Call); call != nil {
		cell = call.Cell
	}
	figure, needed := cell.Figure(b.Metric), b.Metric.Info().Samples
	switch {
	case figure == nil:
		return BudgetCell{Verdict: Unchecked, Reason: cmp.Or(cell.Absent[b.Metric], "it has no such figure")}
	case *figure > b.Limit:
		return BudgetCell{Verdict: Over, Value: figure, TooFewSamples: cell.OK < needed}
	case cell.OK < needed:
		return BudgetCell{Verdict: Unchecked, TooFewSamples: true,
			Reason: fmt.Sprintf("it has under %d results; raise --duration or --rounds", needed)}
	}
	return BudgetCell{Verdict: Met, Value: figure}
}

// Gap says in a clause why a result is unchecked.
func (r BudgetResult) Gap() string {
	left := r.With(Unchecked)
	if len(left) == 0 {
		return fmt.Sprintf("the %s was not checked: no cell has that figure", r.Budget)
	}
	where := fmt.Sprintf("%s (%s)", left[0].Arm, left[0].Title)
	if len(left) > 1 {
		where += fmt.Sprintf(", the first of %d such cells", len(left))
	}
	return fmt.Sprintf("the %s was not checked for %s: %s", r.Budget, where, left[0].Reason)
}

// BudgetErrors names the cells that are over a budget, and the budgets that are unchecked.
func (s *Summary) BudgetErrors() (exceeded, unchecked error) {
	for _, result := range s.Budgets {
		for _, cell := range result.With(Over) {
			exceeded = errors.Join(exceeded, fmt.Errorf("%s (%s) has %s, over the %s", cell.Arm, cell.Title,
				result.Metric.Format(cell.Value), result.Budget))
		}
		if result.Verdict == Unchecked {
			unchecked = errors.Join(unchecked, errors.New(result.Gap()))
		}
	}
	return exceeded, unchecked
}

package analysis

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"wirecost/internal/analysis/units"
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
	case units.Share.Symbol:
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

// The verdicts. A run is over if any cell is, and unchecked only if all are.
const (
	Met       BudgetVerdict = "met"
	Over      BudgetVerdict = "over"
	Unchecked BudgetVerdict = "unchecked"
)

// BudgetResult is a budget held against each cell of a run but the control's.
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
}

// With returns the cells that have a verdict.
func (r BudgetResult) With(verdict BudgetVerdict) []BudgetCell {
	return Filter(r.Cells, func(c BudgetCell) bool { return c.Verdict == verdict })
}

// allowsFailures reports whether the user accepts some failed operations, and no cell has more.
func (r BudgetResult) allowsFailures() bool {
	return r.Metric == Failures && r.Call == "" && r.Limit > 0 && r.Verdict == Met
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
	result := BudgetResult{Budget: b, Verdict: Unchecked, Cells: []BudgetCell{}}
	for _, cell := range s.cellsWhere(func(c *Cell) bool { return !c.Control }) {
		held := BudgetCell{Arm: cell.Arm, Condition: cell.Condition, Label: cell.Label, Title: cell.Title}
		if call := cell.Call(b.Call); call != nil {
			cell = call.Cell
		} else if b.Call != "" {
			continue
		}
		figure := cell.Figure(b.Metric)
		held.TooFewSamples = figure != nil && cell.OK < b.Metric.Info().Samples
		switch {
		case figure != nil && *figure > b.Limit:
			held.Value, held.Verdict = figure, Over
		case figure == nil || held.TooFewSamples:
			held.Verdict = Unchecked
		default:
			held.Value, held.Verdict = figure, Met
		}
		result.Cells = append(result.Cells, held)
	}
	for _, verdict := range []BudgetVerdict{Met, Over} {
		if slices.ContainsFunc(result.Cells, func(c BudgetCell) bool { return c.Verdict == verdict }) {
			result.Verdict = verdict
		}
	}
	return result
}

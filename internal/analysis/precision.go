package analysis

import (
	"fmt"
	"math"
	"slices"
	"time"

	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
)

// shortfall is a cell whose interval is wider than the plan asks. Both are half-widths.
type shortfall struct {
	cell        *Cell
	got, wanted float64
}

// shortfalls holds each arm's overhead to the plan's precision. The control is
// left out, as is a cell that has no overhead, which more rounds would not mend.
// A condition without such an arm is judged by its baseline's own median.
func (s *Summary) shortfalls() []shortfall {
	precision := s.Header.Plan.Precision
	if precision.IsZero() {
		return nil
	}
	var short []shortfall
	for _, cells := range s.ByCondition() {
		judged := Filter(cells, func(c *Cell) bool { return c.Baseline != nil && !c.Control })
		if len(judged) == 0 {
			judged = Filter(cells, func(c *Cell) bool { return c.Baseline == nil })
		}
		for _, c := range judged {
			if c.ResultLag == nil || c.Baseline != nil && c.Overhead == nil {
				continue
			}
			wanted := Micros(precision.Of(time.Duration(c.ResultLag.P50 * 1e3)))
			if got := c.halfWidth(); got > wanted {
				short = append(short, shortfall{c, got, wanted})
			}
		}
	}
	return short
}

// halfWidth is infinite until there are rounds enough for a run to stop on it.
func (c *Cell) halfWidth() float64 {
	switch medians := collect(c.PerRound, func(r Round) *float64 { return r.P50 }); {
	case c.Baseline == nil && len(medians) >= stats.FirstLook:
		return stats.Estimate(medians, Confidence).Anytime().HalfWidth()
	case c.Overhead != nil && c.Overhead.Low != nil && c.Overhead.Rounds >= stats.FirstLook:
		return (*c.Overhead.High - *c.Overhead.Low) / 2
	}
	return math.Inf(1)
}

// Imprecise returns the conditions that need more rounds to reach the plan's precision.
func (s *Summary) Imprecise() []int {
	var conditions []int
	for _, short := range s.shortfalls() {
		conditions = append(conditions, short.cell.Condition)
	}
	return slices.Compact(conditions)
}

func (s *Summary) imprecise() []Finding {
	all := s.shortfalls()
	if len(all) == 0 || !s.Complete {
		return nil
	}
	worst := all[0]
	for _, short := range all {
		if short.got/short.wanted > worst.got/worst.wanted {
			worst = short
		}
	}
	where := worst.cell.Arm + " in " + worst.cell.Title
	if len(all) > 1 {
		where += fmt.Sprintf(" (the widest of %d such cells)", len(all))
	}
	f := Finding{Message: fmt.Sprintf("The time ran out before the precision of %s: %s ", s.Header.Plan.Precision,
		where)}
	if math.IsInf(worst.got, 1) {
		f.Message += fmt.Sprintf("has results from fewer than the %d rounds that a precision needs", stats.FirstLook)
	} else {
		f.Message += fmt.Sprintf("is known to ±%s after %d rounds, and ±%s was asked for",
			units.Micros(worst.got), worst.cell.Rounds, units.Micros(worst.wanted))
	}
	if !worst.cell.Serial {
		f.Remedy = "To learn which arm is cheaper, use rate: serial, as bench run serial does: it is many times as " +
			"precise. For this load, go on with --resume and a longer --max-time."
	}
	return []Finding{f}
}

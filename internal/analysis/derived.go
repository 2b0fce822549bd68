package analysis

import (
	"cmp"
	"math"
	"slices"

	"wirecost/arms"
	"wirecost/internal/plan"
)

// The views in this file rest on clean cells alone.

// Ladder splits the last arm's overhead under one condition into steps.
type Ladder struct {
	Condition int    `json:"condition"`
	Label     string `json:"label"`
	Steps     []Step `json:"steps"`
	// Total leads from the baseline to the last arm. The steps add up to it.
	Total Step `json:"total"`
}

// Step is what one arm costs more than another.
type Step struct {
	From      string   `json:"from"`
	Arm       string   `json:"arm"`
	Overhead  Overhead `json:"overhead_us"`
	WireBytes float64  `json:"wire_bytes"`
	// Tunings are the settings that the step changes: one, or more if an arm between the two has no figures.
	Tunings []plan.Tuning `json:"tunings,omitempty"`
}

// stepBetween returns what one clean cell costs more than another with the
// same condition and baseline, or nil if they have no round in common.
//
// The value is the difference of their overheads, so that steps add up. The
// interval is that of the differences by round, stretched to hold the value.
func (s *Summary) stepBetween(from, to *Cell) *Step {
	step := &Step{From: from.Arm, Arm: to.Arm, WireBytes: to.PerOp.WireBytes() - from.PerOp.WireBytes()}
	if to.Overhead == nil {
		return nil
	}
	if from.Arm == to.Family() {
		step.Overhead = *to.Overhead
		return step
	}
	differences := collect(to.PerRound, func(after Round) *float64 {
		i := slices.IndexFunc(from.PerRound, func(r Round) bool { return r.Round == after.Round && r.Overhead != nil })
		if i < 0 || after.Overhead == nil {
			return nil
		}
		return new(*after.Overhead - *from.PerRound[i].Overhead)
	})
	if len(differences) == 0 {
		return nil
	}
	value, margin := to.Overhead.P50-from.Overhead.P50, to.pollMargin
	step.Overhead = Overhead{P50: value, Rounds: len(differences)}
	_, step.Overhead.Bounds = estimate(&s.Header.Plan, differences)
	step.Overhead.include(value-margin, value+margin)
	return step
}

func (s *Summary) ladders() []Ladder {
	ladders := []Ladder{}
	if !s.Header.Plan.Ladder {
		return ladders
	}
	family := func(c *Cell) Place { return Place{Condition: c.Condition, Arm: c.Family()} }
	for _, cells := range GroupBy(s.cellsWhere((*Cell).Quotable), family) {
		if cells[0].Baseline != nil {
			continue
		}
		for _, rungs := range GroupBy(cells[1:], s.ladderOf) {
			if ladder := s.ladder(cells[0], rungs); len(ladder.Steps) > 0 {
				ladders = append(ladders, ladder)
			}
		}
	}
	return ladders
}

// ladderOf tells a family's ladders apart. With setup: steps, each quick start begins one.
func (s *Summary) ladderOf(c *Cell) int {
	p := &s.Header.Plan
	if !slices.ContainsFunc(p.Arms, plan.Arm.IsStep) {
		return 0
	}
	arm := p.ArmIndex(c.Arm)
	for arm > 0 && (p.Arms[arm].IsStep() || p.Arms[arm].Control) {
		arm--
	}
	return arm
}

func (s *Summary) ladder(baseline *Cell, rungs []*Cell) Ladder {
	p := &s.Header.Plan
	ladder, last := Ladder{Condition: baseline.Condition, Label: baseline.Label}, baseline
	for _, cell := range rungs {
		step := s.stepBetween(last, cell)
		if step == nil {
			continue
		}
		if from, to := p.ArmIndex(last.Arm), p.ArmIndex(cell.Arm); from < to && s.ladderOf(last) == s.ladderOf(cell) {
			for _, arm := range Filter(p.Arms[from+1:to+1], plan.Arm.IsStep) {
				step.Tunings = append(step.Tunings, arm.Tuning)
			}
		}
		ladder.Steps, last = append(ladder.Steps, *step), cell
	}
	if len(ladder.Steps) > 0 {
		ladder.Total = *s.stepBetween(baseline, last)
	}
	return ladder
}

// PayloadFit gives an arm's wire bytes as Fixed + PerByte × payload.
type PayloadFit struct {
	Arm        string          `json:"arm"`
	Mode       arms.Mode       `json:"mode"`
	Connection plan.Connection `json:"connection"`
	// Conditions are those behind the fit, by rising payload.
	Conditions []int   `json:"conditions"`
	Fixed      float64 `json:"fixed_bytes"`
	PerByte    float64 `json:"bytes_per_payload_byte"`
	// WorstError is the line's largest miss, as a share of the measured bytes.
	WorstError float64 `json:"worst_error"`
}

// payloadFits draws each line through the smallest and the largest payload.
// Least squares would let a megabyte's framing swamp the fixed part.
func (s *Summary) payloadFits() []PayloadFit {
	fits := []PayloadFit{}
	for _, cells := range GroupBy(s.cellsWhere((*Cell).Quotable), func(c *Cell) Place {
		return Place{
			Scenario: c.Traffic(), Arm: c.Arm, Mode: c.Mode, Connection: c.Connection, Work: c.Work, Steps: c.Steps,
			Poll: c.Poll, Options: c.Options,
		}
	}) {
		slices.SortStableFunc(cells, func(a, b *Cell) int { return cmp.Compare(a.Payload, b.Payload) })
		small, large := cells[0], cells[len(cells)-1]
		if small.Payload == large.Payload {
			continue
		}
		fit := PayloadFit{Arm: small.Arm, Mode: small.Mode, Connection: small.Connection}
		fit.PerByte = (large.PerOp.WireBytes() - small.PerOp.WireBytes()) / float64(large.Payload-small.Payload)
		fit.Fixed = small.PerOp.WireBytes() - fit.PerByte*float64(small.Payload)
		for _, cell := range cells {
			miss := fit.Fixed + fit.PerByte*float64(cell.Payload) - cell.PerOp.WireBytes()
			fit.WorstError = max(fit.WorstError, ratio(math.Abs(miss), cell.PerOp.WireBytes()))
			fit.Conditions = append(fit.Conditions, cell.Condition)
		}
		fits = append(fits, fit)
	}
	return fits
}

// Overtakes says where among the measured job lengths a mode takes fewer bytes than polling.
type Overtakes string

// Nothing is claimed of lengths that were not measured.
const (
	Always  Overtakes = "always"
	Between Overtakes = "between"
	Never   Overtakes = "never"
)

// Crossover sets streaming or push against polling at one interval.
type Crossover struct {
	Arm        string          `json:"arm"`
	Mode       arms.Mode       `json:"mode"`
	Connection plan.Connection `json:"connection"`
	Payload    int             `json:"payload"`
	Poll       float64         `json:"poll_us"`
	Overtakes  Overtakes       `json:"overtakes"`
	// Work is the job length from which Mode is the lighter: interpolated, or
	// the shortest measured if Always, or the longest measured if Never.
	Work float64 `json:"work_us"`
	// The result lags are medians, at the longest job.
	ResultLag        float64 `json:"result_lag_us"`
	PollingResultLag float64 `json:"polling_result_lag_us"`
}

func (s *Summary) crossovers() []Crossover {
	crossovers := []Crossover{}
	for _, cells := range GroupBy(s.cellsWhere((*Cell).Quotable), func(c *Cell) Place {
		return Place{
			Scenario: c.Traffic(), Arm: c.Arm, Connection: c.Connection, Payload: c.Payload, Steps: c.Steps,
			Options: c.Options,
		}
	}) {
		polled := Filter(cells, func(c *Cell) bool { return c.Mode == arms.Polling })
		if len(GroupBy(polled, func(c *Cell) Place { return Place{Work: c.Work, Poll: c.Poll} })) < 2 {
			continue
		}
		slices.SortStableFunc(polled, func(a, b *Cell) int {
			return cmp.Or(cmp.Compare(a.Poll, b.Poll), cmp.Compare(a.Work, b.Work))
		})
		for _, series := range GroupBy(polled, func(c *Cell) float64 { return c.Poll }) {
			for _, mode := range []arms.Mode{arms.Streaming, arms.Push} {
				if crossover := crossoverOf(series, cells, mode); crossover != nil {
					crossovers = append(crossovers, *crossover)
				}
			}
		}
	}
	return crossovers
}

// crossoverOf walks polling cells by rising job length beside their others in a mode.
func crossoverOf(polled, others []*Cell, mode arms.Mode) *Crossover {
	var crossover *Crossover
	var lastSaving float64
	for _, polling := range polled {
		i := slices.IndexFunc(others, func(c *Cell) bool { return c.Mode == mode && c.Work == polling.Work })
		if i < 0 {
			continue
		}
		if crossover == nil {
			crossover = &Crossover{
				Arm: polling.Arm, Mode: mode, Connection: polling.Connection, Payload: polling.Payload,
				Poll: polling.Poll, Overtakes: Always, Work: polling.Work,
			}
		}
		saving := polling.PerOp.WireBytes() - others[i].PerOp.WireBytes()
		if saving <= 0 {
			crossover.Overtakes, crossover.Work = Never, polling.Work
		} else if crossover.Overtakes == Never {
			crossover.Overtakes = Between
			crossover.Work += (polling.Work - crossover.Work) * lastSaving / (lastSaving - saving)
		}
		lastSaving = saving
		crossover.ResultLag, crossover.PollingResultLag = others[i].ResultLag.P50, polling.ResultLag.P50
	}
	return crossover
}

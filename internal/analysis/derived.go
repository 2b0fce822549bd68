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
}

// Between returns what one clean cell costs more than another of the same
// condition, or nil if they have no round in common.
//
// The value is the difference of their overheads, so that steps add up. The
// interval is that of the differences by round, stretched to hold the value.
func (s *Summary) Between(from, to *Cell) *Step {
	// A round's overhead is measured against the baseline in its own window.
	overheads := func(c *Cell) (whole float64, byRound map[int]float64) {
		byRound = map[int]float64{}
		for _, round := range c.PerRound {
			if c.Arm == s.Baseline {
				byRound[round.Round] = 0
			} else if round.P50 != nil && round.BaselineP50 != nil {
				whole, byRound[round.Round] = c.Overhead.P50, *round.P50-*round.BaselineP50
			}
		}
		return whole, byRound
	}
	wholeFrom, roundsFrom := overheads(from)
	wholeTo, roundsTo := overheads(to)
	var differences []float64
	for round, overhead := range roundsTo {
		if before, paired := roundsFrom[round]; paired {
			differences = append(differences, overhead-before)
		}
	}
	overhead := overheadOf(differences)
	if overhead == nil {
		return nil
	}
	overhead.P50 = wholeTo - wholeFrom
	if overhead.Low != nil {
		*overhead.Low, *overhead.High = min(*overhead.Low, overhead.P50), max(*overhead.High, overhead.P50)
	}
	return &Step{From: from.Arm, Arm: to.Arm, Overhead: *overhead, WireBytes: to.PerOp.WireBytes() - from.PerOp.WireBytes()}
}

// Quotable reports whether the cell is clean and not the control.
func (c *Cell) Quotable() bool { return c.Clean() && !c.Control }

func (s *Summary) ladders(p *plan.Plan) []Ladder {
	ladders := []Ladder{}
	if !p.Ladder {
		return ladders
	}
	for _, rungs := range groupBy(s.cellsWhere((*Cell).Quotable), func(c *Cell) int { return c.Condition }) {
		if rungs[0].Arm != s.Baseline {
			continue
		}
		ladder, last := Ladder{Condition: rungs[0].Condition, Label: rungs[0].Label}, rungs[0]
		for _, rung := range rungs[1:] {
			if step := s.Between(last, rung); step != nil {
				ladder.Steps, last = append(ladder.Steps, *step), rung
			}
		}
		if len(ladder.Steps) > 0 {
			ladder.Total = *s.Between(rungs[0], last)
			ladders = append(ladders, ladder)
		}
	}
	return ladders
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
	for _, cells := range groupBy(s.cellsWhere((*Cell).Quotable), func(c *Cell) Place {
		return Place{Arm: c.Arm, Mode: c.Mode, Connection: c.Connection, Work: c.Work, Steps: c.Steps, Poll: c.Poll}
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
	for _, cells := range groupBy(s.cellsWhere((*Cell).Quotable), func(c *Cell) Place {
		return Place{Arm: c.Arm, Connection: c.Connection, Payload: c.Payload, Steps: c.Steps}
	}) {
		polled := slices.DeleteFunc(slices.Clone(cells), func(c *Cell) bool { return c.Mode != arms.Polling })
		if !slices.ContainsFunc(polled, func(c *Cell) bool { return c.Work != polled[0].Work || c.Poll != polled[0].Poll }) {
			continue
		}
		slices.SortStableFunc(polled, func(a, b *Cell) int { return cmp.Or(cmp.Compare(a.Poll, b.Poll), cmp.Compare(a.Work, b.Work)) })
		for _, series := range groupBy(polled, func(c *Cell) float64 { return c.Poll }) {
			for _, mode := range []arms.Mode{arms.Streaming, arms.Push} {
				if crossover := crossoverOf(series, cells, mode); crossover != nil {
					crossovers = append(crossovers, *crossover)
				}
			}
		}
	}
	return crossovers
}

// crossoverOf walks polling cells by rising job length beside their rivals in a mode.
func crossoverOf(polled, rivals []*Cell, mode arms.Mode) *Crossover {
	var crossover *Crossover
	var lastSaving float64
	for _, polling := range polled {
		i := slices.IndexFunc(rivals, func(c *Cell) bool { return c.Mode == mode && c.Work == polling.Work })
		if i < 0 {
			continue
		}
		if crossover == nil {
			crossover = &Crossover{
				Arm: polling.Arm, Mode: mode, Connection: polling.Connection, Payload: polling.Payload,
				Poll: polling.Poll, Overtakes: Always, Work: polling.Work,
			}
		}
		saving := polling.PerOp.WireBytes() - rivals[i].PerOp.WireBytes()
		if saving <= 0 {
			crossover.Overtakes, crossover.Work = Never, polling.Work
		} else if crossover.Overtakes == Never {
			crossover.Overtakes = Between
			crossover.Work += (polling.Work - crossover.Work) * lastSaving / (lastSaving - saving)
		}
		lastSaving = saving
		crossover.ResultLag, crossover.PollingResultLag = rivals[i].ResultLag.P50, polling.ResultLag.P50
	}
	return crossover
}

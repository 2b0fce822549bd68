package capacity

import (
	"errors"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Result is what a search found, and the command's JSON.
type Result struct {
	Format   int           `json:"format"`
	Complete bool          `json:"complete"`
	Plan     string        `json:"plan"`
	Machine  store.Machine `json:"machine"`
	P99Limit float64       `json:"p99_limit_us"`
	Cells    []Cell        `json:"cells"`
	Skipped  []Skipped     `json:"skipped"`
}

// Cell is one arm's capacity under one condition.
type Cell struct {
	Scenario   string          `json:"scenario"`
	Arm        string          `json:"arm"`
	Mode       arms.Mode       `json:"mode"`
	Connection plan.Connection `json:"connection"`
	Payload    int             `json:"payload"`
	Work       int64           `json:"work_us"`
	Poll       int64           `json:"poll_us"`
	// Concurrency is zero when it follows the rate.
	Concurrency int `json:"concurrency"`

	// Rate is the median of the rounds, Low the lowest and High the highest.
	Rate float64 `json:"rate"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// P99 and OpsPerCPUSecond are medians at the rates that held.
	P99             *float64 `json:"p99_us"`
	OpsPerCPUSecond *float64 `json:"ops_per_cpu_second"`
	// Limit is the one met in most rounds.
	Limit  Limit   `json:"limit"`
	Rounds []Round `json:"rounds"`
}

// Round is one search.
type Round struct {
	Round           int      `json:"round"`
	Rate            float64  `json:"rate"`
	P99             *float64 `json:"p99_us"`
	OpsPerCPUSecond *float64 `json:"ops_per_cpu_second"`
	Limit           Limit    `json:"limit"`
	// Failure is a sample from the lowest rate that did not hold, if anything failed there.
	Failure string `json:"failure,omitempty"`
}

// Skipped is a cell that its arm cannot do.
type Skipped struct {
	Scenario string    `json:"scenario"`
	Arm      string    `json:"arm"`
	Mode     arms.Mode `json:"mode"`
	Reason   string    `json:"reason"`
}

func newResult(p *plan.Plan, options Options) *Result {
	return &Result{
		Format: 1, Plan: p.Name, Machine: drive.ThisMachine(),
		P99Limit: float64(options.P99) / float64(time.Microsecond), Cells: []Cell{}, Skipped: []Skipped{},
	}
}

func newCell(arm plan.Arm, c plan.Condition) Cell {
	return Cell{
		Scenario: c.Scenario, Arm: arm.Name, Mode: c.Mode, Connection: c.Connection, Payload: c.Payload,
		Work: c.Work.Microseconds(), Poll: c.Poll.Microseconds(), Concurrency: c.Concurrency,
	}
}

func (r *Result) finish(cells []*cell, complete bool) {
	r.Complete = complete
	for _, searched := range cells {
		if len(searched.Rounds) > 0 {
			r.Cells = append(r.Cells, searched.summed())
		}
	}
}

func (c Cell) summed() Cell {
	var rates, p99s, efficiencies []float64
	met := map[Limit]int{}
	for _, round := range c.Rounds {
		rates = append(rates, round.Rate)
		if round.P99 != nil {
			p99s = append(p99s, *round.P99)
		}
		if round.OpsPerCPUSecond != nil {
			efficiencies = append(efficiencies, *round.OpsPerCPUSecond)
		}
		if met[round.Limit]++; met[round.Limit] > met[c.Limit] {
			c.Limit = round.Limit
		}
	}
	c.Rate, c.Low, c.High = stats.Median(rates), slices.Min(rates), slices.Max(rates)
	c.P99, c.OpsPerCPUSecond = medianOrNil(p99s), medianOrNil(efficiencies)
	return c
}

func medianOrNil(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	return new(stats.Median(values))
}

// Verdict is an error if some arm held no rate at all.
func (r *Result) Verdict() error {
	if slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Rate == 0 }) {
		return errors.New("an arm held not even the lowest rate")
	}
	return nil
}

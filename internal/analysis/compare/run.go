package compare

import (
	"math"
	"slices"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Run is what a comparison needs of a stored run. It is small enough to keep
// the runs of years in memory.
type Run struct {
	Dir      string
	Header   store.Header
	Complete bool
	Warnings []string
	// Cells are in the plan's order, the skipped ones too.
	Cells []*Cell

	index map[cellKey]*Cell
}

type cellKey struct {
	load plan.Condition
	arm  string
}

// Cell is one arm under one condition.
type Cell struct {
	// Label names the condition.
	Label     string
	Condition plan.Condition
	Arm       plan.Arm
	Server    store.Server
	Skip      string

	rounds []round
}

// round holds the costs of a cell and of the baseline's part that it is paired with.
type round struct {
	own, baseline costs
	offered       int
}

// costs lacks the metrics that were not measured.
type costs map[Metric]float64

func newRun(dir string, header store.Header) *Run {
	run := &Run{Dir: dir, Header: header, index: map[cellKey]*Cell{}}
	for _, planned := range header.Cells {
		arm := slices.IndexFunc(header.Servers, func(server store.Server) bool { return server.Arm == planned.Arm })
		cell := &Cell{
			Label: header.Plan.Label(planned.Condition), Condition: header.Plan.Conditions[planned.Condition],
			Arm: header.Plan.Arms[arm], Server: header.Servers[arm], Skip: planned.Skip,
		}
		run.Cells = append(run.Cells, cell)
		run.index[cellKey{load(cell.Condition), planned.Arm}] = cell
	}
	return run
}

func (r *Run) baseline() plan.Arm { return r.Header.Plan.Arms[0] }

// cell returns nil if the run has no such cell.
func (r *Run) cell(condition plan.Condition, arm string) *Cell {
	return r.index[cellKey{load(condition), arm}]
}

func (c *Cell) String() string { return c.Arm.Name + " in " + c.Label }

// Measured reports whether the cell was offered any operation.
func (c *Cell) Measured() bool { return len(c.rounds) > 0 }

// Typical is the median of the rounds or, for failures, the share of all
// operations. It is nil if the metric was not measured.
func (c *Cell) Typical(metric Metric) *float64 {
	if metric != Failures {
		return known(stats.Median(c.values(metric)))
	}
	var lost, offered float64
	for _, r := range c.rounds {
		lost += math.Round(r.own[Failures] * float64(r.offered))
		offered += float64(r.offered)
	}
	return known(lost / offered)
}

// Ratio is the cost in proportion to the baseline's, or nil if either is unknown.
func (c *Cell) Ratio(metric Metric) *float64 {
	return known(math.Exp(stats.Estimate(c.logRatios(metric), changeConfidence).Value))
}

func (c *Cell) values(metric Metric) []float64 {
	var values []float64
	for _, r := range c.rounds {
		if value, ok := r.own[metric]; ok {
			values = append(values, value)
		}
	}
	return values
}

func (c *Cell) logs(metric Metric) []float64 { return logarithms(c.values(metric)) }

func (c *Cell) logRatios(metric Metric) []float64 {
	var ratios []float64
	for _, r := range c.rounds {
		own, hasOwn := r.own[metric]
		if baseline, ok := r.baseline[metric]; ok && hasOwn {
			ratios = append(ratios, own/baseline)
		}
	}
	return logarithms(ratios)
}

// logarithms returns none if a cost was too small for its meter in any round,
// since the rounds that remain would overstate it.
func logarithms(values []float64) []float64 {
	for i, value := range values {
		if values[i] = math.Log(value); known(values[i]) == nil {
			return nil
		}
	}
	return values
}

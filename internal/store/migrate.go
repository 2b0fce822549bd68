package store

import (
	"cmp"

	"wirecost/internal/store/measure"
)

// migrate brings the header of an earlier format up to date. Blocks of every format are read as they are.
func (h *Header) migrate() {
	h.Plan.AddFormerSettings()
	if h.Format < 3 {
		// The slots that a run had learnt stood in its plan.
		for i, c := range h.Plan.Conditions {
			if c.DefaultConcurrency > 0 && c.Concurrency != c.DefaultConcurrency {
				h.SetSlots(i, c.Concurrency)
				h.Plan.Conditions[i].Concurrency = c.DefaultConcurrency
			}
		}
		// Each round had a share of the inputs set aside, for its warm-up and its measured time together.
		for _, c := range h.Plan.Conditions {
			if c.Traffic.HasInputs() {
				if h.Used == nil {
					h.Used = map[string]measure.Used{}
				}
				c.Rate = cmp.Or(c.Rate, 1000)
				before := h.Used[c.Scenario].Measured
				h.Used[c.Scenario] = measure.Used{Measured: before + h.Rounds()*c.Operations(c.Warmup+c.Duration)}
			}
		}
	}
	h.Format = Format
}

package store

import (
	"cmp"
	"slices"

	"wirecost/internal/plan"
)

// Missing returns the conditions that a round should have and that are not stored.
// It leaves out those that no arm can do, and those that ended in an earlier round.
func (r *Run) Missing(round int) []int {
	var missing []int
	for _, cell := range r.Header.Cells {
		if cell.Skip == "" && round <= r.Header.LastRound(cell.Condition) && !r.Has(Key{round, cell.Condition}) {
			missing = append(missing, cell.Condition)
		}
	}
	return slices.Compact(missing)
}

// Complete reports whether every round has all its blocks.
func (r *Run) Complete() bool {
	for round := 1; round <= r.Header.Rounds(); round++ {
		if len(r.Missing(round)) > 0 {
			return false
		}
	}
	return true
}

// RoundsBegun returns the last round that has a block, or zero.
func (r *Run) RoundsBegun() int {
	if len(r.Keys) == 0 {
		return 0
	}
	return r.Keys[len(r.Keys)-1].Round
}

// Rounds returns the most rounds that any condition is to have.
func (h *Header) Rounds() int {
	if len(h.LastRounds) == 0 {
		return h.Plan.Rounds
	}
	return slices.Max(h.LastRounds)
}

// LastRound returns the number of rounds that a condition is to have.
func (h *Header) LastRound(condition int) int {
	if h.LastRounds == nil {
		return h.Plan.Rounds
	}
	return h.LastRounds[condition]
}

// SetRounds changes the number of rounds that each condition is to have. The caller saves the header.
func (h *Header) SetRounds(rounds func(condition int) int) {
	last := make([]int, len(h.Plan.Conditions))
	for condition := range last {
		last[condition] = rounds(condition)
	}
	h.LastRounds = last
}

// Condition returns one of the plan's conditions with the concurrency and the payload that it is measured with.
func (h *Header) Condition(index int) plan.Condition {
	c := h.Plan.Conditions[index]
	c.Concurrency = max(c.Concurrency, h.Slots[index])
	c.Payload = cmp.Or(h.Payloads[index], c.Payload)
	return c
}

// SetSlots raises a condition's concurrency. The caller saves the header.
func (h *Header) SetSlots(condition, slots int) {
	if h.Slots == nil {
		h.Slots = map[int]int{}
	}
	h.Slots[condition] = slots
}

// SetPayload notes the payload that a condition's servers take. The caller saves the header.
func (h *Header) SetPayload(condition, size int) {
	if h.Payloads == nil {
		h.Payloads = map[int]int{}
	}
	h.Payloads[condition] = size
}

// CellsOf returns a condition's cells, in the order of the plan's arms.
func (h *Header) CellsOf(condition int) []Cell {
	return h.Cells[condition*len(h.Plan.Arms):][:len(h.Plan.Arms)]
}

// Able returns the arms that take part in a condition, as indexes into the plan's.
func (h *Header) Able(condition int) (able []int) {
	for arm, cell := range h.CellsOf(condition) {
		if cell.Skip == "" {
			able = append(able, arm)
		}
	}
	return able
}

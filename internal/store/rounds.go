package store

import "slices"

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
	for round := 1; round <= r.Header.Plan.Rounds; round++ {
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
	h.Plan.Rounds, h.LastRounds = slices.Max(last), last
	if slices.Min(last) == h.Plan.Rounds {
		h.LastRounds = nil
	}
}

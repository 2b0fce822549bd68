package compare

import (
	"cmp"
	"maps"
	"slices"

	"wirecost/internal/stats"
)

// lastSuspicion is the number of rounds at which a gate that has failed gives up on its other loads.
const lastSuspicion = 14

// Open returns the conditions of a gate's run that need more rounds, as indexes into its plan, and the rounds of its
// next look. There are none if only what more rounds cannot mend is left. Once a cost is proved worse, only the loads
// that look worse go on, and not for long: a second regression is worth naming, and a pass is no longer to be had.
// A run of releases has many steps to find, and goes on after the first.
func Open(run *Side, options Options) (conditions []int, look int, err error) {
	header := run.Header
	open := map[int]bool{}
	for condition := range header.Plan.Conditions {
		rounds := header.LastRound(condition)
		if at, _ := stats.NextLook(header.Gate.FirstLook, rounds); at != rounds {
			open[condition] = true
		}
	}
	if len(open) == 0 {
		result, err := Within(run, options)
		if err != nil {
			return nil, 0, err
		}
		// One time that is proved worse tells of a load's other times, through either client, but its memory does not.
		type cost struct {
			condition       int
			arm, call, unit string
		}
		told := map[cost]bool{}
		costOf := func(pair *Pair, c *Change) cost {
			return cost{pair.After.index, cmp.Or(pair.After.TwinOf, pair.Arm), pair.Call, c.Metric.Info().Unit.Symbol}
		}
		for pair, change := range result.All {
			if change.Decides && change.Verdict == Worse {
				told[costOf(pair, change)] = true
			}
		}
		for pair, change := range result.All {
			suspect := change.value > change.limit && !told[costOf(pair, change)] && len(pair.After.Rounds) < lastSuspicion
			if change.Decides && change.Verdict == Undecided && change.Size != nil && pair.Unfit == "" &&
				(result.Verdict != Worse || suspect || header.Releases != nil) {
				open[pair.After.index] = true
			}
		}
	}
	look, _ = stats.NextLook(header.Gate.FirstLook, header.Rounds()+1)
	return slices.Sorted(maps.Keys(open)), look, nil
}

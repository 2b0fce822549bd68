package compare

import (
	"maps"
	"slices"

	"wirecost/internal/stats"
)

// Open returns the conditions of a gate's run that need more rounds, as indexes into its plan. There are none once a
// cost is proved worse, or if only what more rounds cannot mend is left.
func Open(run *Side, options Options) ([]int, error) {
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
		if err != nil || result.Verdict == Worse {
			return nil, err
		}
		for pair, change := range result.All {
			if change.Decides && change.Verdict == Undecided && change.Size != nil && !pair.unfit {
				open[pair.After.index] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(open)), nil
}

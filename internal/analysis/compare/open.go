package compare

import (
	"maps"
	"slices"

	"wirecost/internal/stats"
)

// Open returns the conditions of a gate's run that need more rounds, as indexes into its plan, and the rounds of its
// next look. There are none once a cost is proved worse, or if only what more rounds cannot mend is left.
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
		if err != nil || result.Verdict == Worse && header.Releases == nil {
			return nil, 0, err
		}
		for pair, change := range result.All {
			if change.Decides && change.Verdict == Undecided && change.Size != nil && pair.Unfit == "" {
				open[pair.After.index] = true
			}
		}
	}
	look, _ = stats.NextLook(header.Gate.FirstLook, header.Rounds()+1)
	return slices.Sorted(maps.Keys(open)), look, nil
}

package history

import (
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/stats"
)

// mostReferences bounds a track's references, so that the work for one run does not grow with the number of runs.
const mostReferences = 4

// Step is a cost that was proved to have moved since an earlier run.
type Step struct {
	compare.Change
	// Against is an index into the history's runs.
	Against int `json:"against"`
}

// reference is a cell in an earlier run.
type reference struct {
	run  int
	cell *compare.Subject
	// open names the metrics that were not decided at this run. Only for those may a step lie further back.
	open []analysis.Metric
}

// judge sets a point against the run before it. A metric that this leaves open is set against earlier runs, back to
// the last one at which it was decided. It returns the metrics that are open still.
func (f *follower) judge(track *Track, point *Point, cell *compare.Subject) (open []analysis.Metric) {
	var whole compare.Pair
	against, sought := map[analysis.Metric]int{}, analysis.Metrics()
	for _, older := range slices.Backward(track.references) {
		pair := f.pair(older, point.Run, cell)
		switch {
		case pair == nil:
			continue
		case point.Against == nil, whole.Unfit != "" && whole.Verdict() == compare.Undecided && decided(pair):
			whole, point.Against = *pair, &older.run
			whole.Changes = slices.Clone(pair.Changes)
			for _, change := range pair.Changes {
				against[change.Metric] = older.run
			}
		default:
			for _, change := range pair.Changes {
				at := slices.IndexFunc(whole.Changes, func(c compare.Change) bool { return c.Metric == change.Metric })
				if at >= 0 && slices.Contains(sought, change.Metric) && !isOpen(pair, change) {
					whole.Changes[at], against[change.Metric], point.Against = change, older.run, &older.run
				}
			}
		}
		open = openIn(&whole)
		sought = analysis.Filter(sought, func(metric analysis.Metric) bool {
			return slices.Contains(open, metric) && slices.Contains(older.open, metric)
		})
		if len(sought) == 0 {
			break
		}
	}
	point.Verdict, point.Reason, point.Changes = whole.Verdict(), whole.Unfit, whole.Changes
	for _, change := range whole.Changes {
		if change.Decides && change.Verdict == compare.Undecided {
			point.Open = append(point.Open, change.Metric)
		} else if change.Decides && change.Proved() {
			point.Steps = append(point.Steps, Step{change, against[change.Metric]})
		}
	}
	return open
}

func decided(pair *compare.Pair) bool { return pair.Verdict() != compare.Undecided }

// isOpen reports whether a change leaves it unknown if there was a step. Of an unfit pair, only "worse" is known.
func isOpen(pair *compare.Pair, change compare.Change) bool {
	return change.TooFewSamples || change.Verdict == compare.Undecided ||
		pair.Unfit != "" && change.Verdict != compare.Worse
}

func openIn(pair *compare.Pair) (open []analysis.Metric) {
	if pair.Unfit != "" && !decided(pair) {
		return analysis.Metrics() // it may lack its times altogether
	}
	for _, change := range pair.Changes {
		if isOpen(pair, change) {
			open = append(open, change.Metric)
		}
	}
	return open
}

func (t *Track) remember(latest reference) {
	if len(latest.open) == 0 {
		t.references = nil
	}
	// A run too short for a verdict is of no use once it is no longer the latest.
	t.references = slices.DeleteFunc(t.references,
		func(r reference) bool { return len(r.cell.Rounds) < stats.MinRounds })
	if t.references = append(t.references, latest); len(t.references) > mostReferences {
		t.references = slices.Delete(t.references, 1, 2)
	}
}

package compare

import (
	"cmp"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

// summed are the metrics that add up over the servers of a survey.
var summed = []analysis.Metric{analysis.ListTokens, analysis.ContextTokens, analysis.ListBytes}

// addNewServers judges the sum over all servers, if the newer survey has one that the older does not list.
// A model is given them all, so that is growth even if no other server has changed.
func (r *Comparison) addNewServers(older, newer *Side, successor map[string]string) {
	var were, are []*Subject
	grown := false
	for _, after := range newer.Subjects {
		i := slices.IndexFunc(older.Subjects, func(s *Subject) bool { return successor[s.Arm.Name] == after.Arm.Name })
		switch {
		case i < 0 && !after.Measured():
			r.gap("%s is new, and could not be measured: %s", after, after.Skip)
		case i < 0:
			are, grown = append(are, after), true
		case after.Measured() && older.Subjects[i].Measured():
			are = append(are, after)
		}
	}
	for _, before := range older.Subjects {
		if after := newer.counterpart(before, successor[before.Arm.Name]); before.Measured() &&
			(after == nil || after.Measured()) {
			were = append(were, before)
		}
	}
	if grown && len(were) > 0 {
		before, after := sumOf(were), sumOf(are)
		r.add(newPair(before, after), summed, fromOlder(before, after))
	}
}

func sumOf(servers []*Subject) *Subject {
	total := func(figures func(*Subject) analysis.Figures) analysis.Figures {
		sums := analysis.Values{analysis.Failures: new(0.0)}
		for _, metric := range summed {
			for _, server := range servers {
				if value := figures(server).Figure(metric); value != nil {
					sums[metric] = new(*value + *cmp.Or(sums[metric], new(0.0)))
				}
			}
		}
		return analysis.Figures{Values: sums}
	}
	all := &Subject{Label: servers[0].Label, Condition: servers[0].Condition, Arm: plan.Arm{Name: "all servers"}}
	all.Figures, all.cell = total(func(s *Subject) analysis.Figures { return s.Figures }), &analysis.Cell{}
	for i, round := range servers[0].Rounds {
		if !slices.ContainsFunc(servers, func(s *Subject) bool { return i >= len(s.Rounds) || s.Rounds[i].OK == 0 }) {
			round.Own = total(func(s *Subject) analysis.Figures { return s.Rounds[i].Own })
			all.Rounds = append(all.Rounds, round)
		}
	}
	return all
}

// lacksContextTokens tells a survey from before instructions were counted.
func lacksContextTokens(run *Side) bool {
	return !slices.ContainsFunc(run.Survey, func(s analysis.Surveyed) bool { return s.ContextTokens != nil })
}

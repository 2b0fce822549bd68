package compare

import (
	"cmp"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

// summed are the metrics that add up over the servers of a survey.
var summed = []analysis.Metric{analysis.ListTokens, analysis.ContextTokens, analysis.ListBytes}

const totalName = "all servers"

// HasNewServer reports whether this is a survey that lists a server which an older survey does not.
// A model is given the tools of all, so that is growth even if no other server has changed.
func (s *Side) HasNewServer(older *Side) bool {
	return s.Survey != nil && older.Survey != nil && slices.ContainsFunc(s.Subjects, older.lacks)
}

func (s *Side) lacks(server *Subject) bool { return s.Header.Plan.ArmIndex(server.Arm.Name) < 0 }

// Total returns the sum over the servers of a survey, or nil.
func (s *Side) Total() *Subject {
	if s.Survey == nil {
		return nil
	}
	return sumOf(s.Subjects)
}

// IsTotal tells a sum from a server of that name, which has a protocol.
func (s *Subject) IsTotal() bool { return s.Arm.Name == totalName && s.Arm.Protocol == "" }

// addTotals judges the sums of two surveys. A server that both list and only one has measured is in neither sum.
func (r *Comparison) addTotals(older, newer *Side) {
	sum := func(own, other *Side) *Subject {
		return sumOf(analysis.Filter(own.Subjects, func(server *Subject) bool {
			same := other.counterpart(server, server.Arm.Name)
			return same == nil || same.Measured()
		}))
	}
	if before, after := sum(older, newer), sum(newer, older); before.Measured() && after.Measured() {
		r.add(newPair(before, after), summed, fromOlder(before, after))
	}
	for _, server := range newer.Subjects {
		if !server.Measured() && older.lacks(server) {
			r.gap("%s is new, and could not be measured: %s", server, server.Skip)
		}
	}
}

// sumOf returns nil if none of the servers was measured.
func sumOf(servers []*Subject) *Subject {
	if servers = analysis.Filter(servers, (*Subject).Measured); len(servers) == 0 {
		return nil
	}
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
	first := servers[0]
	all := &Subject{Label: first.Label, Condition: first.Condition, Load: first.Load, Arm: plan.Arm{Name: totalName}}
	all.Figures, all.cell = total(func(s *Subject) analysis.Figures { return s.Figures }), &analysis.Cell{}
	for i, round := range first.Rounds {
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

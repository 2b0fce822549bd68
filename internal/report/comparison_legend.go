package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// This file says what a comparison is of, and what its words mean.

const (
	bracketNote = "What is in brackets does not decide the verdict."
	driftNote   = "Machines drift, so a time is judged as a multiple (×) of its run's baseline, whose own is not judged."

	withoutJobNote = "A lag leaves out the job's own length and any waits between polls."
)

// subjects returns the pairs that name each arm which is judged, once.
func (v comparisonView) subjects() (pairs []compare.Pair) {
	own := analysis.Filter(v.Cells, func(p compare.Pair) bool { return !p.Control && p.After.TwinOf == "" })
	for _, same := range analysis.GroupBy(own, func(p compare.Pair) string { return p.Arm }) {
		pairs = append(pairs, same[0])
	}
	return pairs
}

func (v comparisonView) title() string {
	switch subjects := v.subjects(); {
	case v.twoRuns():
		return "Does " + v.Runs[1] + " cost more than " + v.Runs[0] + "?"
	case len(subjects) == 1:
		return "Does " + subjects[0].Arm + " cost more than " + subjects[0].Against + "?"
	}
	return "Does an arm cost more than its baseline?"
}

func startOf(header *store.Header) string { return header.Started.UTC().Format("2006-01-02 15:04") }

func (v comparisonView) subtitle() string {
	var runs []string
	for i, origin := range v.Origins {
		rounds := roundsBetween(origin.FewestRounds, origin.MostRounds)
		runs = append(runs, fmt.Sprintf("%s (%s, %s UTC)", v.Runs[i], rounds, startOf(origin.Header)))
	}
	if v.twoRuns() {
		return "Before: the run in " + runs[0] + "; after: the run in " + runs[1]
	}
	return "The run in " + runs[0]
}

func (v comparisonView) facts() []page.Fact {
	newest := v.Origins[len(v.Origins)-1].Header
	rule := page.Fact{Name: "Decided by", Value: describeGate(v.Options)}
	for _, c := range v.All {
		if c.Decides && c.Threshold > v.ThresholdOf(c.Metric) {
			rule.Value += ". Heavy loads and small figures have wider thresholds."
			break
		}
	}
	if v.twoRuns() {
		return append([]page.Fact{rule}, mergeFacts(aboutJudged(v.Origins[0].Header), aboutJudged(newest))...)
	}
	var clauses []string
	for _, same := range analysis.GroupBy(v.subjects(), func(p compare.Pair) string { return p.Against }) {
		names := analysis.Distinct(same, func(p compare.Pair) string { return p.Arm })
		clauses = append(clauses, fmt.Sprintf("%s (after) against the baseline %s (before)",
			english.WordSeries(names, "and"), same[0].Against))
	}
	compared := page.Fact{Name: "Compared", Value: strings.Join(clauses, "; ")}
	if slices.ContainsFunc(v.Cells, func(p compare.Pair) bool { return p.After.TwinOf != "" }) {
		compared.Value += ". Each is called through bench's own client, and through its SDK's."
	}
	return append([]page.Fact{compared, rule}, aboutJudged(newest)...)
}

// aboutJudged says what a run measured. It leaves out the arms that a gate added, which only repeat the others through
// another client, and the load of a survey, which is always the same.
func aboutJudged(header *store.Header) []page.Fact {
	if header.Survey != nil {
		return append([]page.Fact{{Name: "Survey", Value: "the MCP servers in " + header.Survey.Config +
			", each started or reached and asked for its lists"}}, MachineFacts(header.Machine, header.Tool)...)
	}
	if header.Gate == nil {
		return about(header)
	}
	short := *header
	short.Plan.Arms, short.Servers = nil, nil
	for i, arm := range header.Plan.Arms {
		if header.Plan.TwinOf(arm) == "" {
			short.Plan.Arms, short.Servers = append(short.Plan.Arms, arm), append(short.Servers, header.Servers[i])
		}
	}
	if short.Plan.Name != plan.GatePlan {
		return about(&short)
	}
	short.Plan.Conditions = nil
	return slices.Insert(about(&short), 1, page.Fact{Name: "Loads", Value: "those that bench gate --help describes"})
}

// mergeFacts has the facts of the newer of two runs, each after the older one's if that differs.
func mergeFacts(older, newer []page.Fact) (facts []page.Fact) {
	for _, fact := range newer {
		at := slices.IndexFunc(older, func(was page.Fact) bool { return was.Name == fact.Name })
		if at >= 0 && older[at].Value != fact.Value {
			facts = append(facts, page.Fact{Name: fact.Name + " before", Value: older[at].Value})
			fact.Name += " after"
		}
		facts = append(facts, fact)
	}
	return facts
}

// costsOf leaves out failures, which have no threshold.
func costsOf(gate compare.Gate) compare.Gate {
	return analysis.Filter(gate, func(metric analysis.Metric) bool { return metric != analysis.Failures })
}

// describeGate says what counts as worse.
func describeGate(options compare.Options) string {
	var costs, clauses []string
	for _, metric := range costsOf(options.Gate) {
		text := metric.Label()
		if gloss := metric.Info().Gloss; gloss != "" {
			text += " (" + gloss + ")"
		}
		costs = append(costs, text)
	}
	if len(costs) > 0 {
		clauses = append(clauses, fmt.Sprintf("a rise of more than %s in %s", options.DescribeThresholds(),
			english.WordSeries(costs, "or")))
	}
	if slices.Contains(options.Gate, analysis.Failures) {
		clauses = append(clauses, "any rise in failures")
	}
	return strings.Join(clauses, "; ")
}

// changeNotes tells how to read a table of changes.
func changeNotes(list []judged) []string {
	notes := []string{"could be: what noise leaves open. A cost is worse if all of that is over its threshold."}
	if slices.ContainsFunc(list, func(c judged) bool { return c.RatioAfter != nil }) {
		notes = append(notes, driftNote)
	}
	if slices.ContainsFunc(list, func(c judged) bool { return c.LagAfter != nil }) {
		notes = append(notes, withoutJobNote)
	}
	return notes
}

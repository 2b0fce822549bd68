package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check"
	"wirecost/internal/check/lifecycle"
	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
)

var tones = map[probe.Verdict]page.Tone{probe.Holds: page.Good, probe.Conditional: page.Doubtful, probe.Fails: page.Bad}

func aboutJobs(c probe.Check) bool { return strings.HasPrefix(c.ID, "job-") }

func layOut(v *check.Verdicts) page.Page {
	p := page.Page{Title: "Declared against actual behaviour"}
	var subjects []string
	for _, arm := range v.Arms {
		if arm.SDK == "" {
			subjects = append(subjects, arm.Name)
		} else {
			subjects = append(subjects, fmt.Sprintf("%s (SDK %s)", arm.Name, arm.SDK))
		}
		p.Answer = append(p.Answer, sentence(v, arm.Name))
	}
	p.Subtitle = strings.Join(subjects, ", ")
	if checks := v.Where(func(c probe.Check) bool { return !aboutJobs(c) }); len(checks) > 0 {
		p.Sections = append(p.Sections, matrix(checks))
	}
	if slices.ContainsFunc(v.Checks, aboutJobs) {
		p.Sections = append(p.Sections, jobsSection(v))
	}
	if len(v.Learn) > 0 {
		p.Sections = append(p.Sections, lessonSection(v))
	}
	if advice := advice(v); len(advice) > 0 {
		p.Sections = append(p.Sections, page.Section{Title: "What to do", Items: advice,
			Notes: []string{"The requests and replies behind each verdict are in --format markdown, html and json."}})
	}
	for _, c := range v.Checks {
		p.Sections = append(p.Sections, page.Section{
			Title: fmt.Sprintf("Evidence: %s, %s %s", c.Arm, c.ID, verdictWord(c)), Code: c.Transcript(), Folded: true,
		})
	}
	return p
}

// sentence sums up one arm.
func sentence(v *check.Verdicts, arm string) string {
	counts := map[probe.Verdict]int{}
	var broken []string
	expectedMust := false
	for _, c := range v.Where(func(c probe.Check) bool { return c.Arm == arm }) {
		counts[c.Verdict]++
		expectedMust = expectedMust || c.Expected && c.Level == probe.Must
		if c.BreaksMust() {
			broken = append(broken, c.ID)
		}
	}
	var totals []string
	for _, verdict := range []probe.Verdict{probe.Holds, probe.Conditional, probe.Fails, probe.Untested} {
		if counts[verdict] > 0 {
			totals = append(totals, fmt.Sprintf("%s %d", verdict, counts[verdict]))
		}
	}
	if totals == nil {
		return "No check applies to " + arm + "."
	}
	lead := "breaks no MUST that was tested"
	switch {
	case len(broken) > 0:
		lead = "breaks a MUST in " + strings.Join(broken, ", ")
	case v.Untested(arm):
		lead = "could not be tested"
	case expectedMust:
		lead = "breaks only the MUSTs that were expected"
	}
	return fmt.Sprintf("%s %s (%s).", arm, lead, strings.Join(totals, ", "))
}

// matrix has a row for each promise and a column for each arm.
func matrix(checks []probe.Check) page.Section {
	table := page.NewTable("id", "promise", "section", "level")
	rows := map[string]int{}
	var notes []string
	for i, c := range checks {
		if i == 0 || c.Arm != checks[i-1].Arm {
			table.Columns = append(table.Columns, page.Column{Title: c.Arm})
		}
		if _, known := rows[c.ID]; !known {
			rows[c.ID] = len(table.Rows)
			table.Add(c.ID, c.Title, c.Section, string(c.Level)).Break = c.ID == "a2a-version-missing" && i > 0
		}
		row := &table.Rows[rows[c.ID]]
		row.Cells, row.Tone = append(row.Cells, verdictWord(c)), max(row.Tone, tones[c.Verdict])
		if c.ID == "a2a-02" && c.Findings[0].Interface != "card" {
			var names []string
			for _, finding := range c.Findings {
				names = append(names, finding.Interface)
			}
			notes = append(notes, fmt.Sprintf("%s: the worst verdict over %s.", c.Arm, strings.Join(names, ", ")))
		}
	}
	return page.Section{Title: "A2A", Table: table, Notes: notes}
}

func jobsSection(v *check.Verdicts) page.Section {
	table := page.NewTable("id", "arm", "through", "verdict", "what happens")
	for _, promise := range lifecycle.Promises() {
		id := promise.ID
		for _, c := range v.Where(func(c probe.Check) bool { return c.ID == promise.ID }) {
			for _, f := range c.Findings {
				row := table.Add(id, c.Arm, f.Interface, string(f.Verdict), f.Summary+measures(f.Measures))
				row.Tone, row.Break = tones[f.Verdict], id != "" && len(table.Rows) > 1
				id = ""
			}
		}
	}
	return page.Section{Title: "The life of a job", Table: table, Notes: []string{
		"A time is one observation, from sending the cancellation until the work had stopped.",
		"Round trips and body bytes run from the job's start to its result, without the polls that brought no news.",
	}}
}

func measures(m probe.Measures) string {
	switch {
	case m.StopMicros != nil:
		return fmt.Sprintf(" within %.1f ms", float64(*m.StopMicros/100+1)/10)
	case m.RoundTrips != nil:
		return fmt.Sprintf(" (%d round trips, %d bytes)", *m.RoundTrips, *m.BodyBytes)
	}
	return ""
}

func lessonSection(v *check.Verdicts) page.Section {
	table := page.NewTable(append([]string{"arm"}, lifecycle.Topics[:]...)...)
	for terms := range slices.Chunk(v.Learn, len(lifecycle.Topics)) {
		row := table.Add(terms[0].Arm)
		for _, term := range terms {
			if term.Contract == arms.ByApplication {
				term.Value += " †"
			}
			row.Cells = append(row.Cells, term.Value)
		}
	}
	return page.Section{Title: "What a client must learn", Table: table, Notes: []string{
		"† Chosen by the application, so a client learns it anew for each counterpart. " +
			"The rest is fixed by the protocol.",
	}}
}

// advice explains all that does not hold, the most severe first. Advice that several arms or checks share is
// given once.
func advice(v *check.Verdicts) []string {
	checks := v.Where(func(c probe.Check) bool { return c.Verdict != probe.Holds })
	severity := func(c probe.Check) int {
		if c.BreaksMust() {
			return -1
		}
		return slices.Index([]probe.Verdict{probe.Fails, probe.Conditional, probe.Untested}, c.Verdict)
	}
	slices.SortStableFunc(checks, func(a, b probe.Check) int { return cmp.Compare(severity(a), severity(b)) })

	type entry struct{ ids, verdict, arms, text string }
	var entries []entry
	for _, c := range checks {
		next := entry{c.ID + source(c.Promise), verdictWord(c), c.Arm, c.Explanation()}
		if c.Verdict == probe.Untested {
			next.ids = c.ID
		}
		if aboutJobs(c) && !c.BreaksMust() { // their table has said what happens
			next.text = cmp.Or(c.Remedy, next.text)
		}
		same := slices.IndexFunc(entries, func(e entry) bool {
			return e.verdict == next.verdict && e.text == next.text && (e.ids == next.ids || e.arms == next.arms)
		})
		switch {
		case same < 0:
			entries = append(entries, next)
		case entries[same].ids == next.ids:
			entries[same].arms += ", " + next.arms
		default:
			entries[same].ids += ", " + next.ids
		}
	}
	var items []string
	for _, e := range entries {
		items = append(items, fmt.Sprintf("%s, %s on %s: %s", e.ids, e.verdict, e.arms, e.text))
	}
	return items
}

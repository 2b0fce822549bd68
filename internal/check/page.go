package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/lifecycle"
	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
)

var tones = map[probe.Verdict]page.Tone{probe.Holds: page.Good, probe.Conditional: page.Doubtful, probe.Fails: page.Bad}

func aboutJobs(check probe.Check) bool { return strings.HasPrefix(check.ID, "job-") }

func (r *Result) page() page.Page {
	p := page.Page{Title: "Declared against actual behaviour"}
	var subjects []string
	for _, arm := range r.Arms {
		if arm.SDK == "" {
			subjects = append(subjects, arm.Name)
		} else {
			subjects = append(subjects, fmt.Sprintf("%s (SDK %s)", arm.Name, arm.SDK))
		}
		p.Answer = append(p.Answer, r.sentence(arm.Name))
	}
	p.Subtitle = strings.Join(subjects, ", ")
	if checks := r.where(func(check probe.Check) bool { return !aboutJobs(check) }); len(checks) > 0 {
		p.Sections = append(p.Sections, matrix(checks))
	}
	if slices.ContainsFunc(r.Checks, aboutJobs) {
		p.Sections = append(p.Sections, r.jobsSection())
	}
	if len(r.Learn) > 0 {
		p.Sections = append(p.Sections, r.lessonSection())
	}
	if advice := r.advice(); len(advice) > 0 {
		p.Sections = append(p.Sections, page.Section{Title: "What to do", Items: advice,
			Notes: []string{"The requests and replies behind each verdict are in --format markdown, html and json."}})
	}
	for _, check := range r.Checks {
		p.Sections = append(p.Sections, page.Section{
			Title: fmt.Sprintf("Evidence: %s, %s %s", check.Arm, check.ID, verdictWord(check)), Code: transcript(check), Folded: true,
		})
	}
	return p
}

// sentence sums up one arm.
func (r *Result) sentence(arm string) string {
	counts := map[probe.Verdict]int{}
	var broken []string
	for _, check := range r.where(func(check probe.Check) bool { return check.Arm == arm }) {
		counts[check.Verdict]++
		if isNews(check) {
			broken = append(broken, check.ID)
		}
	}
	var tally []string
	for _, verdict := range []probe.Verdict{probe.Holds, probe.Conditional, probe.Fails, probe.Untested} {
		if counts[verdict] > 0 {
			tally = append(tally, fmt.Sprintf("%s %d", verdict, counts[verdict]))
		}
	}
	if tally == nil {
		return "No check applies to " + arm + "."
	}
	lead := "breaks no MUST that was tested"
	switch {
	case len(broken) > 0:
		lead = "breaks a MUST in " + strings.Join(broken, ", ")
	case len(r.where(func(check probe.Check) bool { return check.Arm == arm && check.Expected && check.Level == probe.Must })) > 0:
		lead = "breaks only the MUSTs that were expected"
	case len(tally) == 1 && counts[probe.Untested] > 0:
		lead = "could not be tested"
	}
	return fmt.Sprintf("%s %s (%s).", arm, lead, strings.Join(tally, ", "))
}

// matrix has a row for each promise and a column for each arm.
func matrix(checks []probe.Check) page.Section {
	table := &page.Table{Columns: []page.Column{{Title: "id"}, {Title: "promise"}, {Title: "section"}, {Title: "level"}}}
	rows := map[string]int{}
	var notes []string
	for i, check := range checks {
		if i == 0 || check.Arm != checks[i-1].Arm {
			table.Columns = append(table.Columns, page.Column{Title: check.Arm})
		}
		if _, known := rows[check.ID]; !known {
			rows[check.ID] = len(table.Rows)
			table.Rows = append(table.Rows, page.Row{Cells: []string{check.ID, check.Title, check.Section, string(check.Level)}, Break: check.ID == "a2a-version-missing" && i > 0})
		}
		row := &table.Rows[rows[check.ID]]
		row.Cells, row.Tone = append(row.Cells, verdictWord(check)), max(row.Tone, tones[check.Verdict])
		if check.ID == "a2a-02" && check.Findings[0].Interface != "card" {
			var names []string
			for _, finding := range check.Findings {
				names = append(names, finding.Interface)
			}
			notes = append(notes, fmt.Sprintf("%s: the worst verdict over %s.", check.Arm, strings.Join(names, ", ")))
		}
	}
	return page.Section{Title: "A2A", Table: table, Notes: notes}
}

func (r *Result) jobsSection() page.Section {
	table := &page.Table{Columns: []page.Column{{Title: "id"}, {Title: "arm"}, {Title: "through"}, {Title: "verdict"}, {Title: "what happens"}}}
	for _, promise := range lifecycle.Promises() {
		id := promise.ID
		for _, check := range r.where(func(check probe.Check) bool { return check.ID == promise.ID }) {
			for _, finding := range check.Findings {
				cells := []string{id, check.Arm, finding.Interface, string(finding.Verdict), finding.Summary + measures(finding.Measures)}
				table.Rows = append(table.Rows, page.Row{Cells: cells, Tone: tones[finding.Verdict], Break: id != "" && len(table.Rows) > 0})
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

func (r *Result) lessonSection() page.Section {
	table := &page.Table{Columns: []page.Column{{Title: "arm"}}}
	for _, topic := range lifecycle.Topics {
		table.Columns = append(table.Columns, page.Column{Title: topic})
	}
	for terms := range slices.Chunk(r.Learn, len(lifecycle.Topics)) {
		row := page.Row{Cells: []string{terms[0].Arm}}
		for _, term := range terms {
			if term.Contract == arms.ByApplication {
				term.Value += " †"
			}
			row.Cells = append(row.Cells, term.Value)
		}
		table.Rows = append(table.Rows, row)
	}
	return page.Section{Title: "What a client must learn", Table: table, Notes: []string{
		"† Chosen by the application, so a client learns it anew for each counterpart. The rest is fixed by the protocol.",
	}}
}

// advice explains all that does not hold, the gravest first, and says once what is true of several arms.
func (r *Result) advice() []string {
	checks := r.where(func(check probe.Check) bool { return check.Verdict != probe.Holds })
	gravity := func(check probe.Check) int {
		if isNews(check) {
			return -1
		}
		return slices.Index([]probe.Verdict{probe.Fails, probe.Conditional, probe.Untested}, check.Verdict)
	}
	slices.SortStableFunc(checks, func(a, b probe.Check) int { return cmp.Compare(gravity(a), gravity(b)) })

	type entry struct{ ids, verdict, arms, text string }
	var entries []entry
	for _, check := range checks {
		next := entry{check.ID + source(check.Promise), verdictWord(check), check.Arm, explanation(check.Outcome)}
		if check.Verdict == probe.Untested {
			next.ids = check.ID
		}
		if aboutJobs(check) && !isNews(check) { // their table has said what happens
			next.text = cmp.Or(check.Remedy, next.text)
		}
		twin := slices.IndexFunc(entries, func(e entry) bool {
			return e.verdict == next.verdict && e.text == next.text && (e.ids == next.ids || e.arms == next.arms)
		})
		switch {
		case twin < 0:
			entries = append(entries, next)
		case entries[twin].ids == next.ids:
			entries[twin].arms += ", " + next.arms
		default:
			entries[twin].ids += ", " + next.ids
		}
	}
	var items []string
	for _, e := range entries {
		items = append(items, fmt.Sprintf("%s, %s on %s: %s", e.ids, e.verdict, e.arms, e.text))
	}
	return items
}

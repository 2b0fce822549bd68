package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/check/probe"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
)

var tones = map[probe.Verdict]page.Tone{probe.Holds: page.Good, probe.Conditional: page.Doubtful, probe.Fails: page.Bad}

func aboutJobs(c probe.Check) bool { return strings.HasPrefix(c.ID, "job-") }

func armOf(c probe.Check) string { return c.Arm }

func idOf(c probe.Check) string { return c.ID }

func interfacesOf(c probe.Check) (names []string) {
	for _, finding := range c.Findings {
		names = append(names, finding.Interface)
	}
	return names
}

// verdictPhrase follows a promise in a sentence.
func verdictPhrase(c probe.Check) string {
	switch {
	case c.Expected:
		return "fails as expected"
	case c.Verdict == probe.Conditional:
		return "holds with a catch"
	case c.Verdict == probe.Untested:
		return "could not be tested"
	}
	return string(c.Verdict)
}

// named is a promise in a sentence.
func named(promise probe.Promise) string { return "“" + promise.Title + "” (" + promise.ID + ")" }

func layOut(v *probe.Verdicts) page.Page {
	p := page.Page{
		Title: "Do these servers keep their promises?", Subtitle: v.Started.UTC().Format("2006-01-02 15:04 UTC"),
		Answer: []string{answer(v)}, Lead: lead(v), Facts: facts(v), Sections: brokenSections(v),
	}
	if len(v.Arms) == 1 {
		p.Title = "Does " + v.Arms[0].Name + " keep its promises?"
	}
	if err := v.Err(); errors.Is(err, probe.ErrUntested) {
		p.Tone = page.Doubtful
	} else if err != nil {
		p.Tone = page.Bad
	}
	if len(v.Warnings) > 0 {
		p.Sections = append(p.Sections, page.Section{Title: "Warnings", Items: v.Warnings, Alert: true})
	}
	if advice := advice(v); len(advice) > 0 {
		section := page.Section{Title: "What does not hold, and what to do", Items: advice}
		if p.Tone == page.Bad {
			section.Title = "What else does not hold, and what to do"
		}
		p.Sections = append(p.Sections, section)
	}
	if checks := v.Where(func(c probe.Check) bool { return !aboutJobs(c) }); len(checks) > 0 {
		p.Sections = append(p.Sections, matrix(checks))
	}
	if slices.ContainsFunc(v.Checks, aboutJobs) {
		p.Sections = append(p.Sections, jobsSection(v))
	}
	if len(v.Learn) > 0 {
		p.Sections = append(p.Sections, lessonSection(v))
	}
	if len(v.Checks) > 0 {
		p.Sections = append(p.Sections, evidenceSection(v))
	}
	return p
}

// facts says what each server is, and where it was checked.
func facts(v *probe.Verdicts) (facts []page.Fact) {
	for _, arm := range v.Arms {
		protocol := report.ProtocolTitle(arm.Protocol)
		text := "bench's own " + protocol + " server, on " + arm.Runtime
		switch {
		case arm.URL != "":
			text = "the " + protocol + " server at " + arm.URL
		case len(arm.Command) > 0:
			text = "the " + protocol + " server started by " + page.Command(arm.Command...)
		case arm.SDK != "":
			text += " and " + arm.SDKName + " " + arm.SDK
		}
		if len(arm.Options) > 0 {
			text += "; " + strings.Join(arm.Options, ", ")
		}
		facts = append(facts, page.Fact{Name: arm.Name, Value: text})
	}
	return append(facts, report.MachineFacts(v.Machine, v.Tool)...)
}

// matrix has a row for each promise and a column for each arm. A broken MUST is in capitals, so that it stands out
// where there is no colour.
func matrix(checks []probe.Check) page.Section {
	table := page.NewTable("id", "promise")
	notes := []string{verdictsNote + " FAILS is a broken MUST."}
	for _, sameArm := range analysis.GroupBy(checks, armOf) {
		table.Columns = append(table.Columns, page.Column{Title: sameArm[0].Arm})
	}
	for _, same := range analysis.GroupBy(checks, idOf) {
		first := same[0]
		row := table.Add(first.ID, first.Title)
		row.Tones, row.Links = map[int]page.Tone{}, map[int]string{}
		for _, c := range same {
			word := verdictWord(c)
			if c.BreaksMust() {
				word = strings.ToUpper(word)
			}
			column := len(row.Cells)
			row.Cells = append(row.Cells, word)
			row.Tones[column], row.Links[column] = tones[c.Verdict], evidenceTitle(c)
		}
		asked := "not asked for"
		if first.Level != probe.Unspecified {
			asked = fmt.Sprint(first.Level, " ", place(first.Promise))
		}
		row.Cells = append(row.Cells, asked)
	}
	table.Columns = append(table.Columns, page.Column{Title: "specification"})
	listed := analysis.Filter(checks,
		func(c probe.Check) bool { return c.ID == "a2a-02" && interfacesOf(c)[0] != "card" })
	interfaces := func(c probe.Check) string { return strings.Join(interfacesOf(c), ", ") }
	for _, same := range analysis.GroupBy(listed, interfaces) {
		notes = append(notes, fmt.Sprintf("For %s, each verdict is the worst over these bindings and versions: %s.",
			series(same, armOf), interfaces(same[0])))
	}
	return page.Section{Title: "The promises of A2A", Table: table, Notes: notes}
}

const verdictsNote = "conditional: holds with a catch, or only in part. untested: there is no verdict either way."

func jobsSection(v *probe.Verdicts) page.Section {
	table := page.NewTable("promise", "arm", "verdict", "through", "what happens")
	notes := []string{"Each arm runs a job in the background in its own way, which \"through\" names. " + verdictsNote}
	var timed, counted bool
	for _, same := range analysis.GroupBy(v.Where(aboutJobs), idOf) {
		title := same[0].Title + " (" + same[0].ID + ")"
		for _, c := range same {
			for _, f := range c.Findings {
				row := table.Add(title, c.Arm, string(f.Verdict), f.Interface, f.Summary+measures(f.Measures))
				row.Tones, row.Break = map[int]page.Tone{2: tones[f.Verdict]}, title != "" && len(table.Rows) > 1
				row.Links, title = map[int]string{2: evidenceTitle(c)}, ""
				timed, counted = timed || f.StopMicros != nil, counted || f.RoundTrips != nil
			}
		}
	}
	if timed {
		notes = append(notes, "A time is one observation, from sending the cancellation until the work had stopped.")
	}
	if counted {
		notes = append(notes, "Round trips and bytes of bodies run from the job's start to its result, "+
			"without the polls that brought no news.")
	}
	return page.Section{Title: "The life of a job", Table: table, Notes: notes}
}

func measures(m probe.Measures) string {
	switch {
	case m.StopMicros != nil:
		return fmt.Sprintf(" within %.1f ms", float64(*m.StopMicros/100+1)/10)
	case m.RoundTrips != nil:
		return fmt.Sprintf(" (%d round trips, %s)", *m.RoundTrips, units.Bytes(float64(*m.BodyBytes)))
	}
	return ""
}

func lessonSection(v *probe.Verdicts) page.Section {
	table := page.NewTable(append([]string{"arm"}, probe.Topics[:]...)...)
	table.Columns[0].Label = true
	for terms := range slices.Chunk(v.Learn, len(probe.Topics)) {
		row := table.Add(terms[0].Arm)
		for _, term := range terms {
			if term.Contract == arms.ByApplication {
				term.Value += " †"
			}
			row.Cells = append(row.Cells, term.Value)
		}
	}
	return page.Section{Title: "What a client must learn", Table: table, Notes: []string{
		"† Chosen by the application, so a client learns it anew for each server. " +
			"The rest is fixed by the protocol.",
	}}
}

// advice explains all that does not hold and has no section of its own, the most severe first. Advice that several
// arms or checks share is given once.
func advice(v *probe.Verdicts) []string {
	checks := v.Where(func(c probe.Check) bool { return c.Verdict != probe.Holds && !c.BreaksMust() })
	severity := func(c probe.Check) int {
		return slices.Index([]probe.Verdict{probe.Fails, probe.Conditional, probe.Untested}, c.Verdict)
	}
	slices.SortStableFunc(checks, func(a, b probe.Check) int { return cmp.Compare(severity(a), severity(b)) })

	type entry struct{ ids, verdict, arms, text string }
	var entries []entry
	for _, c := range checks {
		next := entry{named(c.Promise), verdictPhrase(c), c.Arm, c.Explanation()}
		if c.Verdict == probe.Untested {
			next.ids = c.ID
		} else if aboutJobs(c) { // their table says what happens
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
		items = append(items, fmt.Sprintf("%s %s on %s: %s", e.ids, e.verdict, e.arms, e.text))
	}
	return items
}

package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
)

// brokenSections has a section for each MUST that is broken, with the exchange that shows it. Arms that break it in
// the same way share one. The first is on the first screen.
func brokenSections(v *probe.Verdicts) (sections []page.Section) {
	fault := func(c probe.Check) [2]string { return [2]string{c.ID, c.Explanation()} }
	for i, same := range analysis.GroupBy(v.Where(probe.Check.BreaksMust), fault) {
		sections = append(sections, brokenSection(same[0], series(same, armOf)))
		sections[i].Alert = i == 0
	}
	return sections
}

func brokenSection(c probe.Check, arms string) page.Section {
	const longestLine = 400
	section := page.Section{Title: fmt.Sprintf("Broken on %s: %s", arms, named(c.Promise))}
	finding, exchanges := c.Grounds()
	section.Items = []string{strings.TrimSpace(fmt.Sprintf("Over %s, this breaks a MUST (%s). %s",
		finding.Interface, place(c.Promise), c.Remedy))}
	if len(exchanges) > 0 {
		last := exchanges[len(exchanges)-1]
		for _, quoted := range quotedValue.FindAllString(finding.Summary, -1) {
			value := strings.Trim(quoted, `"`)
			if at := strings.Index(last.Reply, value); at >= 0 {
				last.Reply = last.Reply[:at] + "»" + value + "«" + last.Reply[at+len(value):]
				break
			}
		}
		section.Code = last.Quote(longestLine) + "\n✗ " + finding.Summary
		section.Notes = []string{"The exchange that decided it: > sent, < received, ✗ and »« what is wrong."}
	}
	return section
}

// quotedValue matches what a finding may have taken from a reply: a code, a status or a text in quotes.
var quotedValue = regexp.MustCompile(`-?\b\d{3,}\b|"[^"]+"`)

// place is where a specification makes a promise.
func place(promise probe.Promise) string {
	if strings.IndexFunc(promise.Section, unicode.IsDigit) == 0 {
		return "§" + promise.Section
	}
	return promise.Section
}

func evidenceTitle(c probe.Check) string {
	return fmt.Sprintf("%s %s on %s", named(c.Promise), verdictPhrase(c), c.Arm)
}

// evidenceSection has a fold for each arm, and in that one for each check.
func evidenceSection(v *probe.Verdicts) page.Section {
	section := page.Section{Title: "All the evidence", Text: []string{
		"HTML and Markdown have the exchanges behind each verdict, over one binding. JSON has them over all.",
	}}
	for _, checks := range analysis.GroupBy(v.Checks, armOf) {
		arm := page.Section{Title: checks[0].Arm + ": " + english.Plural(len(checks), "check", "")}
		for _, c := range checks {
			arm.Subsections = append(arm.Subsections,
				page.Section{Title: evidenceTitle(c), Code: c.Transcript()})
		}
		section.Subsections = append(section.Subsections, arm)
	}
	return section
}

package conformance

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
)

// brokenSections has a section for each MUST that is broken, with the exchanges that show it. Arms that break it in
// the same way share one.
func brokenSections(v *probe.Verdicts) (sections []page.Section) {
	fault := func(c probe.Check) [2]string { return [2]string{c.ID, c.Explanation()} }
	for _, same := range analysis.GroupBy(v.Where(probe.Check.BreaksMust), fault) {
		sections = append(sections, brokenSection(same[0], series(same, armOf)))
	}
	return sections
}

func brokenSection(c probe.Check, arms string) page.Section {
	const mostExchanges, longestLine = 3, 700
	section := page.Section{Title: fmt.Sprintf("Broken on %s: %s", arms, named(c.Promise)), Alert: true}
	failed := analysis.Filter(c.Findings, func(f probe.Finding) bool { return f.Verdict == probe.Fails })
	for _, same := range analysis.GroupBy(failed, func(f probe.Finding) string { return f.Summary }) {
		section.Text = append(section.Text, fmt.Sprintf("Over %s: %s.",
			series(same, func(f probe.Finding) string { return f.Interface }), same[0].Summary))
	}
	section.Text = append(section.Text,
		strings.TrimSpace(fmt.Sprintf("That breaks a MUST of the specification (%s). %s", place(c.Promise), c.Remedy)))

	finding, exchanges := c.Grounds()
	if len(exchanges) == 0 {
		return section
	}
	var quotes []string
	for _, exchange := range exchanges[max(0, len(exchanges)-mostExchanges):] {
		quotes = append(quotes, exchange.Quote(longestLine))
	}
	shown := english.PluralWord(len(quotes), "The exchange", "The exchanges")
	if len(quotes) < len(exchanges) {
		shown = fmt.Sprintf("The last %d of %d exchanges", len(quotes), len(exchanges))
	}
	section.Text = append(section.Text,
		fmt.Sprintf("%s that led to this verdict, with %s over %s (> sent, < received):",
			shown, c.Arm, finding.Interface))
	section.Code = strings.Join(quotes, "\n\n")
	return section
}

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
		"The formats html and markdown have the requests and replies behind each verdict, over one binding. " +
			"The format json has them over all.",
	}}
	for _, checks := range analysis.GroupBy(v.Checks, armOf) {
		arm := page.Section{Title: checks[0].Arm + ": " + english.Plural(len(checks), "check", ""), Folded: true}
		for _, c := range checks {
			arm.Subsections = append(arm.Subsections,
				page.Section{Title: evidenceTitle(c), Code: c.Transcript(), Folded: true})
		}
		section.Subsections = append(section.Subsections, arm)
	}
	return section
}

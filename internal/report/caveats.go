package report

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/report/page"
)

// This file has the sentences of a run's answer that say what to distrust.

// caveats tells what the medians of some cells leave out, or returns "". While it has something to tell, no sentence
// about those cells may put a bound on what the noise could hide: the bound would be false.
func caveats(cells []*analysis.Cell) string {
	var clauses []string
	for _, cell := range cells {
		if cell.Clean() {
			clauses = append(clauses, cell.Caveats...)
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "But " + listed(clauses) + "."
}

// lostFloors names the arms of which the machine left no figure to quote.
func lostFloors(cells []*analysis.Cell) string {
	names := analysis.Distinct(analysis.Filter(armsOf(cells), noFloorLeft), armOf)
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The machine was so busy that no floor is left for %s: hardly a call went undisturbed, "+
		"and another run would give other times.", listed(names))
}

// tone colours the answer. A clean run is no good or bad news, and stays plain.
func (v view) tone() page.Tone {
	switch {
	case v.Verdict() != nil:
		return page.Bad
	case len(v.Warnings) > 0:
		return page.Doubtful
	}
	return page.Plain
}

// doubts gives the gist of each kind of warning, and where it applies.
func (v view) doubts() string {
	warnings := analysis.Filter(v.Findings, func(f analysis.Finding) bool { return f.Level == analysis.Warning })
	if len(warnings) == 0 {
		return "The run raised no warning. Its times hold for this machine and these versions only."
	}
	var clauses []string
	for _, alike := range analysis.GroupBy(warnings, func(f analysis.Finding) string { return f.Gist }) {
		clauses = append(clauses, alike[0].Gist+v.extent(alike))
	}
	return fmt.Sprintf("What to distrust: %s. Read the %s before quoting this run.", strings.Join(clauses, "; "),
		english.PluralWord(len(v.Warnings), "warning", ""))
}

// unchecked names the arms whose times may be those of an error sentence.
func (v view) unchecked() string {
	findings := analysis.Filter(v.Findings, func(f analysis.Finding) bool { return f.Code == "unchecked_result" })
	if len(findings) == 0 {
		return ""
	}
	return "Nothing checked that the results were right" + v.extent(findings) + "; the notes show one."
}

// extent names the arms and the loads of some findings, in brackets. It is empty for those about the whole run.
func (v view) extent(findings []analysis.Finding) string {
	findings = analysis.Filter(findings, func(f analysis.Finding) bool { return f.Arm != nil })
	if len(findings) == 0 || v.alone() && len(v.conditions) == 1 {
		return ""
	}
	names := analysis.Distinct(findings, func(f analysis.Finding) string { return *f.Arm })
	switch loads := analysis.GroupBy(findings, func(f analysis.Finding) int { return *f.Condition }); {
	case len(v.conditions) == 1:
		return " (" + listed(names) + ")"
	case len(loads) == 1:
		return fmt.Sprintf(" (%s under %s)", listed(names), quoted(v.plan.Title(*findings[0].Condition)))
	default:
		return fmt.Sprintf(" (%s, under %d of %d loads)", listed(names), len(loads), len(v.conditions))
	}
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/report/page"
	"wirecost/internal/stats"
)

// mostNamed is how many things a sentence lists.
const mostNamed = 3

// answer is a run's closing sentence, and what would make it mislead. It claims no difference that the intervals
// leave open, and nothing of a cell in which an operation failed.
func (v view) answer() []string {
	if len(v.Cells) == 0 {
		return []string{"Nothing was measured: the run stopped before its first results were stored."}
	}
	shown := v.leadConditions()
	var first string
	switch err := v.Verdict(); {
	case err != nil:
		first = capitalised(err.Error()) + "."
	case len(v.Ladders) > 0:
		first = v.largestSteps()
	case v.repeatsStudy():
		first = v.studyVerdict()
	default:
		b := v.basisOf(armsOf(slices.Concat(shown...)))
		claims := analysis.Distinct(shown, func(cells []*analysis.Cell) string { return v.cheapest(cells, b) })
		if len(claims) > 1 && claims[0] != "" {
			claims[0] = "Under " + quoted(shown[0][0].Title) + ": " + claims[0]
		}
		first = sentences(claims[0], v.lightestMode())
	}
	return slices.DeleteFunc([]string{first, sentences(v.unnamedOptions(), v.unchecked(), caveats(shown[0]))},
		func(s string) bool { return s == "" })
}

// paired reports whether a cell has an overhead that no failure touched, on either side.
func (v view) paired(c *analysis.Cell) bool {
	return c.Clean() && c.Overhead != nil && v.Cell(c.Condition, c.Family()).Clean()
}

// cheapest says which arm adds least under one condition: in each runtime, or else against the first baseline.
func (v view) cheapest(cells []*analysis.Cell, b basis) string {
	known := analysis.Filter(armsOf(cells), func(c *analysis.Cell) bool { return v.paired(c) && b.overhead(c) != nil })
	if len(known) == 0 {
		return ""
	}
	if slices.ContainsFunc(known, func(c *analysis.Cell) bool { return b.overhead(c).Low == nil }) {
		return fmt.Sprintf("This run cannot tell which arm is quicker: that takes %d rounds.", stats.MinRounds)
	}
	families := analysis.GroupBy(known, (*analysis.Cell).Family)
	if len(v.Runtimes) > 0 && len(known) == len(armsOf(cells))-len(families) && len(known) > len(families) {
		return cheapestByRuntime(families, b)
	}
	least, baseline := b.least(families[0]), families[0][0].Family()
	names := listed(analysis.Distinct(least, armOf))
	switch figure := b.overhead(least[0]); {
	case len(least) > 1 && len(least) == len(families[0]):
		return fmt.Sprintf("Noise hides which of %s adds less time.", names)
	case len(least) > 1:
		return fmt.Sprintf("%s add the least time, and noise hides which adds less.", names)
	case len(families[0]) > 1 && figure.Distinct() && figure.P50 > 0:
		return fmt.Sprintf("%s adds the least time to the baseline, %s.", names, baseline)
	case !figure.Distinct():
		return fmt.Sprintf("The %s of %s cannot be told from that of %s.", b.name(), names, baseline)
	case figure.P50 < 0:
		return fmt.Sprintf("%s is quicker than %s.", names, baseline)
	}
	return fmt.Sprintf("%s is slower than %s.", names, baseline)
}

// least returns the arm that adds least, with those whose intervals reach into its own.
func (b basis) least(family []*analysis.Cell) []*analysis.Cell {
	family = slices.SortedStableFunc(slices.Values(family),
		func(x, y *analysis.Cell) int { return cmp.Compare(b.overhead(x).P50, b.overhead(y).P50) })
	return analysis.Filter(family,
		func(c *analysis.Cell) bool { return *b.overhead(c).Low <= *b.overhead(family[0]).High })
}

func cheapestByRuntime(families [][]*analysis.Cell, b basis) string {
	winner := func(family []*analysis.Cell) string {
		protocol := func(c *analysis.Cell) string { return ProtocolTitle(c.Protocol) }
		if least := analysis.Distinct(b.least(family), protocol); len(least) == 1 {
			return least[0]
		}
		return ""
	}
	families = analysis.Filter(families, func(family []*analysis.Cell) bool {
		return family[0].Runtime != nil &&
			len(analysis.GroupBy(family, func(c *analysis.Cell) string { return c.Protocol })) > 1
	})
	var clauses []string
	var level string
	for _, alike := range analysis.GroupBy(families, winner) {
		runtimes := analysis.Distinct(alike,
			func(family []*analysis.Cell) string { return capitalised(string(*family[0].Runtime)) })
		if where := english.WordSeries(runtimes, "and"); winner(alike[0]) == "" {
			level = "In " + where + ", noise hides which protocol's quickest server adds less time."
		} else {
			clauses = append(clauses, "In "+where+", "+winner(alike[0])+" adds less time.")
		}
	}
	return sentences(append(clauses, level)...)
}

// lightestMode names the way to wait for a long job in the background that takes the fewest bytes in every arm.
func (v view) lightestMode() string {
	cells := analysis.Filter(v.modeCells(), func(c *analysis.Cell) bool { return c.Work > 0 && c.Mode != arms.Blocking })
	mode := func(c *analysis.Cell) string { return string(c.Mode) }
	var lightest []*analysis.Cell
	for _, arm := range analysis.GroupBy(cells, armOf) {
		if len(arm) > 1 {
			lightest = append(lightest,
				slices.MinFunc(arm, func(x, y *analysis.Cell) int { return cmp.Compare(wireBytes(x), wireBytes(y)) }))
		}
	}
	best := analysis.Distinct(lightest, mode)
	if len(best) != 1 {
		return ""
	}
	others := slices.DeleteFunc(analysis.Distinct(cells, mode), func(m string) bool { return m == best[0] })
	return fmt.Sprintf("For the long job, %s takes fewer bytes than %s.", best[0], english.WordSeries(others, "or"))
}

// unnamedOptions tells of the arms that have their protocol's plain name and not its defaults. Without that, their
// figures would be quoted as the protocol's.
func (v view) unnamedOptions() string {
	var clauses []string
	for _, arm := range v.plan.Arms {
		if options := v.Header.UnusualOptions[arm.Name]; options != nil && arm.Name == arm.Protocol {
			clauses = append(clauses, arm.Name+" has "+english.WordSeries(options, "and"))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "In place of the defaults, " + strings.Join(clauses, "; ") + "."
}

// unchecked names the arms whose times may be those of an error sentence.
func (v view) unchecked() string {
	findings := analysis.Filter(v.Findings, func(f analysis.Finding) bool { return f.Code == "unchecked_result" })
	if len(findings) == 0 {
		return ""
	}
	names := analysis.Distinct(findings, func(f analysis.Finding) string { return *f.Arm })
	return "Nothing checked the results of " + listed(names) + ", so errors may count as replies: give them an expect."
}

// caveats tells what the medians of some cells leave out, which no interval bounds.
func caveats(cells []*analysis.Cell) string {
	var clauses []string
	for _, cell := range analysis.Filter(cells, (*analysis.Cell).Clean) {
		clauses = append(clauses, cell.Caveats...)
	}
	if len(clauses) == 0 {
		return ""
	}
	return "The medians hide that " + listed(clauses) + "."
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

// warningSections puts the first warnings on the first screen, as many as fit a few lines.
func warningSections(warnings []string) []page.Section {
	const mostLetters = 450
	shown := min(len(warnings), 1)
	for shown < len(warnings) && len(strings.Join(warnings[:shown+1], "")) <= mostLetters {
		shown++
	}
	title := "Warnings"
	if shown < len(warnings) {
		title += fmt.Sprintf(" (%d of %d shown)", shown, len(warnings))
	}
	return []page.Section{
		{Title: title, Items: warnings[:shown], Alert: true}, {Title: "The other warnings", Items: warnings[shown:]},
	}
}

// sentences joins those that are not empty into a paragraph.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// listed joins a few items as prose, and counts the rest.
func listed(items []string) string {
	if len(items) > mostNamed {
		items = append(slices.Clone(items[:mostNamed-1]), fmt.Sprint(len(items)-mostNamed+1, " more"))
	}
	return english.WordSeries(items, "and")
}

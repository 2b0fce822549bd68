package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
)

// mostNamed is how many things a sentence lists.
const mostNamed = 3

// answer states the result, in a few short paragraphs. Each of its figures stands in a table too. It claims no
// difference whose interval holds zero, and quotes no figure from a cell in which an operation failed.
func (v view) answer() []string {
	if len(v.Cells) == 0 {
		return []string{"Nothing was measured: the run stopped before its first results were stored."}
	}
	var paragraphs []string
	if err := v.Verdict(); err != nil {
		paragraphs = append(paragraphs,
			fmt.Sprintf("%v. These sentences quote no arm under a load where that happened.", err))
	}
	if cells := v.headline(); cells != nil {
		paragraphs = append(paragraphs, v.costs(cells)...)
		paragraphs = append(paragraphs, v.largestOverheads(cells), v.otherLoads(cells))
	}
	for _, ladder := range v.Ladders {
		if ladder.Condition == v.Ladders[0].Condition {
			paragraphs = append(paragraphs, v.largestStep(ladder))
		}
	}
	paragraphs = append(paragraphs, v.setupShares(), v.payloadCost(), v.pollingLoses(), v.modes(),
		sentences(v.doubts(), v.unchecked()))
	return slices.DeleteFunc(paragraphs, func(s string) bool { return s == "" })
}

// paired reports whether a cell has an overhead that no failure touched, on either side.
func (v view) paired(c *analysis.Cell) bool {
	return c.Clean() && c.Overhead != nil && v.Cell(c.Condition, c.Family()).Clean()
}

// headline returns the first condition that compares arms, or else the first with a figure to quote.
func (v view) headline() []*analysis.Cell {
	if cells := v.acrossRuntimes(); cells != nil {
		return cells
	}
	for _, fits := range []func(*analysis.Cell) bool{
		func(c *analysis.Cell) bool { return !c.Control && v.paired(c) },
		(*analysis.Cell).Quotable,
	} {
		for _, cells := range v.conditions {
			if slices.ContainsFunc(cells, fits) {
				return cells
			}
		}
	}
	return nil
}

// costs tells of one condition: a paragraph for each baseline with its arms, and one on what holds for them all.
func (v view) costs(cells []*analysis.Cell) []string {
	b := v.basisOf(cells)
	paragraphs := []string{lostFloors(cells)}
	if b.floors {
		paragraphs = append(paragraphs, "The machine was busy with other work, so these sentences give floors: "+
			"the times of the fastest tenth of the operations, which it disturbed least.")
	}
	for _, family := range analysis.GroupBy(cells, (*analysis.Cell).Family) {
		if len(quotable(family)) > 0 {
			paragraphs = append(paragraphs, sentences(v.times(family, b), v.bytes(family)))
		}
	}
	return append(paragraphs, sentences(v.unnamedOptions(), v.certainty(cells, b), caveats(cells),
		callSpread(quotable(cells)), tokens(quotable(cells))))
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

// sentences joins those that are not empty into a paragraph.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// largestOverheads tells of the load without a long job under which an arm adds most, if that is far more than under
// the headline's.
func (v view) largestOverheads(headline []*analysis.Cell) string {
	const farMore = 2
	largest := func(cells []*analysis.Cell) (most float64) {
		b := v.basisOf(cells)
		for _, cell := range armsOf(cells) {
			if cell.Work == 0 && v.paired(cell) && b.overhead(cell).Distinct() {
				most = max(most, b.overhead(cell).P50)
			}
		}
		return most
	}
	cells := slices.MaxFunc(v.conditions,
		func(x, y []*analysis.Cell) int { return cmp.Compare(largest(x), largest(y)) })
	if largest(cells) <= farMore*largest(headline) || cells[0] == headline[0] {
		return ""
	}
	b := v.basisOf(cells)
	texts := []string{"The largest overhead is under the load " + quoted(cells[0].Title) + "."}
	if b.floors {
		texts = append(texts, "The machine was busy, so its times are floors.")
	}
	for _, family := range analysis.GroupBy(cells, (*analysis.Cell).Family) {
		if largest(family) == largest(cells) {
			texts = append(texts, v.times(family, b), caveats(family))
		}
	}
	return sentences(texts...)
}

// listed joins a few items as prose, and counts the rest.
func listed(items []string) string {
	if len(items) > mostNamed {
		items = append(slices.Clone(items[:mostNamed-1]), fmt.Sprint(len(items)-mostNamed+1, " more"))
	}
	return english.WordSeries(items, "and")
}

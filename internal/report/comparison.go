package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// mostChanges is how many changes the first screen lists.
const mostChanges = 5

// comparisonView lays a comparison out.
type comparisonView struct {
	*compare.Comparison
	// names are the columns that tell its pairs apart.
	names []nameColumn
}

// nameColumn is a column that names a pair.
type nameColumn struct {
	title string
	of    func(*compare.Subject) string
}

func newComparisonView(c *compare.Comparison) comparisonView {
	subjects := analysis.Distinct(c.Cells, func(p compare.Pair) *compare.Subject { return p.After })
	return comparisonView{c, nameColumns(subjects)}
}

// WriteComparison writes a comparison as "json" or "junit", or in a format of a page.
func WriteComparison(w io.Writer, format string, c *compare.Comparison) error {
	v := newComparisonView(c)
	if format == "junit" {
		return page.JUnit(w, v.suite())
	}
	return writeResult(w, format, c, v.page)
}

// nameColumns leaves out the arm if it is the same in every row.
func nameColumns(subjects []*compare.Subject) []nameColumn {
	arm := nameColumn{"arm", func(s *compare.Subject) string { return cmp.Or(s.TwinOf, s.Arm.Name) }}
	if subjects[0].Title == "" {
		return []nameColumn{{"server", arm.of}}
	}
	columns := []nameColumn{{"load", func(s *compare.Subject) string {
		if s.TwinOf != "" {
			return s.Where() + " (SDK's client)"
		}
		return s.Where()
	}}}
	if len(analysis.GroupBy(subjects, arm.of)) > 1 {
		columns = append(columns, arm)
	}
	return columns
}

// newTable has the columns that name a pair, then columns of text, then columns of numbers.
func (v comparisonView) newTable(text []string, numbers ...string) *page.Table {
	titles := analysis.Distinct(v.names, func(column nameColumn) string { return column.title })
	table := newTable(append(titles, text...), numbers...)
	table.Columns[len(titles)-1].Label = true
	return table
}

func (v comparisonView) nameCells(pair *compare.Pair) (cells []string) {
	for _, column := range v.names {
		cells = append(cells, column.of(pair.After))
	}
	return cells
}

var verdictTones = map[compare.Verdict]page.Tone{
	compare.Better: page.Good, compare.Worse: page.Bad, compare.Undecided: page.Doubtful,
}

// verdictWord is a verdict as people are told it. A cost that is "same" may well have fallen.
func verdictWord(verdict compare.Verdict) string {
	if verdict == compare.Same {
		return "no worse"
	}
	return string(verdict)
}

func (v comparisonView) twoRuns() bool { return len(v.Runs) == 2 }

func (v comparisonView) page() page.Page {
	p := page.Page{Title: v.title(), Subtitle: v.subtitle(), Answer: v.answer(), Facts: v.facts()}
	p.Tone = cmp.Or(verdictTones[v.Verdict], page.Good)
	all := v.details("Every comparison", v.changesWhere(func(*compare.Pair, *compare.Change) bool { return true }))
	telling := v.telling()
	lead, overview := v.lead(telling), v.overview()
	var chart string
	if len(telling) > 0 {
		chart = changeTitle(telling[0].Metric)
	}
	lead.Charts = takeChart(&overview, chart)
	p.Lead = []page.Section{lead, {Title: "What differs between the two sides", Items: v.Differences}}
	p.Sections = slices.Concat([]page.Section{
		// What is missing keeps a comparison from passing, and cannot undo a regression.
		{Title: "Missing from the comparison", Items: v.Gaps, Alert: v.Verdict != compare.Worse},
		{Title: "Not compared", Items: v.Skipped, Alert: !v.Gated},
	}, warningSections(v.warnings()), []page.Section{overview, v.otherChanges(), all})
	return p
}

// judged is a change with its pair.
type judged struct {
	pair *compare.Pair
	*compare.Change
}

func (v comparisonView) changesWhere(wanted func(*compare.Pair, *compare.Change) bool) (list []judged) {
	for pair, c := range v.All {
		if wanted(pair, c) {
			list = append(list, judged{pair, c})
		}
	}
	return list
}

// largestFirst sorts changes by their size, either way, and undecided ones by the rise that they leave room for.
func largestFirst(list []judged) []judged {
	size := func(c judged) float64 {
		if c.Verdict == compare.Undecided {
			return c.Weight(*cmp.Or(c.AtMost, c.Size, new(0.0)))
		}
		return c.Weight(math.Abs(*c.Size))
	}
	slices.SortStableFunc(list, func(a, b judged) int { return cmp.Compare(size(b), size(a)) })
	return list
}

// deciding returns the changes that made the verdict. A pass without a gain has none. The largest of each metric
// comes first, so that one cost which rose under every load does not hide another.
func (v comparisonView) deciding() []judged {
	var leading, rest []judged
	for _, same := range analysis.GroupBy(largestFirst(v.changesWhere(func(_ *compare.Pair, c *compare.Change) bool {
		return c.Decides && c.Verdict == v.Verdict && c.Verdict != compare.Same
	})), func(c judged) analysis.Metric { return c.Metric }) {
		leading, rest = append(leading, same[0]), append(rest, same[1:]...)
	}
	return append(leading, largestFirst(rest)...)
}

// telling returns the changes that made the verdict or, for a pass, each cost where it came nearest to failing.
func (v comparisonView) telling() []judged {
	if deciding := v.deciding(); len(deciding) > 0 {
		return deciding
	}
	nearestFirst := func(a, b judged) int {
		return cmp.Compare(*b.AtMost/float64(b.Threshold), *a.AtMost/float64(a.Threshold))
	}
	var nearest []judged
	for _, same := range analysis.GroupBy(v.changesWhere(func(_ *compare.Pair, c *compare.Change) bool {
		return c.Decides && c.AtMost != nil && c.Threshold > 0
	}), func(c judged) analysis.Metric { return c.Metric }) {
		nearest = append(nearest, slices.MinFunc(same, nearestFirst))
	}
	slices.SortStableFunc(nearest, nearestFirst)
	return nearest[:min(len(nearest), mostChanges)]
}

// lead gives each change one size. It has no column for the cost after where that would suggest another: a change is
// taken round by round, so it need not be the step between two medians.
func (v comparisonView) lead(list []judged) page.Section {
	section := page.Section{Title: "What is " + string(v.Verdict)}
	if len(v.deciding()) == 0 {
		section.Title = "The costs that came nearest to their thresholds"
	} else if len(list) > mostChanges {
		section.Title += fmt.Sprintf(": the largest %d of %d", mostChanges, len(list))
		list = list[:mostChanges]
	}
	section.Table, section.Notes = v.changeTable(list), []string{sentences(changeNotes(list)...)}
	if slices.ContainsFunc(list, func(c judged) bool { return byRounds(c.Change) }) {
		dropColumn(section.Table, len(v.names)+3)
	}
	dropColumn(section.Table, len(v.names)+1)
	return section
}

func formatThreshold(c *compare.Change) string {
	switch {
	case c.Metric == analysis.Failures || c.Size == nil:
		return units.Missing
	case c.Metric.Info().NearZero:
		return c.Metric.Format(new(float64(c.Threshold)))
	case c.Threshold >= 1:
		return fmt.Sprintf("%.0f%%", 100*float64(c.Threshold))
	}
	return fmt.Sprintf("%.3g%%", 100*float64(c.Threshold))
}

// otherChanges lists what was proved to have changed and did not make the verdict.
func (v comparisonView) otherChanges() page.Section {
	list := largestFirst(v.changesWhere(func(pair *compare.Pair, c *compare.Change) bool {
		repeatsMedian := slices.ContainsFunc(pair.Changes, func(median compare.Change) bool {
			return median.Metric == analysis.P50 && c.Metric != analysis.P50 && median.Verdict == c.Verdict &&
				(c.Metric.Info().Quantile > 0 || c.Metric == analysis.ResultLag)
		})
		return !pair.Control && c.Proved() && (c.Decides && c.Verdict != v.Verdict || !c.Decides && !repeatsMedian)
	}))
	return v.details("Other costs that changed", list)
}

func (v comparisonView) details(title string, list []judged) page.Section {
	notes := append(changeNotes(list), bracketNote)
	if slices.ContainsFunc(list, func(c judged) bool { return byRounds(c.Change) }) {
		notes = append(notes, "A change is paired by round or by operation, without the most extreme rounds. "+
			"So it is steadier than the step from “before” to “after”, and may differ from it.")
	}
	return page.Section{Title: title, Table: v.changeTable(list), Notes: notes}
}

func (v comparisonView) changeTable(list []judged) *page.Table {
	table := v.newTable([]string{"metric", "verdict"}, "before", "after", "change", "could be", "threshold")
	for _, c := range list {
		verdict, tone := verdictWord(c.Verdict), verdictTones[c.Verdict]
		if c.TooFewSamples {
			verdict = "too few samples"
		} else if c.Size == nil {
			verdict = "not measured"
		}
		if !c.Decides {
			verdict, tone = "("+verdict+")", page.Plain
		}
		before, after := figures(c.Change)
		bounds := units.Missing
		if least, most := formatChange(c.Metric, c.AtLeast), formatChange(c.Metric, c.AtMost); least != most {
			bounds = least + " to " + most
		}
		table.Add(append(v.nameCells(c.pair), c.Label(), verdict, before, after, formatChange(c.Metric, c.Size),
			bounds, formatThreshold(c.Change))...).Tone = tone
	}
	return table
}

// figures returns the two sides of a change, each with the multiple of its baseline if the change is between those.
func figures(c *compare.Change) (before, after string) {
	was, is := c.Judged()
	before, after = c.Metric.Format(was), c.Metric.Format(is)
	if c.RatioBefore != nil && c.RatioAfter != nil {
		before, after = before+" ("+units.Times(*c.RatioBefore)+")", after+" ("+units.Times(*c.RatioAfter)+")"
	}
	return before, after
}

// formatChange formats a change. That of failures is a difference of shares, in which one among thousands must not
// round to none.
func formatChange(metric analysis.Metric, change *float64) string {
	switch {
	case change == nil:
		return units.Missing
	case metric.Info().NearZero:
		return units.Signed(metric.Info().Unit.Format, *change)
	case metric == analysis.Failures && *change == 0:
		return "0"
	case metric == analysis.Failures:
		return units.Signed(units.Count, 100**change) + " points"
	}
	return units.Signed(units.Percent, *change)
}

// suite fails whatever keeps the exit code from being zero.
func (v comparisonView) suite() page.Suite {
	suite := page.Suite{Name: "bench compare"}
	for pair, c := range v.All {
		if pair.Control {
			continue
		}
		next := page.Case{Class: pair.Arm, Name: pair.After.Key() + ": " + c.Metric.Label(),
			Detail: changeSentence(pair, c)}
		switch {
		case c.Verdict != compare.Worse && c.Verdict != compare.Undecided:
		case c.Decides && c.Verdict != v.Verdict:
			next.Skipped = "Another cost is proved worse. " + next.Detail
		case c.Decides:
			next.Failure = next.Detail
		default:
			next.Skipped = "This metric does not decide. " + next.Detail
		}
		suite.Cases = append(suite.Cases, next)
	}
	detail := slices.Concat(v.answer(), factLines(v.facts()), v.Differences, v.Skipped, v.warnings())
	suite.Cases = append(suite.Cases, page.Case{
		Class: "comparison", Name: "nothing is missing", Failure: strings.Join(v.Gaps, "\n"),
		Detail: strings.Join(detail, "\n"),
	})
	return suite
}

func factLines(facts []page.Fact) (lines []string) {
	for _, fact := range facts {
		lines = append(lines, fact.Name+": "+fact.Value)
	}
	return lines
}

package report

import (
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

// comparisonView lays a comparison out.
type comparisonView struct{ *compare.Comparison }

// WriteComparison writes a comparison as table, markdown, html, json or junit.
func WriteComparison(w io.Writer, format string, c *compare.Comparison) error {
	if format == "junit" {
		return page.JUnit(w, comparisonView{c}.suite())
	}
	return writeResult(w, format, c, comparisonView{c}.page)
}

var verdictTones = map[compare.Verdict]page.Tone{
	compare.Better: page.Good, compare.Worse: page.Bad, compare.Undecided: page.Doubtful,
}

func (v comparisonView) page() page.Page {
	p := page.Page{
		Title: fmt.Sprintf("Each arm against %s", listed(v.Baselines)),
		Subtitle: fmt.Sprintf("%s · threshold %s · decided by %s", strings.Join(v.Runs, " → "),
			v.DescribeThresholds(), v.Gate.Labels()),
		Answer: v.answer(),
		Series: v.Arms,
	}
	notes := []string{fmt.Sprintf(`Worse: "at least", a 95%% bound for all comparisons together, is over %s. `+
		`Same: "at most", a 90%% bound, is within that. A new failure is worse at any threshold. `+
		`A lag leaves out the job's own length. Rows in brackets do not decide.`, v.DescribeThresholds())}
	if len(v.Runs) == 2 {
		p.Title = "The newer run against the older"
		notes = append(notes, fmt.Sprintf("Changes in times and allocations are in proportion to each run's "+
			"baseline, %s; the values are as measured.", listed(v.Baselines)))
	}

	p.Sections = []page.Section{{Title: "Verdicts", Charts: v.charts(), Table: v.overview(), Notes: []string{
		"Changes are estimates, and ~ marks one that is undecided; " +
			"any that is proved better or worse is listed below. " +
			"The control is a second copy of the baseline: it shows the noise and never decides.",
	}}}
	if notable := v.details(notable); len(notable.Rows) > 0 {
		p.Sections = append(p.Sections, page.Section{Title: "What stands out", Table: notable, Notes: notes})
	} else {
		p.Sections[0].Notes = append(p.Sections[0].Notes, notes[1:]...)
	}
	for _, list := range []page.Section{
		{Title: "SDKs", Items: v.sdks()},
		{Title: "Differences", Items: v.Differences},
		{Title: "Not compared", Items: v.Skipped},
		{Title: "Missing from the comparison", Items: v.Gaps, Alert: true},
		{Title: "Warnings", Items: v.Warnings, Alert: true},
	} {
		if len(list.Items) > 0 {
			p.Sections = append(p.Sections, list)
		}
	}
	p.Sections = append(p.Sections, page.Section{
		Title: "Every comparison", Folded: true, Notes: notes,
		Table: v.details(func(*compare.Pair, *compare.Change) bool { return true }),
	})
	return p
}

func (v comparisonView) sdks() (items []string) {
	for _, sdk := range v.SDKs {
		if len(v.Runs) == 2 {
			sdk.Arm += " in " + sdk.Run
		}
		items = append(items, sdk.Arm+": "+sdk.Version)
	}
	return items
}

// columns returns the metrics of the overview: those that decide, and the main others that were measured.
func (v comparisonView) columns() []analysis.Metric {
	main := []analysis.Metric{analysis.P50, analysis.P99, analysis.Bytes, analysis.RoundTrips, analysis.CPU,
		analysis.Allocs, analysis.AllocBytes, analysis.Failures}
	shown := map[analysis.Metric]bool{}
	for _, c := range v.All {
		shown[c.Metric] = shown[c.Metric] || c.Decides || c.Size != nil && slices.Contains(main, c.Metric)
	}
	return analysis.Filter(analysis.Metrics(), func(metric analysis.Metric) bool { return shown[metric] })
}

func notable(pair *compare.Pair, c *compare.Change) bool {
	if c.Metric == analysis.ResultLag && !c.Decides {
		return false // the row of p50 says the same
	}
	return !pair.Control && c.Verdict != compare.Same && (c.Decides || c.Verdict != compare.Undecided)
}

// overview has a row for each pair, with the change in each metric.
func (v comparisonView) overview() *page.Table {
	var titles []string
	columns, shorten := v.columns(), strings.NewReplacer("allocations", "allocs", "allocated", "alloc")
	for _, metric := range columns {
		titles = append(titles, shorten.Replace(metric.Label()))
	}
	table := newTable([]string{"condition", "arm", "verdict"}, titles...)
	for i, pair := range v.Cells {
		row := page.Row{Cells: []string{pair.After.Where(), pair.Arm, "(noise)"}, Break: i > 0 &&
			pair.Condition != v.Cells[i-1].Condition}
		if verdict := pair.Verdict(); verdict != "" {
			row.Cells[2], row.Tone = string(verdict), verdictTones[verdict]
		} else if !pair.Control {
			row.Cells[2] = units.Missing
		}
		for _, metric := range columns {
			row.Cells = append(row.Cells, briefChange(pair, metric))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func briefChange(p compare.Pair, metric analysis.Metric) string {
	for _, c := range p.Changes {
		if c.Metric == metric && c.Size != nil {
			if c.Verdict == compare.Undecided {
				return "~" + formatChange(c.Metric, c.Size)
			}
			return formatChange(c.Metric, c.Size)
		}
	}
	return units.Missing
}

// formatChange formats a change. One failure in thousands must not round to none.
func formatChange(metric analysis.Metric, change *float64) string {
	switch {
	case change == nil:
		return units.Missing
	case metric == analysis.Failures:
		return units.Signed(units.Count, 100**change) + "%"
	}
	return units.Signed(units.Percent, *change)
}

func (v comparisonView) details(wanted func(*compare.Pair, *compare.Change) bool) *page.Table {
	titles := []string{"baseline", "value", "change", "at least", "at most"}
	if len(v.Runs) == 2 {
		titles[0], titles[1] = "older", "newer"
	}
	table := newTable([]string{"condition", "arm", "metric", "verdict"}, titles...)
	last := ""
	for pair, c := range v.All {
		if !wanted(pair, c) {
			continue
		}
		before, after := c.Judged()
		verdict, tone := string(c.Verdict), verdictTones[c.Verdict]
		if !c.Decides {
			verdict, tone = "("+verdict+")", page.Plain
		}
		table.Rows = append(table.Rows, page.Row{Break: pair.Condition != last, Tone: tone, Cells: []string{
			pair.After.Where(), pair.Arm, c.Label(), verdict, c.Metric.Format(before), c.Metric.Format(after),
			formatChange(c.Metric, c.Size), formatChange(c.Metric, c.AtLeast), formatChange(c.Metric, c.AtMost),
		}})
		last = pair.Condition
	}
	return table
}

// charts has one for each deciding cost that moved at all.
func (v comparisonView) charts() []page.Chart {
	percent := func(share *float64) float64 {
		if share == nil {
			return math.NaN()
		}
		return math.Round(1000**share) / 10
	}
	var charts []page.Chart
	for _, metric := range v.Gate {
		threshold := 100 * float64(v.ThresholdOf(metric))
		chart := page.Chart{
			Title: "Change in " + metric.Label(),
			X:     page.Axis{Label: "change (%), with its bounds"},
			Band:  &page.Band{Label: "within the threshold", Low: -threshold, High: threshold},
		}
		moved := false
		for pair, c := range v.All {
			if c.Metric == metric && metric != analysis.Failures && c.Size != nil {
				moved = moved || percent(c.Size) != 0
				chart.Intervals = append(chart.Intervals, page.Interval{
					Label: pair.After.String(), Series: pair.Arm,
					Value: percent(c.Size), Low: percent(c.AtLeast), High: percent(c.AtMost),
				})
			}
		}
		if moved {
			charts = append(charts, chart)
		}
	}
	return charts
}

// suite fails whatever keeps the exit code from being zero.
func (v comparisonView) suite() page.Suite {
	suite := page.Suite{Name: "bench compare"}
	for pair, c := range v.All {
		if pair.Control {
			continue
		}
		next := page.Case{Class: pair.Arm, Name: pair.After.Where() + ": " + c.Metric.Label(),
			Detail: changeSentence(pair, c)}
		switch {
		case c.Verdict != compare.Worse && c.Verdict != compare.Undecided:
		case c.Decides:
			next.Failure = next.Detail
		default:
			next.Skipped = "This metric does not decide. " + next.Detail
		}
		suite.Cases = append(suite.Cases, next)
	}
	suite.Cases = append(suite.Cases, page.Case{
		Class: "comparison", Name: "nothing is missing", Failure: strings.Join(v.Gaps, "\n"),
		Detail: strings.Join(slices.Concat(v.Caveats, v.Differences, v.Skipped, v.Warnings), "\n"),
	})
	return suite
}

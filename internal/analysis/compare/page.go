package compare

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// Write renders the result as "table", "markdown", "html", "json" or "junit".
func (r *Result) Write(w io.Writer, format string) error {
	switch format {
	case "json":
		return page.JSON(w, r)
	case "junit":
		return page.JUnit(w, r.suite())
	}
	return page.Write(w, format, r.page())
}

// Tone is the colour of a verdict.
func (v Verdict) Tone() page.Tone {
	return map[Verdict]page.Tone{Better: page.Good, Worse: page.Bad, Undecided: page.Doubtful}[v]
}

func (r *Result) page() page.Page {
	p := page.Page{
		Title:    fmt.Sprintf("Each arm against %s", r.Baseline),
		Subtitle: fmt.Sprintf("%s · threshold %s · decided by %s", strings.Join(r.Runs, " → "), r.Threshold, r.Gate.labels()),
		Answer:   r.answer(),
		Series:   r.arms,
	}
	notes := []string{fmt.Sprintf(`Worse: the change is over %s and "at least" is above zero, at 95%% confidence for all comparisons together. `+
		`Same: "at most", a 90%% bound, is within %[1]s. A new failure is worse at any threshold. `+
		`Rows in brackets do not decide.`, r.Threshold)}
	if len(r.Runs) == 2 {
		p.Title = "The newer run against the older"
		notes = append(notes, fmt.Sprintf(
			"Changes in p50, p99, CPU and allocations are in proportion to each run's baseline, %s; the values are as measured.", r.Baseline))
	}

	p.Sections = []page.Section{{Title: "Verdicts", Charts: r.charts(), Table: r.overview(), Notes: []string{
		"Changes are estimates, and ~ marks one that is undecided; any that is proved better or worse is listed below. " +
			"The control is a second copy of the baseline: it shows the noise and never decides.",
	}}}
	if notable := r.details(notable); len(notable.Rows) > 0 {
		p.Sections = append(p.Sections, page.Section{Title: "What stands out", Table: notable, Notes: notes})
	} else {
		p.Sections[0].Notes = append(p.Sections[0].Notes, notes[1:]...)
	}
	for _, list := range []page.Section{
		{Title: "Differences", Items: r.Differences},
		{Title: "Not compared", Items: r.Skipped},
		{Title: "Missing from the comparison", Items: r.Gaps, Alert: true},
		{Title: "Warnings", Items: r.Warnings, Alert: true},
	} {
		if len(list.Items) > 0 {
			p.Sections = append(p.Sections, list)
		}
	}
	p.Sections = append(p.Sections, page.Section{
		Title: "Every comparison", Folded: true, Notes: notes,
		Table: r.details(func(*Pair, *Finding) bool { return true }),
	})
	return p
}

func notable(pair *Pair, f *Finding) bool {
	return !pair.Control && f.Verdict != Same && (f.Decides || f.Verdict != Undecided)
}

func (g Gate) labels() string {
	labels := make([]string, len(g))
	for i, metric := range g {
		labels[i] = metric.Label()
	}
	return strings.Join(labels, ", ")
}

// overview has a row for each pair, with the change in each metric.
func (r *Result) overview() *page.Table {
	table := &page.Table{Columns: []page.Column{{Title: "condition"}, {Title: "arm"}, {Title: "verdict"}}}
	for _, metric := range Metrics {
		table.Columns = append(table.Columns, page.Column{Title: strings.Replace(metric.Label(), "allocations", "allocs", 1), Numeric: true})
	}
	for i, pair := range r.Cells {
		row := page.Row{Cells: []string{pair.Condition, pair.Arm, "(noise)"}, Break: i > 0 && pair.Condition != r.Cells[i-1].Condition}
		if verdict := pair.Verdict(); verdict != "" {
			row.Cells[2], row.Tone = string(verdict), verdict.Tone()
		} else if !pair.Control {
			row.Cells[2] = units.Missing
		}
		for _, metric := range Metrics {
			row.Cells = append(row.Cells, pair.brief(metric))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// Verdict is the gravest of the findings that decide, or empty if none does.
func (p Pair) Verdict() Verdict {
	for _, verdict := range []Verdict{Worse, Undecided, Better, Same} {
		if p.untimed && verdict == Undecided || slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.Decides && f.Verdict == verdict }) {
			return verdict
		}
	}
	return ""
}

func (p Pair) brief(metric Metric) string {
	for _, f := range p.Findings {
		if f.Metric == metric && f.Change != nil {
			if f.Verdict == Undecided {
				return "~" + f.share(f.Change)
			}
			return f.share(f.Change)
		}
	}
	return units.Missing
}

// share formats a change. One failure in thousands must not round to none.
func (f Finding) share(change *float64) string {
	switch {
	case change == nil:
		return units.Missing
	case f.Metric == Failures:
		return units.Signed(units.Count, 100**change) + "%"
	}
	return units.Signed(units.Percent, *change)
}

func (r *Result) details(wanted func(*Pair, *Finding) bool) *page.Table {
	table := &page.Table{Columns: []page.Column{{Title: "condition"}, {Title: "arm"}, {Title: "metric"}, {Title: "verdict"}}}
	titles := []string{"baseline", "value", "change", "at least", "at most"}
	if len(r.Runs) == 2 {
		titles[0], titles[1] = "older", "newer"
	}
	for _, title := range titles {
		table.Columns = append(table.Columns, page.Column{Title: title, Numeric: true})
	}
	last := ""
	for pair, f := range r.findings {
		if !wanted(pair, f) {
			continue
		}
		verdict, tone := string(f.Verdict), f.Verdict.Tone()
		if !f.Decides {
			verdict, tone = "("+verdict+")", page.Plain
		}
		table.Rows = append(table.Rows, page.Row{Break: pair.Condition != last, Tone: tone, Cells: []string{
			pair.Condition, pair.Arm, f.Metric.Label(), verdict,
			f.Metric.Format(f.Before), f.Metric.Format(f.After), f.share(f.Change), f.share(f.AtLeast), f.share(f.AtMost),
		}})
		last = pair.Condition
	}
	return table
}

// charts has one for each deciding cost that moved at all.
func (r *Result) charts() []page.Chart {
	percent := func(share *float64) float64 {
		if share == nil {
			return math.NaN()
		}
		return math.Round(1000**share) / 10
	}
	var charts []page.Chart
	for _, metric := range r.Gate {
		chart := page.Chart{
			Title: "Change in " + metric.Label(),
			X:     page.Axis{Label: "change (%), with its bounds"},
			Band:  &page.Band{Label: "within the threshold", Low: -100 * float64(r.Threshold), High: 100 * float64(r.Threshold)},
		}
		moved := false
		for pair, f := range r.findings {
			if f.Metric == metric && metric != Failures && f.Change != nil {
				moved = moved || percent(f.Change) != 0
				chart.Intervals = append(chart.Intervals, page.Interval{
					Label: pair.After.String(), Series: pair.Arm,
					Value: percent(f.Change), Low: percent(f.AtLeast), High: percent(f.AtMost),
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
func (r *Result) suite() page.Suite {
	suite := page.Suite{Name: "bench compare"}
	for pair, f := range r.findings {
		if pair.Control {
			continue
		}
		next := page.Case{Class: pair.Arm, Name: pair.Condition + ": " + f.Metric.Label(), Detail: pair.sentence(f)}
		switch {
		case f.Verdict != Worse && f.Verdict != Undecided:
		case f.Decides:
			next.Failure = next.Detail
		default:
			next.Skipped = "This metric does not decide. " + next.Detail
		}
		suite.Cases = append(suite.Cases, next)
	}
	suite.Cases = append(suite.Cases, page.Case{
		Class: "comparison", Name: "nothing is missing", Failure: strings.Join(r.Gaps, "\n"),
		Detail: strings.Join(slices.Concat(r.caveats, r.Differences, r.Skipped, r.Warnings), "\n"),
	})
	return suite
}

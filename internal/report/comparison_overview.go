package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// briefChange is a change in one cell of a table, or beside a chart's row.
func briefChange(c *compare.Change) string {
	text := formatChange(c.Metric, c.Size)
	switch {
	case c.Size == nil:
		return text
	case !c.Decides:
		return "(" + text + ")"
	case c.Verdict == compare.Undecided:
		return text + "?"
	}
	return text
}

// timeNotJudged takes the place of "no worse", which a reader would take to cover the time.
const timeNotJudged = "time not judged"

// judgesTime is false if the gate has a time, and none decides among these changes.
func judgesTime(changes []compare.Change, gate compare.Gate) bool {
	isTime := func(metric analysis.Metric) bool { return metric.Info().Quantile > 0 || metric == analysis.ColdStart }
	return !slices.ContainsFunc(gate, isTime) ||
		slices.ContainsFunc(changes, func(c compare.Change) bool { return c.Decides && isTime(c.Metric) })
}

func changeTitle(metric analysis.Metric) string { return "Change in " + metric.Label() }

// overview has a row for each pair, with the change in each metric that decides.
func (v comparisonView) overview() page.Section {
	columns := slices.Clone(v.Gate)
	for _, c := range v.All {
		if c.Decides && !slices.Contains(columns, c.Metric) {
			columns = append(columns, c.Metric)
		}
	}
	table := v.newTable([]string{"verdict"}, analysis.Distinct(columns, analysis.Metric.Label)...)
	for i := range v.Cells {
		pair := &v.Cells[i]
		cells := append(v.nameCells(pair), cmp.Or(verdictWord(pair.Verdict()), units.Missing))
		if pair.Control {
			cells[len(cells)-1] = "(noise)"
		} else if pair.Verdict() == compare.Same && !judgesTime(pair.Changes, v.Gate) {
			cells[len(cells)-1] = timeNotJudged
		}
		for _, metric := range columns {
			cell := units.Missing
			at := slices.IndexFunc(pair.Changes, func(c compare.Change) bool { return c.Metric == metric })
			if at >= 0 {
				cell = briefChange(&pair.Changes[at])
			}
			cells = append(cells, cell)
		}
		row := table.Add(cells...)
		row.Tone = verdictTones[pair.Verdict()]
		// Groups of one or two rows read better without a gap between them.
		row.Break = i > 2 && pair.Condition != v.Cells[i-1].Condition &&
			v.Cells[i-1].Condition == v.Cells[i-3].Condition
		if row.Tone == page.Good && slices.ContainsFunc(pair.Changes,
			func(c compare.Change) bool { return c.Verdict == compare.Worse }) {
			row.Tone = page.Plain
		}
	}
	return page.Section{Title: "The change in each case", Charts: v.charts(), Table: table, Notes: []string{
		"A plus is a higher cost, and ? an undecided one. " + bracketNote,
	}}
}

// charts has one for each deciding cost that moved at all. Colour tells the verdict, not the arm.
func (v comparisonView) charts() (charts []page.Chart) {
	percent := func(share *float64) float64 { return 100 * *cmp.Or(share, new(math.NaN())) }
	for _, metric := range v.Gate {
		threshold := v.ThresholdOf(metric)
		chart := page.Chart{
			Title: changeTitle(metric),
			X:     page.Axis{Label: "change (%), with what it could be; further right costs more"},
			Band: &page.Band{
				Label: "within " + threshold.String(), Low: -100 * float64(threshold), High: 100 * float64(threshold),
			},
		}
		moved := false
		for pair, c := range v.All {
			if c.Metric != metric || metric == analysis.Failures || metric.Info().NearZero || c.Size == nil {
				continue
			}
			if c.Threshold != threshold {
				chart.Band.Label = "within " + threshold.String() + "; some loads have a wider threshold"
			}
			moved = moved || math.Abs(*c.Size) >= 0.0005
			row := page.Interval{
				Label: strings.Join(v.nameCells(pair), " · "), Text: briefChange(c),
				Value: percent(c.Size), Low: percent(c.AtLeast), High: percent(c.AtMost),
			}
			if c.Decides {
				row.Tone = verdictTones[c.Verdict]
			}
			chart.Intervals = append(chart.Intervals, row)
		}
		if moved {
			charts = append(charts, chart)
		}
	}
	return charts
}

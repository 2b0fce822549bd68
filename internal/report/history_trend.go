package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/history"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// This file shows the figures of a history run by run.

// trendRuns is how many runs fit side by side.
const trendRuns = 6

// trendMetrics returns the first deciding metric of some tracks, a survey's tokens, and any other that has a step.
func trendMetrics(tracks []*history.Track) []analysis.Metric {
	gate := tracks[0].Gate
	return analysis.Filter(analysis.Metrics(), func(metric analysis.Metric) bool {
		return metric == gate[0] || metric == analysis.ListTokens && slices.Contains(gate, metric) ||
			slices.ContainsFunc(tracks, func(t *history.Track) bool {
				return slices.ContainsFunc(t.Points, func(p history.Point) bool { return stepIn(p, metric) != nil })
			})
	})
}

func stepIn(p history.Point, metric analysis.Metric) *compare.Change {
	if at := slices.IndexFunc(p.Steps, func(step history.Step) bool { return step.Metric == metric }); at >= 0 {
		return &p.Steps[at].Change
	}
	return nil
}

// measured returns a point's figure, or nil if it rests on too few samples.
func measured(p history.Point, metric analysis.Metric) *float64 {
	if slices.Contains(p.Unsupported, metric) {
		return nil
	}
	return cmp.Or(p.Lags[metric], p.Values[metric])
}

// trendSections set the latest runs of each plan side by side.
func (h historyView) trendSections() (sections []page.Section) {
	planOf := func(t *history.Track) string { return h.Runs[t.Points[len(t.Points)-1].Run].Plan }
	plans := analysis.GroupBy(h.Cells, planOf)
	for _, tracks := range plans {
		for _, metric := range trendMetrics(tracks) {
			section := trend(tracks, metric)
			if len(plans) > 1 {
				section.Title += ", in the plan " + planOf(tracks[0])
			}
			sections = append(sections, section)
		}
	}
	return sections
}

// trend has a row for each track and a column for each of their latest runs.
func trend(tracks []*history.Track, metric analysis.Metric) page.Section {
	seen := map[int]bool{}
	for _, track := range tracks {
		for _, point := range track.Points {
			seen[point.Run] = true
		}
	}
	runs := slices.Sorted(maps.Keys(seen))
	runs = runs[max(len(runs)-trendRuns, 0):]
	titles := analysis.Distinct(runs, func(run int) string { return fmt.Sprint("run ", run+1) })
	names := []string{"load", "arm"}
	if tracks[0].Latest.Title == "" {
		names = []string{"server"}
	}
	table, shown, lags := newTable(names, titles...), "", false
	for _, same := range analysis.GroupBy(tracks, func(t *history.Track) string { return t.Latest.Key() }) {
		for _, track := range same {
			cells := slices.Repeat([]string{units.Missing}, len(runs))
			for _, point := range track.Points {
				if column := slices.Index(runs, point.Run); column >= 0 {
					cells[column], lags = trendCell(point, metric), lags || point.Lag != nil
				}
			}
			if slices.ContainsFunc(cells, func(cell string) bool { return cell != units.Missing }) {
				table.Add(slices.Concat([]string{track.Latest.Where(), track.Arm}[2-len(names):], cells)...)
				shown += strings.Join(cells, "")
			}
		}
	}
	var notes []string
	for _, note := range [][2]string{
		{"×", driftNote + " The baseline's own is given as measured, and never marked."},
		{"▲", "▲: a step for the worse."}, {"▼", "▼: a step for the better."},
		{"?", "?: undecided, since the runs neither prove a step for the worse nor rule one out."},
	} {
		if strings.Contains(shown, note[0]) {
			notes = append(notes, note[1])
		}
	}
	if lags && metric.Info().Quantile > 0 {
		notes = append(notes, "A long job's time is without the job's own length.")
	}
	notes = append(notes, "Any other figure that is judged is no worse than the one before.")
	return page.Section{Title: "Run by run: " + metric.Label(), Table: table, Notes: []string{strings.Join(notes, " ")}}
}

func trendCell(p history.Point, metric analysis.Metric) string {
	text := metric.Format(measured(p, metric))
	if ratio := p.Ratios[metric]; ratio != nil {
		text = units.Times(*ratio)
	}
	switch step := stepIn(p, metric); {
	case step != nil && step.Verdict == compare.Worse:
		return "▲ " + text
	case step != nil:
		return "▼ " + text
	case slices.Contains(p.Open, metric) || p.Reason != "" && p.Ratios[metric] != nil:
		return "? " + text
	}
	return text
}

// conditionSections has the charts of one load, and its figures in a fold.
func (h historyView) conditionSections(tracks []*history.Track) []page.Section {
	title := cmp.Or(tracks[0].Latest.Where(), "The survey")
	charts := page.Section{Title: title + ": every run"}
	for _, metric := range trendMetrics(tracks) {
		if chart := h.chart(tracks, metric); len(chart.Lines) > 0 {
			charts.Charts = append(charts.Charts, chart)
		}
	}
	if slices.ContainsFunc(tracks, func(t *history.Track) bool {
		return slices.ContainsFunc(t.Points, func(p history.Point) bool { return isStep(&p) })
	}) {
		charts.Notes = []string{"A ring marks a step. Higher costs more."}
	}
	gate := tracks[0].Gate
	titles := append([]string{"run"}, analysis.Distinct(gate, analysis.Metric.Label)...)
	table := newTable([]string{"arm", "SDK"}, titles...)
	table.Columns = append(table.Columns, page.Column{Title: "against the run before"})
	figures := page.Section{Title: title + ": the figures", Table: table, Folded: true}
	for _, track := range tracks {
		for i, point := range track.Points {
			if i > 0 && i < len(track.Points)-recentRuns && !isStep(&point) && point.SDK == track.Points[i-1].SDK {
				figures.Notes = []string{
					"Older runs without a step or a new SDK are left out of the table; --format json has them all.",
				}
				continue
			}
			table.Rows = append(table.Rows, historyRow(point, gate, i == 0))
		}
	}
	return []page.Section{charts, figures}
}

func historyRow(p history.Point, gate compare.Gate, first bool) page.Row {
	cells := []string{p.Arm, cmp.Or(p.SDK, units.Missing), strconv.Itoa(p.Run + 1)}
	for _, metric := range gate {
		text := metric.Format(measured(p, metric))
		if p.Lags[metric] != nil && metric.Info().Quantile > 0 {
			text += " lag"
		}
		if ratio := p.Ratios[metric]; ratio != nil {
			text += " (" + units.Times(*ratio) + ")"
		}
		cells = append(cells, text)
	}
	return page.Row{Break: first, Tone: verdictTones[p.Verdict],
		Cells: append(cells, cmp.Or(stepsOf(p), verdictWord(p.Verdict)))}
}

func stepsOf(p history.Point) string {
	var parts []string
	for _, step := range p.Steps {
		parts = append(parts,
			fmt.Sprintf("%s %s (%s)", step.Label(), formatChange(step.Metric, step.Size), step.Verdict))
	}
	return strings.Join(parts, ", ")
}

// chart plots what steps are judged by. That leaves out a baseline's own times, unless there is no other arm.
func (h historyView) chart(tracks []*history.Track, metric analysis.Metric) page.Chart {
	chart := page.Chart{
		Title: cmp.Or(tracks[0].Latest.Where(), "survey") + ": " + metric.Label() + " over time",
		X:     page.Axis{Label: "run, oldest first"},
		Y:     page.Axis{Label: metric.Label() + " (" + metric.Info().Unit.Symbol + ")"},
	}
	value := func(p history.Point) *float64 { return measured(p, metric) }
	paired := analysis.Filter(tracks, func(t *history.Track) bool { return !t.Latest.IsBaseline() })
	if metric.Info().Relative && len(paired) > 0 {
		tracks, chart.Y.Label = paired, metric.Label()+" (× the baseline's)"
		value = func(p history.Point) *float64 { return p.Ratios[metric] }
	}
	for i := range h.Runs {
		chart.X.Ticks = append(chart.X.Ticks, page.Tick{Value: float64(i + 1), Label: strconv.Itoa(i + 1)})
	}
	for _, track := range tracks {
		line := page.Line{Series: track.Arm}
		for _, point := range track.Points {
			next := page.Point{X: float64(point.Run + 1), Y: *cmp.Or(value(point), new(math.NaN()))}
			if step := stepIn(point, metric); step != nil {
				next.Marked, next.Tone = true, verdictTones[step.Verdict]
			}
			line.Points = append(line.Points, next)
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

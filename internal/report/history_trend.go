package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
			section := h.trend(tracks, metric)
			if len(plans) > 1 {
				section.Title += ", in the plan " + planOf(tracks[0])
			}
			sections = append(sections, section)
		}
	}
	return sections
}

// trend has a row for each track and a column for each of their latest runs.
func (h historyView) trend(tracks []*history.Track, metric analysis.Metric) page.Section {
	runs := runsOf(tracks)
	runs = runs[max(len(runs)-trendRuns, 0):]
	titles := analysis.Distinct(runs, func(run int) string { return h.labels[run] })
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
		{"×", driftNote},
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

// charts draws some metrics of one load.
func (h historyView) charts(tracks []*history.Track, metrics ...analysis.Metric) page.Section {
	section := page.Section{Title: "The survey, run by run"}
	if load := tracks[0].Latest.Where(); load != "" {
		section.Title = "Run by run: load " + quoted(load)
	}
	for _, metric := range metrics {
		section.Charts = append(section.Charts, h.chart(tracks, metric))
	}
	return section
}

// figures lists the runs of one load.
func (h historyView) figures(tracks []*history.Track) (_ *page.Table, notes []string) {
	gate := tracks[0].Gate
	titles := append([]string{"run"}, analysis.Distinct(gate, analysis.Metric.Label)...)
	table := newTable([]string{"arm", "SDK"}, titles...)
	table.Columns = append(table.Columns, page.Column{Title: "against the run before"})
	for _, track := range tracks {
		for i, point := range track.Points {
			if i > 0 && i < len(track.Points)-recentRuns && !isStep(&point) && point.SDK == track.Points[i-1].SDK {
				notes = []string{
					"Older runs without a step or a new SDK are left out of the table; --format json has them all.",
				}
				continue
			}
			table.Rows = append(table.Rows, h.row(point, gate, i == 0))
		}
	}
	return table, notes
}

func (h historyView) row(p history.Point, gate compare.Gate, first bool) page.Row {
	cells := []string{p.Arm, cmp.Or(p.SDK, units.Missing), h.labels[p.Run]}
	for _, metric := range gate {
		text := metric.Format(measured(p, metric))
		if p.Lags[metric] != nil && metric.Info().Quantile > 0 {
			text += " lag"
		}
		if ratio := p.Ratios[metric]; ratio != nil {
			text = units.Times(*ratio) // it is paired by round, so the two medians would not bear it out
		}
		cells = append(cells, text)
	}
	verdict := cmp.Or(stepsOf(p), verdictWord(p.Verdict))
	if p.Verdict == compare.Same && !judgesTime(p.Changes, gate) {
		verdict = timeNotJudged
	}
	return page.Row{Break: first, Tone: verdictTones[p.Verdict], Cells: append(cells, verdict)}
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
	chart := trendChart{metric: metric, along: "run, oldest first",
		lag: tracks[0].Latest.Lags[metric] != nil}
	paired := analysis.Filter(tracks, func(t *history.Track) bool { return !t.Latest.IsBaseline() })
	if chart.ratio = metric.Info().Relative && len(paired) > 0; chart.ratio {
		tracks = paired
	}
	runs := runsOf(tracks)
	for _, run := range runs {
		chart.stops = append(chart.stops, h.labels[run])
	}
	for _, track := range tracks {
		line := trendLine{name: track.Arm}
		for i, point := range track.Points {
			next := trendPoint{stop: slices.Index(runs, point.Run), value: measured(point, metric)}
			if next.Bounds = point.Bounds[metric]; chart.ratio {
				next.value = point.Ratios[metric]
			}
			if step := stepIn(point, metric); step != nil {
				next.change, next.verdict = step.Size, step.Verdict
			}
			if before := track.Points[max(i-1, 0)]; before.Revision != point.Revision {
				next.news = "protocol " + point.Revision
			} else if before.SDK != point.SDK && point.SDKCommit == "" && h.labels[point.Run] != point.SDK {
				next.news = "SDK " + point.SDK
			}
			line.points = append(line.points, next)
		}
		chart.lines = append(chart.lines, line)
	}
	first, last := h.Runs[runs[0]], h.Runs[runs[len(runs)-1]]
	source := fmt.Sprintf("wirecost: %s, %s to %s, the last on %s", counted(len(runs), "run"),
		first.Started.UTC().Format(time.DateOnly), last.Started.UTC().Format(time.DateOnly), ranOn(last.Machine))
	if chart.ratio {
		source += "; the baseline is " + last.Baseline
	}
	return chart.draw(source)
}

// runsOf returns the runs in which any of some tracks has a point, the oldest first.
func runsOf(tracks []*history.Track) []int {
	seen := map[int]bool{}
	for _, track := range tracks {
		for _, point := range track.Points {
			seen[point.Run] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// runLabels names each run by the first of these that tells them all apart: the release of some arm's SDK, the date,
// or the time.
func runLabels(h *history.History) []string {
	distinct := func(labels []string) bool {
		return !slices.Contains(labels, "") && len(slices.Compact(slices.Sorted(slices.Values(labels)))) == len(h.Runs)
	}
	labels := make([]string, len(h.Runs))
	for _, track := range analysis.Filter(h.Cells, func(t *history.Track) bool { return len(t.Points) == len(h.Runs) }) {
		for i, point := range track.Points {
			if labels[i] = point.SDK; point.SDKCommit != "" {
				labels[i] = "" // a date tells a reader more than a commit
			}
		}
		if distinct(labels) && len(labels) > 1 {
			return labels
		}
	}
	for _, layout := range []string{time.DateOnly, "Jan 2 15:04", "Jan 2 15:04:05"} {
		for i, run := range h.Runs {
			labels[i] = run.Started.UTC().Format(layout)
		}
		if distinct(labels) {
			return labels
		}
	}
	for i := range labels {
		labels[i] += fmt.Sprintf(" #%d", i+1)
	}
	return labels
}

package report

import (
	"cmp"
	"fmt"
	"io"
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

// recentRuns is how many of a cell's last runs a table shows, even if nothing changed.
const recentRuns = 10

// historyView lays a history out.
type historyView struct{ *history.History }

// WriteHistory writes a history as table, markdown, html, json or junit.
func WriteHistory(w io.Writer, format string, h *history.History) error {
	if format == "junit" {
		return page.JUnit(w, historyView{h}.suite())
	}
	return writeResult(w, format, h, historyView{h}.page)
}

func (h historyView) page() page.Page {
	p := page.Page{
		Title: "History of " + h.Dir,
		Subtitle: fmt.Sprintf("%s to %s · threshold %s", startOf(h.Runs[0]), startOf(h.Runs[len(h.Runs)-1]),
			h.DescribeThresholds()),
		Answer:   h.answer(),
		Sections: []page.Section{h.runSection()},
	}
	for _, tracks := range analysis.GroupBy(h.Cells, placeOfTrack) {
		p.Sections = append(p.Sections, h.conditionSection(tracks))
	}
	if len(h.Unreadable) > 0 {
		p.Sections = append(p.Sections, page.Section{Title: "Unreadable runs", Items: h.Unreadable, Alert: true})
	}
	return p
}

func placeOfTrack(t *history.Track) string {
	if t.Call == "" {
		return t.Condition
	}
	return t.Condition + " / " + t.Call
}

func startOf(r history.Entry) string { return r.Started.UTC().Format("2006-01-02 15:04") }

func (h historyView) answer() []string {
	var steps []string
	undecided := 0
	for run := len(h.Runs) - 1; run > 0; run-- {
		for _, track := range h.Cells {
			i := slices.IndexFunc(track.Points, func(p history.Point) bool { return p.Run == run })
			if i > 0 && len(track.Points[i].Steps) > 0 {
				steps = append(steps, h.sentence(track, i))
			} else if i > 0 && track.Points[i].Verdict == compare.Undecided {
				undecided++
			}
		}
	}
	opening := fmt.Sprintf("Step changes of more than %s in %d runs: %d.", h.DescribeThresholds(), len(h.Runs), len(steps))
	if !slices.ContainsFunc(h.Cells, func(t *history.Track) bool { return len(t.Points) > 1 }) {
		opening = "No cell is in more than one run, so there is no trend yet."
	} else if len(steps) == 0 {
		opening = fmt.Sprintf("No step change of more than %s was found in %d runs.", h.DescribeThresholds(), len(h.Runs))
	}
	answer := append([]string{opening}, steps[:min(len(steps), mostNamed)]...)
	if undecided > 0 {
		answer = append(answer,
			fmt.Sprintf("Changes that these runs cannot decide: %d. bench compare says why.", undecided))
	}
	if len(h.Unreadable) > 0 {
		answer = append(answer, fmt.Sprintf("Runs skipped as unreadable: %d.", len(h.Unreadable)))
	}
	return answer
}

// sentence tells of a point's steps, and of what else changed with them.
func (h historyView) sentence(track *history.Track, i int) string {
	after := track.Points[i]
	before := track.Points[slices.IndexFunc(track.Points, func(p history.Point) bool { return p.Run == *after.Against })]
	text := fmt.Sprintf("Run %d, %s in %s: %s", after.Run+1, track.Arm, placeOfTrack(track), stepsOf(after))
	if before.Run != track.Points[i-1].Run {
		text += fmt.Sprintf(" since run %d", before.Run+1)
	}
	if before.SDK != after.SDK {
		text += fmt.Sprintf(", with SDK %s → %s", before.SDK, after.SDK)
	}
	if before.Revision != after.Revision {
		text += fmt.Sprintf(", across protocol revisions %s → %s", before.Revision, after.Revision)
	}
	if h.Runs[before.Run].Machine != h.Runs[after.Run].Machine {
		text += ", on another machine or toolchain"
	}
	return text + "."
}

func stepsOf(p history.Point) string {
	var parts []string
	for _, step := range p.Steps {
		parts = append(parts,
			fmt.Sprintf("%s %s (%s)", step.Label(), formatChange(step.Metric, step.Size), step.Verdict))
	}
	if len(parts) == 0 && p.Verdict == compare.Undecided {
		return string(p.Verdict)
	}
	return strings.Join(parts, ", ")
}

func (h historyView) runSection() page.Section {
	table := &page.Table{Columns: []page.Column{
		{Title: "run", Numeric: true}, {Title: "started (UTC)"}, {Title: "folder"}, {Title: "plan"},
		{Title: "baseline"}, {Title: "remarks"},
	}}
	for i, run := range h.Runs {
		var remarks []string
		if !run.Complete {
			remarks = append(remarks, "incomplete")
		}
		if i > 0 && run.Machine != h.Runs[i-1].Machine {
			remarks = append(remarks, "another machine or toolchain")
		}
		table.Rows = append(table.Rows, page.Row{Cells: []string{
			strconv.Itoa(i + 1), startOf(run), run.Dir, run.Plan, run.Baseline, strings.Join(remarks, ", "),
		}})
	}
	return page.Section{Title: "Runs", Table: table, Notes: []string{
		"A step is a change from a cell's run before that bench compare calls worse or better; charts ring it. " +
			`Times drift between sittings, so they are judged by "ratio": p50 in proportion to that run's baseline.`,
	}}
}

func (h historyView) conditionSection(tracks []*history.Track) page.Section {
	section := page.Section{Title: placeOfTrack(tracks[0])}
	section.Table = newTable([]string{"arm", "SDK"}, "run", "p50", "ratio", "bytes", "round trips", "failures")
	section.Table.Columns = append(section.Table.Columns, page.Column{Title: "step"})
	for _, track := range tracks {
		for i, point := range track.Points {
			if i > 0 && i < len(track.Points)-recentRuns && len(point.Steps) == 0 &&
				point.SDK == track.Points[i-1].SDK {
				section.Notes = []string{
					"Older runs without a step or a new SDK are left out of the table; --format json has them all.",
				}
				continue
			}
			section.Table.Rows = append(section.Table.Rows, historyRow(point, i == 0))
		}
	}
	for _, metric := range analysis.Metrics() {
		chart := h.chart(tracks, metric)
		marked := slices.ContainsFunc(chart.Lines, func(line page.Line) bool {
			return slices.ContainsFunc(line.Points, func(p page.Point) bool { return p.Marked })
		})
		if marked || metric == analysis.P50 || metric == analysis.Bytes {
			section.Charts = append(section.Charts, chart)
		}
	}
	return section
}

func historyRow(p history.Point, first bool) page.Row {
	ratio := units.Optional(p.P50Ratio, units.Times)
	value := func(metric analysis.Metric) string { return metric.Format(p.Values[metric]) }
	return page.Row{Break: first, Tone: verdictTones[p.Verdict], Cells: []string{
		p.Arm, cmp.Or(p.SDK, units.Missing), strconv.Itoa(p.Run + 1), value(analysis.P50), ratio,
		value(analysis.Bytes), value(analysis.RoundTrips), value(analysis.Failures), stepsOf(p),
	}}
}

func (h historyView) chart(tracks []*history.Track, metric analysis.Metric) page.Chart {
	chart := page.Chart{
		Title: metric.Label() + " over time",
		X:     page.Axis{Label: "run, oldest first"},
		Y:     page.Axis{Label: metric.Label() + " (" + metric.Info().Unit.Symbol + ")"},
	}
	if metric == analysis.P50 {
		chart.Y.Label = "p50 (× the baseline's)"
	}
	for i := range h.Runs {
		chart.X.Ticks = append(chart.X.Ticks, page.Tick{Value: float64(i + 1), Label: strconv.Itoa(i + 1)})
	}
	for _, track := range tracks {
		line := page.Line{Series: track.Arm}
		for _, point := range track.Points {
			value := point.Values[metric]
			if metric == analysis.P50 {
				value = point.P50Ratio
			} else if slices.Contains(point.Unsupported, metric) {
				value = nil
			}
			line.Points = append(line.Points, page.Point{
				X: float64(point.Run + 1), Y: *cmp.Or(value, new(math.NaN())),
				Marked: slices.ContainsFunc(point.Steps,
					func(step compare.Change) bool { return step.Metric == metric }),
			})
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

// suite has a case for each cell, which fails if its latest run is a step for the worse.
func (h historyView) suite() page.Suite {
	suite := page.Suite{Name: "bench history"}
	for _, track := range h.Cells {
		next, last := page.Case{Class: track.Arm, Name: placeOfTrack(track)}, len(track.Points)-1
		switch track.Points[last].Verdict {
		case compare.Worse:
			next.Failure = h.sentence(track, last)
		case compare.Undecided:
			next.Skipped = h.sentence(track, last)
		case "":
			next.Skipped = "There is nothing earlier to compare with."
		}
		suite.Cases = append(suite.Cases, next)
	}
	return suite
}

package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/history"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

const (
	// recentRuns is how many of the last runs a table shows, even if nothing changed.
	recentRuns = 10
	// mostSteps is how many steps the first screen lists.
	mostSteps = 10
)

// historyView lays a history out.
type historyView struct {
	*history.History
	// labels name the runs.
	labels []string
}

func newHistoryView(h *history.History) historyView { return historyView{h, runLabels(h)} }

// WriteHistory writes a history as table, markdown, html, json or junit.
func WriteHistory(w io.Writer, format string, h *history.History) error {
	if format == "junit" {
		return page.JUnit(w, newHistoryView(h).suite())
	}
	return writeResult(w, format, h, newHistoryView(h).page)
}

func (h historyView) page() page.Page {
	first, last := h.Runs[0].Header, h.Runs[len(h.Runs)-1].Header
	p := page.Page{
		Title:    "When did a cost change? The runs in " + h.Dir,
		Subtitle: fmt.Sprintf("%s, from %s to %s UTC", counted(len(h.Runs), "run"), startOf(first), startOf(last)),
		Answer:   h.answer(),
		Facts: append([]page.Fact{
			{Name: "A step is", Value: describeGate(h.Options) + "; or a fall of that size. " +
				"It is from one run to the next, and more than noise can explain. A slow creep makes no step: " +
				"to find one, run bench compare on the first run and the last."},
			{Name: "Latest run", Value: h.labels[len(h.Runs)-1] + ", which the lines below describe"},
		}, aboutJudged(last)...),
	}
	if len(h.Cells) == 0 {
		return p
	}
	// The chart that opens the page is of the latest step, or else of the first load.
	opening, metric := h.Cells[0], h.Cells[0].Gate[0]
	if steps := h.pointsWhere(isStep); len(steps) > 0 {
		opening, metric = steps[0].track, steps[0].Steps[0].Metric
	}
	var chart page.Section
	var loads []page.Section
	for _, tracks := range analysis.GroupBy(h.Cells, func(t *history.Track) string { return t.Latest.Key() }) {
		metrics := trendMetrics(tracks)
		if slices.Contains(tracks, opening) {
			chart = h.charts(tracks, metric)
			metrics = slices.DeleteFunc(metrics, func(m analysis.Metric) bool { return m == metric })
		}
		section := h.charts(tracks, metrics...)
		section.Table, section.Notes = h.figures(tracks)
		loads = append(loads, section)
	}
	steps, trends := h.stepSection(), h.trendSections()
	if p.Lead = []page.Section{chart, steps}; len(steps.Table.Rows) == 0 {
		p.Lead[1], trends = trends[0], trends[1:]
	}
	p.Sections = slices.Concat(warningSections(h.warnings()), trends, []page.Section{h.runSection()}, loads)
	return p
}

// warnings says why a point cannot be decided, which runs cannot be read, and what each run warned of, latest first.
func (h historyView) warnings() (warnings []string) {
	for _, p := range h.pointsWhere(func(p *history.Point) bool { return p.Reason != "" }) {
		warnings = append(warnings, h.labels[p.Run]+": "+p.Reason)
	}
	warnings = append(slices.Compact(warnings), h.Unreadable...)
	for i, run := range slices.Backward(h.Runs) {
		for _, warning := range run.WarningTexts {
			warnings = append(warnings, h.labels[i]+": "+warning)
		}
	}
	return warnings
}

// trackPoint is one point of a track.
type trackPoint struct {
	track *history.Track
	*history.Point
}

// pointsWhere returns some of the points that have a run before them, the latest first.
func (h historyView) pointsWhere(wanted func(*history.Point) bool) (points []trackPoint) {
	for _, track := range h.Cells {
		for i := 1; i < len(track.Points); i++ {
			if wanted(&track.Points[i]) {
				points = append(points, trackPoint{track, &track.Points[i]})
			}
		}
	}
	slices.SortStableFunc(points, func(a, b trackPoint) int { return b.Run - a.Run })
	return points
}

func isStep(p *history.Point) bool { return len(p.Steps) > 0 }

func (h historyView) answer() []string {
	all, steps := h.pointsWhere(func(*history.Point) bool { return true }), h.pointsWhere(isStep)
	verdict := fmt.Sprintf("No step change of more than %s was found in %d runs.", h.DescribeThresholds(), len(h.Runs))
	if len(all) == 0 {
		verdict = "No arm was measured under the same load in two runs, so there is no trend yet."
	} else if len(steps) > 0 {
		p, step := steps[0], steps[0].Steps[0]
		verdict = fmt.Sprintf("The latest step is in the run of %s UTC: %s got %s in %s.", startOf(h.Runs[p.Run].Header),
			nameOfTrack(p.track), step.Verdict, step.Label())
	}
	var doubts []string
	if open := h.pointsWhere(func(p *history.Point) bool { return p.Verdict == compare.Undecided }); len(open) > 0 {
		if len(steps) == 0 {
			verdict = fmt.Sprintf("Undecided: no step is proved in %d runs, and not every one is ruled out.", len(h.Runs))
		}
		doubts = append(doubts, fmt.Sprintf(
			"%d of %d changes from one run to the next are undecided, so a step could hide there.", len(open), len(all)))
	}
	if slices.ContainsFunc(h.Runs, func(r history.Entry) bool { return r.Machine != h.Runs[0].Machine }) {
		doubts = append(doubts, "The runs differ in machine or toolchain, which can move even relative costs.")
	}
	if slices.Contains(h.Gate, analysis.ColdStart) {
		doubts = append(doubts, compare.ColdStartCaveat)
	}
	return append([]string{verdict}, doubts...)
}

// nameOfTrack names a track in a sentence.
func nameOfTrack(t *history.Track) string {
	if t.Latest.Title == "" {
		return t.Arm
	}
	return t.Arm + " (" + t.Latest.Where() + ")"
}

// sentence tells of a point's steps, and of what else changed with them.
func (h historyView) sentence(p trackPoint) string {
	var clauses []string
	for _, step := range p.Steps {
		clause := changeClause(&step.Change)
		if step.Against != *p.Against {
			clause += ", since " + h.labels[step.Against]
		}
		clauses = append(clauses, clause)
	}
	text := fmt.Sprintf("From %s to %s, %s: %s.", h.labels[*p.Against], h.labels[p.Run], nameOfTrack(p.track),
		cmp.Or(strings.Join(clauses, "; "), verdictWord(p.Verdict)))
	if others := h.alsoChanged(p); len(others) > 0 {
		text += " Also changed: " + strings.Join(others, "; ") + "."
	}
	return text
}

// alsoChanged names what differs between a point and the one that it was judged against.
func (h historyView) alsoChanged(after trackPoint) (others []string) {
	points := after.track.Points
	before := points[slices.IndexFunc(points, func(p history.Point) bool { return p.Run == *after.Against })]
	for _, fact := range [][3]string{
		{"SDK", before.SDK, after.SDK}, {"protocol revision", before.Revision, after.Revision},
		{"bench", describeTool(h.Runs[before.Run].Tool), describeTool(h.Runs[after.Run].Tool)},
	} {
		if fact[1] != fact[2] {
			others = append(others, fact[0]+" "+cmp.Or(fact[1], "none")+" → "+cmp.Or(fact[2], "none"))
		}
	}
	if h.Runs[before.Run].Machine != h.Runs[after.Run].Machine {
		others = append(others, "the machine or toolchain")
	}
	return others
}

// stepSection lists the latest steps. The table of each load has them all.
func (h historyView) stepSection() page.Section {
	table := newTable([]string{"runs", "arm and load", "metric", "verdict"}, "before", "after", "change")
	table.Columns = append(table.Columns, page.Column{Title: "also changed"})
	section := page.Section{Title: "Steps, the latest first", Table: table}
	var multiples, lags bool
	for _, p := range h.pointsWhere(isStep) {
		for _, step := range p.Steps {
			was, is := step.Judged()
			before, after := step.Metric.Format(was), step.Metric.Format(is)
			if step.RatioBefore != nil && step.RatioAfter != nil {
				before, after = units.Times(*step.RatioBefore), units.Times(*step.RatioAfter)
			}
			row := table.Add(h.labels[step.Against]+" → "+h.labels[p.Run], nameOfTrack(p.track), step.Label(),
				string(step.Verdict), before, after, formatChange(step.Metric, step.Size),
				strings.Join(h.alsoChanged(p), "; "))
			row.Tone = verdictTones[step.Verdict]
			multiples, lags = multiples || step.RatioAfter != nil, lags || step.LagAfter != nil
		}
	}
	if rows := len(table.Rows); rows > mostSteps {
		table.Rows = table.Rows[:mostSteps]
		section.Notes = []string{fmt.Sprintf("%d older ones are in the table of each load.", rows-mostSteps)}
	}
	if multiples {
		section.Notes = append(section.Notes, driftNote)
	}
	if lags {
		section.Notes = append(section.Notes, withoutJobNote)
	}
	return section
}

func (h historyView) runSection() page.Section {
	table := page.NewTable("run", "started (UTC)", "folder", "plan", "remarks")
	for i, run := range slices.Backward(h.Runs) {
		table.Add(h.labels[i], startOf(run.Header), run.Dir, run.Plan, strings.Join(h.remarks(i), "; "))
	}
	return page.Section{Title: "Runs, the latest first", Table: table}
}

// remarks says what is new in a run.
func (h historyView) remarks(index int) (remarks []string) {
	run, before := h.Runs[index], h.Runs[max(index-1, 0)]
	if !run.Complete {
		remarks = append(remarks, "incomplete")
	}
	if run.Warnings > 0 {
		remarks = append(remarks, counted(run.Warnings, "warning"))
	}
	if run.Machine != before.Machine {
		remarks = append(remarks, fmt.Sprintf("another machine or toolchain (%s, %s)",
			cmp.Or(run.Machine.CPU, units.Missing), run.Machine.Go))
	}
	if run.Tool != before.Tool {
		remarks = append(remarks, "bench is now "+describeTool(run.Tool))
	}
	for _, track := range h.Cells {
		at, found := slices.BinarySearchFunc(track.Points, index,
			func(p history.Point, run int) int { return p.Run - run })
		if found && at > 0 && track.Points[at].SDK != track.Points[at-1].SDK {
			text := fmt.Sprintf("%s: SDK %s → %s", track.Arm, track.Points[at-1].SDK, track.Points[at].SDK)
			if !slices.Contains(remarks, text) {
				remarks = append(remarks, text)
			}
		}
	}
	return remarks
}

// suite has a case for each cell, which fails if its latest run is a step for the worse.
func (h historyView) suite() page.Suite {
	suite := page.Suite{Name: "bench history"}
	for _, track := range h.Cells {
		next := page.Case{Class: track.Arm, Name: track.Latest.Key()}
		switch last := (trackPoint{track, &track.Points[len(track.Points)-1]}); last.Verdict {
		case compare.Worse:
			next.Failure = h.sentence(last)
		case compare.Undecided:
			next.Skipped = strings.TrimSpace(h.sentence(last) + " " + last.Reason)
		case "":
			next.Skipped = "There is nothing earlier to compare with."
		}
		suite.Cases = append(suite.Cases, next)
	}
	return suite
}

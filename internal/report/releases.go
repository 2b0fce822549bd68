package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/releases"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// headline holds the metrics that stand side by side in a table of releases.
var headline = []analysis.Metric{
	analysis.P50, analysis.Bytes, analysis.CPU, analysis.AllocBytes, analysis.Memory, analysis.ColdStart,
	analysis.RetainedBytes, analysis.RetainedHandles, analysis.IdleCPU,
}

// releasesView lays out the releases of an SDK.
type releasesView struct {
	*releases.Result
	// measured are those without an error, and loads has one subject for each load that any of them has done.
	measured []releases.Release
	loads    []*compare.Subject
}

// writeReleases writes releases in one of the ResultFormats.
func writeReleases(w io.Writer, format string, r *releases.Result) error {
	v := releasesView{Result: r}
	v.measured = analysis.Filter(r.Releases, func(r releases.Release) bool { return r.Error == nil })
	shown := func(s *compare.Subject) bool { return s.Measured() && (s.Call == "" || !s.Condition.Untimed) }
	for _, same := range analysis.GroupBy(analysis.Filter(r.Run.Subjects, shown), (*compare.Subject).Key) {
		v.loads = append(v.loads, same[0])
	}
	if len(v.loads) == 0 {
		return errors.New("the run has measured nothing yet; finish it with bench run --resume")
	}
	return writeResult(w, format, r, func() page.Page { return v.page(page.IsChart(format)) })
}

// page has the charts of the headline and of each step. With everyChart, all others follow those.
func (v releasesView) page(everyChart bool) page.Page {
	p := page.Page{Title: "Which release changed a cost?", Subtitle: v.source(), Answer: v.answer()}
	for _, fact := range about(v.Run.Header) {
		p.Facts = append(p.Facts, page.Fact{Name: fact.Name, Value: fact.Value})
	}
	var loads, rest []page.Section
	for i, load := range v.loads {
		shown := page.Section{Title: v.title() + ": load " + quoted(load.Where())}
		others := shown
		for _, metric := range analysis.Metrics() {
			usual := load.Call == "" && (metric == analysis.P50 ||
				(i == 0 || load.Condition.Untimed) && slices.Contains(headline, metric))
			chart, stepped := v.chart(load, metric)
			if len(chart.Lines) == 0 {
				continue
			}
			if usual || stepped && tellsMore(metric) {
				shown.Charts = append(shown.Charts, chart)
			} else if everyChart {
				others.Charts = append(others.Charts, chart)
			}
		}
		shown.Table = v.table(load)
		loads, rest = append(loads, shown), append(rest, others)
	}
	first := loads[0]
	opening := min(len(first.Charts), 1)
	first.Charts, loads[0].Charts, loads[0].Table = first.Charts[:opening], first.Charts[opening:], nil
	first.Notes = []string{"▲ ▼: proved to differ from the release before by more than " + v.DescribeThresholds() + "."}
	steps, moreSteps := page.Section{Title: "The largest steps, under any load", Table: v.steps()}, page.Section{}
	if all := *steps.Table; len(all.Rows) > mostSteps {
		moreSteps, steps.Table.Rows = page.Section{Title: "Every step", Table: &all}, all.Rows[:mostSteps]
	}
	p.Lead = []page.Section{first, steps}
	p.Sections = slices.Concat([]page.Section{{Title: "Not measured", Items: v.errors(), Alert: true}},
		warningSections(v.Warnings), []page.Section{moreSteps, {Title: "Skipped loads", Items: v.skipped()}}, loads, rest)
	return p
}

// tellsMore leaves out the times that mostly repeat the median and p99.
func tellsMore(metric analysis.Metric) bool {
	return !slices.Contains([]analysis.Metric{analysis.P10, analysis.P90, analysis.P95, analysis.ResultLag}, metric)
}

func (v releasesView) title() string {
	arm := v.Run.Header.Plan.Arms[0]
	name := cmp.Or(arm.Library, "The "+ProtocolTitle(arm.Protocol)+" SDK")
	return fmt.Sprintf("%s for %s, release by release", name, capitalised(string(cmp.Or(arm.Runtime, plan.Go))))
}

// source says in one line what ran where.
func (v releasesView) source() string {
	header := v.Run.Header
	last := header.Servers[len(header.Servers)-1]
	what := cmp.Or(last.RuntimeVersion, last.Go)
	if options := header.UnusualOptions[last.Arm]; len(options) > 0 {
		what += " (" + strings.Join(options, ", ") + ")"
	}
	text := fmt.Sprintf("wirecost, %s: %s on %s; %s", header.Started.UTC().Format(time.DateOnly), what,
		ranOn(header.Machine), roundsBetween(v.Run.StoredRounds()))
	if slices.ContainsFunc(v.Run.Cells, func(c analysis.Cell) bool { return c.Disturbed != nil }) {
		text += "; the machine was busy"
	}
	return text
}

func (v releasesView) answer() (answer []string) {
	var worse, better []string
	open := 0
	for _, release := range v.measured {
		seen := map[compare.Verdict]bool{}
		for _, f := range figuresOf(release) {
			seen[*f.Verdict] = seen[*f.Verdict] || f.IsStep() || slices.Contains(v.Gate, f.Metric)
		}
		if seen[compare.Worse] {
			worse = append(worse, release.Version)
		}
		if seen[compare.Better] {
			better = append(better, release.Version)
		}
		if seen[compare.Undecided] {
			open++
		}
	}
	list := func(versions []string) string { return cmp.Or(english.WordSeries(versions, "and"), "no release") }
	answer = []string{fmt.Sprintf("Some cost rose in %s; some cost fell in %s.", list(worse), list(better))}
	if len(v.measured) == 1 {
		answer[0] = "Only " + v.measured[0].Version + " was measured, so nothing is compared."
	} else if len(worse)+len(better) == 0 {
		answer[0] = "No step was proved in " + counted(len(v.measured), "release") + "."
	}
	var more []string
	for _, release := range v.measured {
		if release.NewRevision {
			more = append(more, fmt.Sprintf("%s moves to protocol revision %s, so its step is not the SDK's alone.",
				release.Version, release.Revision))
		}
	}
	if open > 0 {
		more = append(more, fmt.Sprintf("In %s, noise leaves room for a further rise.", counted(open, "release")))
	}
	if !v.Complete {
		more = append(more, "The run is incomplete.")
	}
	if len(more) > 0 {
		answer = append(answer, strings.Join(more, " "))
	}
	return answer
}

// figuresOf returns a release's figures that have a verdict, under all loads.
func figuresOf(release releases.Release) (all []releases.Figure) {
	for _, load := range release.Loads {
		all = append(all, analysis.Filter(load.Metrics,
			func(f releases.Figure) bool { return f.Verdict != nil && tellsMore(f.Metric) })...)
	}
	return all
}

var stepMarks = map[compare.Verdict]string{compare.Worse: "▲", compare.Better: "▼"}

// table has a row for each release, and a column for each metric of the headline that any has.
func (v releasesView) table(load *compare.Subject) *page.Table {
	figure := func(r releases.Release, metric analysis.Metric) *releases.Figure { return r.Figure(load.Key(), metric) }
	metrics := analysis.Filter(headline, func(metric analysis.Metric) bool {
		return slices.ContainsFunc(v.measured, func(r releases.Release) bool { return figure(r, metric) != nil })
	})
	table := newTable([]string{"release", "revision"}, analysis.Distinct(metrics, analysis.Metric.Label)...)
	table.Columns[0].Label = true
	for _, release := range v.Releases {
		row := table.Add(release.Version, release.Revision)
		if row.Break, row.Tones = release.NewRevision, map[int]page.Tone{}; release.Error != nil {
			row.Cells[1], row.Tone = "not measured", page.Doubtful
		}
		for _, metric := range metrics {
			text := units.Missing
			if f := figure(release, metric); f != nil {
				if text = metric.Format(&f.Value); f.Lag {
					text = "lag " + text
				}
				if f.IsStep() {
					text = stepMarks[*f.Verdict] + " " + text
					row.Tones[len(row.Cells)] = verdictTones[*f.Verdict]
				}
			}
			row.Cells = append(row.Cells, text)
		}
	}
	return table
}

// steps has a row for each metric that a release moved one way, with the largest of its changes. The largest is first.
func (v releasesView) steps() *page.Table {
	type step struct {
		version string
		releases.Figure
		loads int
	}
	size := func(f releases.Figure) float64 { return math.Abs(math.Log1p(max(f.Weight, -0.99))) }
	var all []step
	for _, release := range v.measured {
		steps := analysis.Filter(figuresOf(release), func(f releases.Figure) bool { return f.IsStep() })
		for _, same := range analysis.GroupBy(steps, func(f releases.Figure) string {
			return string(f.Metric) + string(*f.Verdict)
		}) {
			most := slices.MaxFunc(same, func(a, b releases.Figure) int { return cmp.Compare(size(a), size(b)) })
			all = append(all, step{release.Version, most, len(same)})
		}
	}
	slices.SortStableFunc(all, func(a, b step) int { return cmp.Compare(size(b.Figure), size(a.Figure)) })
	table := newTable([]string{"release", "metric", "most under"}, "change", "loads")
	for _, s := range all {
		load := v.loads[slices.IndexFunc(v.loads, func(l *compare.Subject) bool { return l.Key() == s.Condition })]
		row := table.Add(s.version, s.Metric.Label(), load.Where(),
			stepMarks[*s.Verdict]+" "+stepSize(s.Metric, s.Change), fmt.Sprint(s.loads))
		row.Tone = verdictTones[*s.Verdict]
	}
	return table
}

// errors tells each reason once.
func (v releasesView) errors() (items []string) {
	failed := analysis.Filter(v.Releases, func(r releases.Release) bool { return r.Error != nil })
	for _, same := range analysis.GroupBy(failed, func(r releases.Release) string { return *r.Error }) {
		versions := analysis.Distinct(same, func(r releases.Release) string { return r.Version })
		items = append(items, strings.Join(versions, ", ")+": "+*same[0].Error)
	}
	return items
}

func (v releasesView) skipped() (items []string) {
	skipped := analysis.Filter(v.Run.Subjects, func(s *compare.Subject) bool { return s.Skip != "" })
	for _, same := range analysis.GroupBy(skipped, func(s *compare.Subject) string { return s.Skip }) {
		items = append(items, fmt.Sprintf("%s in %s: %s",
			strings.Join(analysis.Distinct(same, (*compare.Subject).Where), ", "),
			strings.Join(analysis.Distinct(same, func(s *compare.Subject) string { return s.Arm.Name }), ", "),
			same[0].Skip))
	}
	return items
}

// chart also reports whether any release made a step. A release that was lost between two others stays on the axis.
func (v releasesView) chart(load *compare.Subject, metric analysis.Metric) (_ page.Chart, stepped bool) {
	chart := trendChart{metric: metric, along: "release"}
	var key []string
	packages := analysis.Distinct(v.Run.Header.Servers, func(s store.Server) string { return s.SDK })
	line := trendLine{name: strings.Join(slices.Compact(packages), ", then ")}
	for _, release := range v.Releases {
		if release.Error != nil && len(chart.stops) == 0 {
			continue
		}
		point := trendPoint{stop: len(chart.stops)}
		if chart.stops = append(chart.stops, release.Version); release.Error != nil {
			key = append(key, release.Version+" could not be measured.")
		}
		if f := release.Figure(load.Key(), metric); f != nil {
			point.value, point.Bounds, point.change = &f.Value, f.Bounds, f.Change
			point.threshold, chart.levelled = f.Threshold, chart.levelled || f.Levelled
			point.verdict, chart.lag, stepped = *cmp.Or(f.Verdict, &point.verdict), f.Lag, stepped || f.IsStep()
		}
		if release.NewRevision {
			point.news = "protocol " + release.Revision
		}
		line.points = append(line.points, point)
	}
	chart.lines = []trendLine{line}
	drawn := chart.draw(v.source())
	drawn.Note = "The load on each release's server: " + strings.Replace(
		describeLoad([]plan.Condition{v.Run.ConditionOf(load)}, true), ", with the arms taking turns and no pause", "",
		1) + "."
	if len(drawn.Dividers) > 0 {
		key = append(key, "At a dashed line the protocol changes too, so that step is not the SDK's alone.")
	}
	if p := &v.Run.Header.Plan; p.SettleFor > 0 && p.Arms[0].HasJIT() {
		key = append(key, "Each was warmed for up to "+duration(p.SettleFor)+", and may get faster after that.")
	}
	if !stepped && len(v.measured) > 1 {
		key = append(key, "No step was proved.")
	}
	drawn.Key = append(drawn.Key, key...)
	return drawn, stepped
}

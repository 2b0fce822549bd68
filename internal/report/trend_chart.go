package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// trendChart draws one metric from release to release, or from run to run. It is made to be read without its page.
type trendChart struct {
	metric analysis.Metric
	// stops name the places on the axis, the oldest first, and along says what they are.
	stops []string
	along string
	lines []trendLine
	// ratio says that the values are multiples of a baseline's, and lag that they leave out the job's own length.
	ratio, lag bool
	// levelled says that the machine's drift is taken out of the values.
	levelled bool
}

type trendLine struct {
	name   string
	points []trendPoint
}

type trendPoint struct {
	stop  int
	value *float64
	analysis.Bounds
	// change and verdict are against the point before.
	change    *float64
	verdict   compare.Verdict
	threshold compare.Threshold
	// news, if set, names what else is different from this point on.
	news string
}

// draw has no lines if no point has a value.
func (t trendChart) draw(source string) page.Chart {
	unit, size := t.unit()
	if t.lag {
		unit += ", less the job's own length"
	}
	chart := page.Chart{
		Title: t.metric.Label(), Source: source,
		X:   page.Axis{Label: t.along, Named: true},
		Y:   page.Axis{Label: unit + "; lower is better", Zero: true},
		Key: []string{"Bars are 95% intervals; a dot hides a short one."},
	}
	if t.levelled {
		chart.Key[0] = "Bars are 95% intervals, without the machine's drift; a dot hides a short one."
	}
	if info := t.metric.Info(); info.Quantile > 0 {
		chart.Title += ": " + info.Gloss
	} else {
		meaning, _, _ := strings.Cut(info.Help+" ", ". ")
		chart.Title += ": " + strings.ToLower(meaning[:1]) + meaning[1:]
	}
	for i, stop := range t.stops {
		chart.X.Ticks = append(chart.X.Ticks, page.Tick{Value: float64(i), Label: stop})
	}
	explain := func(text string) {
		if !slices.Contains(chart.Key, text) {
			chart.Key = append(chart.Key, text)
		}
	}
	for _, line := range t.lines {
		drawn := page.Line{Series: line.name}
		for _, p := range line.points {
			next := page.Point{X: float64(p.stop), Y: *cmp.Or(p.value, new(math.NaN())) / size}
			if p.Low != nil && p.High != nil {
				next.Low, next.High = *p.Low/size, *p.High/size
			}
			if p.verdict == compare.Worse || p.verdict == compare.Better {
				next.Marked, next.Tone, next.Label = true, verdictTones[p.verdict], stepSize(t.metric, p.change)
				explain("A ring marks a proved step.")
			} else if p.change != nil && p.threshold > 0 && math.Abs(*p.change) > float64(p.threshold) {
				next.Label = stepSize(t.metric, p.change) + "?"
				explain("A step with ? may be noise.")
			}
			divider := page.Tick{Value: next.X - 0.5, Label: p.news}
			if p.news != "" && !slices.Contains(chart.Dividers, divider) {
				chart.Dividers = append(chart.Dividers, divider)
			}
			drawn.Points = append(drawn.Points, next)
		}
		if slices.ContainsFunc(line.points, func(p trendPoint) bool { return p.value != nil }) {
			chart.Lines = append(chart.Lines, drawn)
		}
	}
	return chart
}

// unit returns a unit that suits the largest value, and its size in the metric's own.
func (t trendChart) unit() (name string, size float64) {
	most := 0.0
	for _, line := range t.lines {
		for _, p := range line.points {
			most = max(most, *cmp.Or(p.value, &most))
		}
	}
	switch symbol := t.metric.Info().Unit.Symbol; {
	case t.ratio:
		return "× the baseline's", 1
	case t.metric == analysis.IdleCPU:
		return "% of a core", 0.01
	case symbol == units.Time.Symbol && most >= 1e3:
		return "ms", 1e3
	case symbol == units.Size.Symbol && most >= 1<<20:
		return "MiB", 1 << 20
	case symbol == units.Size.Symbol && most >= 10<<10:
		return "KiB", 1 << 10
	default:
		return symbol, 1
	}
}

// stepSize writes a change in whole percent, or as a multiple from three times on.
func stepSize(metric analysis.Metric, change *float64) string {
	switch {
	case change == nil || metric == analysis.Failures || metric.Info().NearZero:
		return formatChange(metric, change)
	case *change >= 2:
		return fmt.Sprintf("%.1f×", 1+*change)
	}
	return fmt.Sprintf("%+.0f%%", 100**change)
}

// ranOn says in a few words where a run took place.
func ranOn(m store.Machine) string {
	return fmt.Sprintf("%s of %s, %s/%s", counted(m.Cores, "core"), cmp.Or(m.CPU, "an unnamed CPU"), m.OS, m.Arch)
}

package page

import (
	"cmp"
	"math"
	"slices"

	"wirecost/internal/analysis/units"
)

// chartRow is an Interval or a Bar after layout.
type chartRow struct {
	// Hint is the row in words, for a pointer or a screen reader.
	Hint, Label, Value string
	// Above puts the label over the marks, because it is too long to stand beside them.
	Above bool
	Y     float64
	Style seriesStyle

	Boxes   []box
	Whisker *box
	Dots    []dot
}

func (f *figure) intervals(c Chart, l *seriesStyles) {
	var values []float64
	if !c.X.Log {
		values = append(values, 0)
	}
	for _, entry := range c.Intervals {
		values = append(values, entry.Value, entry.Low, entry.High)
	}
	if c.Band != nil {
		values = append(values, c.Band.Low, c.Band.High)
	}
	x := newScale(c.X, values)
	if c.Band != nil && units.Finite(c.Band.Low+c.Band.High) {
		f.Band = new(x.span(c.Band.Low, c.Band.High))
		f.Band.Opacity = 0.3
		f.Legend = []legendEntry{{Name: c.Band.Label, Style: neutral, Opacity: f.Band.Opacity}}
	}
	for _, entry := range c.Intervals {
		row := newRow(cmp.Or(entry.Label, entry.Series), entry.Value, l.of(entry.Series))
		if units.Finite(entry.Value) {
			row.Dots = []dot{{X: x.percent(entry.Value)}}
		}
		if units.Finite(entry.Low + entry.High) {
			row.Whisker = new(x.span(entry.Low, entry.High))
			row.Hint += " (" + units.Count(entry.Low) + " to " + units.Count(entry.High) + ")"
		}
		f.Rows = append(f.Rows, row)
	}
	f.stack(c.X, x)
}

func (f *figure) bars(c Chart, l *seriesStyles) {
	var values []float64
	for _, bar := range c.Bars {
		values = append(values, bar.edges()...)
	}
	if c.X.Log && !slices.ContainsFunc(values, func(v float64) bool { return v < 0 }) {
		// Zero is off a logarithmic axis, so bars start a little below the shortest.
		values = slices.DeleteFunc(values, func(v float64) bool { return v == 0 || !units.Finite(v) })
		if len(values) > 0 {
			values = append(values, slices.Min(values)/2)
		}
	} else {
		values = append(values, 0)
	}
	x := newScale(c.X, values)

	// A bar keeps the colour of its series, and its parts fade one by one.
	opacity := func(part int) float64 {
		return hundredths(1 - 0.72*float64(part)/float64(max(len(c.Parts)-1, part, 1)))
	}
	for part, name := range c.Parts {
		f.Legend = append(f.Legend, legendEntry{Name: name, Style: neutral, Opacity: opacity(part)})
	}
	for _, bar := range c.Bars {
		edges := bar.edges()
		total := math.NaN()
		if len(bar.Values) > 0 {
			total = edges[len(edges)-1] - bar.Start
		}
		row := newRow(cmp.Or(bar.Label, bar.Series), total, l.of(bar.Series))
		for part, value := range bar.Values {
			if part < len(c.Parts) {
				row.Hint += "; " + c.Parts[part] + " " + units.Count(value)
			}
			if value != 0 && units.Finite(edges[part+1]) {
				shape := x.span(edges[part], edges[part+1])
				shape.Opacity = opacity(part)
				row.Boxes = append(row.Boxes, shape)
			}
		}
		f.Rows = append(f.Rows, row)
	}
	f.stack(c.X, x)
}

// edges returns where the bar starts and where each of its parts ends.
func (b Bar) edges() []float64 {
	edges := []float64{b.Start}
	for i, value := range b.Values {
		edges = append(edges, edges[i]+value)
	}
	return edges
}

// span returns the box between two values, widened if it would be too thin to see.
func (s scale) span(from, to float64) box {
	left, right := s.percent(min(from, to)), s.percent(max(from, to))
	return box{X: left, Width: max(hundredths(right-left), 0.25)}
}

// End is where the box ends.
func (b box) End() float64 { return hundredths(b.X + b.Width) }

func newRow(label string, value float64, style seriesStyle) chartRow {
	text := units.Count(value)
	return chartRow{Hint: label + ": " + text, Label: shorten(label, 44), Value: text, Style: style}
}

// stack sets the rows one under another, and makes room for their labels and values.
func (f *figure) stack(axis Axis, x scale) {
	const widestBeside = 19 * glyphWidth
	above := slices.ContainsFunc(f.Rows, func(r chartRow) bool { return textWidth(r.Label) > widestBeside })
	for i := range f.Rows {
		row := &f.Rows[i]
		if row.Above = above; above {
			f.PlotHeight += 14
		} else {
			f.Left = max(f.Left, textWidth(row.Label)+16)
		}
		row.Y = f.PlotHeight + 13
		f.PlotHeight += 26
		// An axis with ticks of its own may be in other units than the values.
		if len(axis.Ticks) > 0 {
			row.Value = ""
		}
		f.Right = max(f.Right, textWidth(row.Value)+14)
	}
	f.addXAxis(x)
}

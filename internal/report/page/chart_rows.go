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
	// LabelAbove and ValueAbove put a text over the marks, because it would leave them too little room.
	LabelAbove, ValueAbove bool
	Y                      float64
	Style                  seriesStyle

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
		f.Legend = []legendEntry{{Name: c.Band.Label, Band: true}}
	}
	for _, entry := range c.Intervals {
		row := newRow(cmp.Or(entry.Label, entry.Series), cmp.Or(entry.Text, c.format(entry.Value)),
			l.ofRow(c, entry.Series, entry.Tone))
		if units.Finite(entry.Value) {
			row.Dots = []dot{{X: x.percent(entry.Value)}}
		}
		if units.Finite(entry.Low + entry.High) {
			row.Whisker = new(x.span(entry.Low, entry.High))
			if entry.Text == "" {
				row.Hint += " (" + c.format(entry.Low) + " to " + c.format(entry.High) + ")"
			}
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

	for part, name := range c.Parts {
		style := seriesStyle{Colour: palette[part%len(palette)]}
		f.Legend = append(f.Legend, legendEntry{Name: name, Style: style, Part: true})
	}
	for _, bar := range c.Bars {
		edges := bar.edges()
		total := math.NaN()
		if len(bar.Values) > 0 {
			total = edges[len(edges)-1] - bar.Start
		}
		row := newRow(cmp.Or(bar.Label, bar.Series), cmp.Or(bar.Text, c.format(total)),
			l.ofRow(c, bar.Series, bar.Tone))
		for part, value := range bar.Values {
			colour := row.Style.Colour
			if part < len(c.Parts) {
				row.Hint += "; " + c.Parts[part] + " " + c.format(value)
				colour = f.Legend[part].Style.Colour
			}
			if value != 0 && units.Finite(edges[part+1]) {
				shape := x.span(edges[part], edges[part+1])
				shape.Colour = colour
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

func (c Chart) format(value float64) string {
	if c.Unit == nil || !units.Finite(value) {
		return units.Count(value)
	}
	return c.Unit(value)
}

func newRow(label, value string, style seriesStyle) chartRow {
	return chartRow{Hint: label + ": " + value, Label: oneLine(label), Value: shorten(value, 150), Style: style}
}

// stack sets the rows one under another, and makes room for their labels and values.
func (f *figure) stack(axis Axis, x scale) {
	// Text stands beside the marks only if that leaves them half of the figure.
	const gap, leastShare = 12, 0.5
	var labels, values float64
	for i := range f.Rows {
		row := &f.Rows[i]
		// An axis with ticks of its own may be in other units than the values.
		if len(axis.Ticks) > 0 {
			row.Value = ""
		}
		labels = max(labels, textWidth(row.Label)+gap)
		values = max(values, math.Ceil(boldness*textWidth(row.Value))+gap)
	}
	labelAbove := labels+values > (1-leastShare)*f.room.narrow
	valueAbove := labelAbove && labels+values <= f.room.narrow
	if !labelAbove {
		f.Left = labels
	}
	if !valueAbove {
		f.Right = values
	}
	for i := range f.Rows {
		row := &f.Rows[i]
		if row.LabelAbove, row.ValueAbove = labelAbove, valueAbove; labelAbove {
			f.PlotHeight += 16
		}
		row.Label, row.Y = shorten(row.Label, f.room.narrow), f.PlotHeight+13
		f.PlotHeight += 26
	}
	f.addXAxis(x)
}

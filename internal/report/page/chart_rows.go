package page

import (
	"cmp"
	"math"

	"wirecost/internal/analysis/units"
)

// chartRow is an Interval or a Bar after layout.
type chartRow struct {
	// Hint is the row in words, for a pointer or a screen reader.
	Hint, Label, Value string
	// Y is in percent of the plot's height.
	Y     float64
	Style seriesStyle

	Boxes   []box
	Whisker *box
	Dots    []dot
}

func (f *figure) intervals(c Chart, l *seriesStyles) {
	values := []float64{0}
	for _, entry := range c.Intervals {
		values = append(values, entry.Value, entry.Low, entry.High)
	}
	if c.Band != nil {
		values = append(values, c.Band.Low, c.Band.High)
	}
	x := newScale(Axis{}, values)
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
	f.stack(x)
}

func (f *figure) bars(c Chart, l *seriesStyles) {
	values := []float64{0}
	for _, bar := range c.Bars {
		values = append(values, bar.edges()...)
	}
	x := newScale(Axis{}, values)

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
	f.stack(x)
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

// widestValue, in pixels, has room for a figure with both ends of its interval.
const widestValue = 210

func newRow(label, value string, style seriesStyle) chartRow {
	return chartRow{Hint: label + ": " + value, Label: oneLine(label), Value: shorten(value, widestValue), Style: style}
}

// stacking is how a page makes room for the marks where a figure is narrow: it moves the labels of the rows above them.
type stacking struct {
	// Class tells the style sheet below which width to do so, and whether the values move too.
	Class string
	// Left and Right are then the margins.
	Left, Right float64
}

// stack sets the rows one under another, and makes room for their labels and values.
func (f *figure) stack(x scale) {
	const rowHeight, gap, leastPlot = 26, 12, 170
	var labels, values float64
	for i := range f.Rows {
		row := &f.Rows[i]
		row.Label, row.Y = shorten(row.Label, roomInPage.narrow), hundredths(100*(float64(i)+0.5)/float64(len(f.Rows)))
		labels = max(labels, textWidth(row.Label)+gap)
		values = max(values, math.Ceil(boldness*textWidth(row.Value))+gap)
	}
	f.Left, f.Right, f.PlotHeight = labels, values, float64(rowHeight*len(f.Rows))
	if f.room.narrow-labels-values >= leastPlot || f.room != roomInPage {
		f.addXAxis(x)
		return
	}

	f.Stacking = &stacking{Class: "stacks"}
	f.Stacking.Left, f.Stacking.Right = overhang(x.ticks)
	beside := f.room.wide
	if f.Wide = beside-labels-values < leastPlot; f.Wide {
		f.Stacking.Class, beside = "stacks-early", wholeRow
		if besideTable-labels-values >= leastPlot {
			f.Stacking.Class, beside = "stacks-soon", besideTable
		}
	}
	if labels+values <= f.room.narrow {
		f.Stacking.Class += " values-above"
	} else {
		f.Stacking.Right = max(f.Stacking.Right, values)
	}
	// The ticks must fit both layouts.
	beside = min(beside, f.room.narrow-f.Stacking.Left-f.Stacking.Right+labels+values)
	f.room = room{beside, beside}
	f.addXAxis(x)
}

package page

import (
	"fmt"
	"math"
	"slices"

	"wirecost/internal/analysis/units"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// A figure is laid out in pixels downwards and in percent across. The browser
// can then stretch it to any width while its text keeps its size.
type figure struct {
	Title, XLabel, YLabel string
	// Left and Right are the margins that hold the labels beside the plot.
	Left, Right        float64
	PlotHeight, Height float64

	XTicks, YTicks []gridLine
	Band           *box
	Rows           []chartRow
	Curves         []curve
	Legend         []legendEntry
}

// The measures of a figure, in pixels.
const (
	glyphWidth = 7
	tickSpace  = 22
	// A figure is about this wide on a phone, and at least this wide otherwise.
	narrowFigure, wideFigure = 328, 420
)

type gridLine struct {
	At    float64
	Label string
	Zero  bool
	// Roomy marks a label that a narrow screen leaves out.
	Roomy bool
}

type box struct{ X, Width, Opacity float64 }

type legendEntry struct {
	Name  string
	Style seriesStyle
	// Opacity is that of a shaded area, and zero for a line.
	Opacity float64
}

// seriesStyle tells one series from the others.
type seriesStyle struct{ Colour, Dashes, Marker string }

var (
	// The colours of Okabe and Ito without black and yellow, which vanish on
	// one background or the other, and with a grey.
	palette = []string{"#0a7cc0", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8c8c8c"}
	dashes  = []string{"none", "7 4", "2 3", "10 3 2 3"}
	markers = []string{
		"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
		"M-3.5-3.5h7v7h-7z",
		"M0-5 5 0 0 5-5 0z",
		"M0-5 5 4H-5z",
		"M0 5 5-4H-5z",
	}
	neutral = seriesStyle{Colour: "#7a8594", Dashes: dashes[0], Marker: markers[0]}
)

// seriesStyles gives each series its style, in the order in which they were first named.
type seriesStyles struct{ names []string }

func (l *seriesStyles) of(series string) seriesStyle {
	if series == "" {
		return neutral
	}
	if !slices.Contains(l.names, series) {
		l.names = append(l.names, series)
	}
	n := slices.Index(l.names, series)
	return seriesStyle{palette[n%len(palette)], dashes[n/len(palette)%len(dashes)], markers[n%len(markers)]}
}

// layOut returns nil for a chart with nothing in it.
func (l *seriesStyles) layOut(c Chart) *figure {
	f := &figure{Title: c.Title, XLabel: c.X.Label}
	switch {
	case len(c.Intervals) > 0:
		f.intervals(c, l)
	case len(c.Bars) > 0:
		f.bars(c, l)
	default:
		f.lines(c, l)
	}
	if len(f.Rows)+len(f.Curves) == 0 {
		return nil
	}
	f.Height = f.PlotHeight + tickSpace
	return f
}

// addXAxis adds the horizontal axis, and widens the margins for its outer labels.
func (f *figure) addXAxis(x scale) {
	ticks := slices.Clone(x.ticks)
	for i := range ticks {
		ticks[i].Label = shorten(ticks[i].Label, 16)
	}
	size := func(t Tick) float64 { return textWidth(t.Label) + 6 }
	if len(ticks) > 0 {
		f.Left, f.Right = max(f.Left, size(ticks[0])/2), max(f.Right, size(ticks[len(ticks)-1])/2)
	}
	wide := x.legible(wideFigure-f.Left-f.Right, size, ticks)
	narrow := x.legible(narrowFigure-f.Left-f.Right, size, wide)
	for _, tick := range wide {
		f.XTicks = append(f.XTicks, gridLine{
			At: x.percent(tick.Value), Label: tick.Label,
			Zero: tick.Value == 0 && len(f.Curves) == 0, Roomy: !slices.Contains(narrow, tick),
		})
	}
}

func (s scale) percent(value float64) float64 { return hundredths(100 * s.share(value)) }

func hundredths(n float64) float64 { return math.Round(100*n) / 100 }

func textWidth(text string) float64 { return glyphWidth * float64(twwidth.Width(text)) }

// shorten cuts the middle out of a label, since names tend to differ at their ends.
func shorten(label string, columns int) string {
	label = oneLine(label)
	runes := []rune(label)
	for keep := min(len(runes), columns) / 2; twwidth.Width(label) > columns; keep-- {
		label = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
	}
	return label
}

// curve is a Line after layout.
type curve struct {
	Name  string
	Style seriesStyle
	// Path is in percent across and pixels down.
	Path string
	Dots []dot
}

type dot struct {
	X, Y   float64
	Marked bool
}

func (p Point) drawable() bool { return units.Finite(p.X) && units.Finite(p.Y) }

func (f *figure) lines(c Chart, l *seriesStyles) {
	const inset = 8
	f.YLabel, f.PlotHeight = c.Y.Label, 230
	if len(c.Lines) > len(palette) {
		f.PlotHeight = 320
	}
	var xs, ys []float64
	for _, line := range c.Lines {
		for _, point := range line.Points {
			if point.drawable() {
				xs, ys = append(xs, point.X), append(ys, point.Y)
			}
		}
	}
	x, y := newScale(c.X, xs), newScale(c.Y, ys)
	down := func(value float64) float64 {
		return math.Round(10*(f.PlotHeight-y.share(value)*(f.PlotHeight-inset))) / 10
	}
	for _, tick := range y.legible(f.PlotHeight, func(Tick) float64 { return tickSpace }, y.ticks) {
		label := shorten(tick.Label, 12)
		f.YTicks = append(f.YTicks, gridLine{At: down(tick.Value), Label: label, Zero: tick.Value == 0})
		f.Left = max(f.Left, textWidth(label)+10)
	}
	for _, line := range c.Lines {
		if next := trace(line, x.percent, down); next.Path != "" {
			next.Style = l.of(line.Series)
			f.Curves = append(f.Curves, next)
			if line.Series != "" {
				f.Legend = append(f.Legend, legendEntry{Name: line.Series, Style: next.Style})
			}
		}
	}
	f.Right = inset
	f.addXAxis(x)
}

// trace lays out a line, with a gap at each point that is not a number. A long line gets a marker only now and then,
// and wherever a point would otherwise not show.
func trace(line Line, across, down func(float64) float64) curve {
	const mostDots = 16
	c := curve{Name: line.Series}
	stride := 1 + len(line.Points)/mostDots
	for i, point := range line.Points {
		if !point.drawable() {
			continue
		}
		at := dot{across(point.X), down(point.Y), point.Marked}
		starts := i == 0 || !line.Points[i-1].drawable()
		verb := "L"
		if starts {
			verb = "M"
		}
		c.Path += fmt.Sprint(verb, at.X, at.Y)
		if starts || point.Marked || i%stride == 0 {
			c.Dots = append(c.Dots, at)
		}
	}
	return c
}

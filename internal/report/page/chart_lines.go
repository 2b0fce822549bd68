package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis/units"
)

// curve is a Line after layout.
type curve struct {
	Name  string
	Style seriesStyle
	// Strokes are the pieces of the line between its gaps.
	Strokes [][]dot
	Dots    []dot
	// Whiskers hold the two ends of each interval.
	Whiskers [][2]dot
	// End is nil unless the chart names its lines where they end.
	End *lineEnd
}

// dot is a place in percent across and pixels down. Ring is the colour of the ring around a marked point.
type dot struct {
	X, Y float64
	Ring string
}

// lineEnd is a name in the right margin, joined to the last point of its line.
type lineEnd struct {
	From  dot
	Y     float64
	Label string
}

const (
	// mostUnnamed is how many lines a legend alone tells apart.
	mostUnnamed = 5
	// nameSpace is the height of a name at the end of a line, and leaderWidth the room before it, in pixels.
	nameSpace, leaderWidth = 17, 32
	widestName             = 176
	// mostNamedDots is the most points of a line that all get a marker, where each has a name.
	mostNamedDots = 60
)

func (p Point) drawable() bool { return units.Finite(p.X) && units.Finite(p.Y) }

func (f *figure) lines(c Chart, l *seriesStyles) {
	const inset = 10
	lines := slices.DeleteFunc(slices.Clone(c.Lines),
		func(line Line) bool { return !slices.ContainsFunc(line.Points, Point.drawable) })
	many, mostDots := len(lines) > mostUnnamed, 9
	f.YLabel, f.PlotHeight, f.Right = c.Y.Label, 230, inset
	if many {
		f.PlotHeight, mostDots = max(320, float64(len(lines)+1)*nameSpace), 4
	}
	var xs, ys []float64
	headroom := float64(inset)
	for _, line := range lines {
		for _, point := range line.Points {
			if point.drawable() {
				xs, ys = append(xs, point.X), append(ys, point.Y)
			}
			if point.drawable() && point.Low < point.High {
				// One wide interval must not flatten the line, so it may run off the chart.
				ys = append(ys, min(point.High, point.Y+math.Abs(point.Y)/2))
			}
			if point.Label != "" {
				headroom = remarkRoom + 2
			}
		}
	}
	x, y := newScale(c.X, xs), newScale(c.Y, ys)
	down := func(value float64) float64 { return tenths(f.PlotHeight - y.share(value)*(f.PlotHeight-headroom)) }
	for _, tick := range y.legible(f.PlotHeight, func(Tick) float64 { return tickSpace }, y.ticks) {
		label := shorten(tick.Label, 84)
		f.YTicks = append(f.YTicks, gridLine{At: down(tick.Value), Label: label, Zero: tick.Value == 0})
		f.Left = max(f.Left, textWidth(label)+12)
	}
	for _, line := range lines {
		if c.X.Named {
			mostDots = mostNamedDots
		}
		next := trace(line, mostDots, x.percent, down)
		next.Style = l.of(line.Series)
		f.Curves = append(f.Curves, next)
	}
	if many {
		f.nameEnds()
	}
	for _, curve := range f.Curves {
		if curve.Name != "" {
			f.Legend = append(f.Legend, legendEntry{Name: curve.Name, Style: curve.Style})
		}
	}
	f.addXAxis(x)
	f.addRemarks(c, x.percent, down)
}

// trace lays out a line, with a gap at each point that is not a number. A long line gets a marker only now and then,
// and wherever a point would otherwise not show.
func trace(line Line, mostDots int, across, down func(float64) float64) curve {
	c := curve{Name: cmp.Or(line.Label, line.Series)}
	stride := 1 + len(line.Points)/mostDots
	for i, point := range line.Points {
		if !point.drawable() {
			continue
		}
		at := dot{X: across(point.X), Y: down(point.Y)}
		if point.Low < point.High {
			c.Whiskers = append(c.Whiskers, [2]dot{{X: at.X, Y: down(point.Low)}, {X: at.X, Y: down(point.High)}})
		}
		if point.Marked {
			at.Ring = cmp.Or(toneColours[point.Tone], "currentColor")
		}
		starts := i == 0 || !line.Points[i-1].drawable()
		if starts {
			c.Strokes = append(c.Strokes, nil)
		}
		c.Strokes[len(c.Strokes)-1] = append(c.Strokes[len(c.Strokes)-1], at)
		if starts || point.Marked || i%stride == 0 || i == len(line.Points)-1 {
			c.Dots = append(c.Dots, at)
		}
	}
	return c
}

// Path draws the line in a plot that is so many units across.
func (c curve) Path(across float64) string {
	var path strings.Builder
	for _, stroke := range c.Strokes {
		verb := "M"
		for _, at := range stroke {
			fmt.Fprint(&path, verb, tenths(at.X*across/100), at.Y)
			verb = "L"
		}
	}
	return path.String()
}

// nameEnds sorts the curves by the height at which they end, and names each as near to that as the others allow.
func (f *figure) nameEnds() {
	f.Right, f.Named, f.Wide = leaderWidth, true, true
	for i := range f.Curves {
		c := &f.Curves[i]
		stroke := c.Strokes[len(c.Strokes)-1]
		c.End = &lineEnd{From: stroke[len(stroke)-1], Label: shorten(c.Name, widestName)}
		f.Names, f.Named = max(f.Names, textWidth(c.End.Label)+2), f.Named && c.End.Label == c.Name
	}
	slices.SortStableFunc(f.Curves, func(a, b curve) int { return cmp.Compare(a.End.From.Y, b.End.From.Y) })
	// One pass pushes names down from the top, and the other up from the bottom.
	free := nameSpace / 2.0
	for _, c := range f.Curves {
		c.End.Y = max(c.End.From.Y, free)
		free = c.End.Y + nameSpace
	}
	free = f.PlotHeight - 2
	for _, c := range slices.Backward(f.Curves) {
		c.End.Y = tenths(min(c.End.Y, free))
		free = c.End.Y - nameSpace
	}
}

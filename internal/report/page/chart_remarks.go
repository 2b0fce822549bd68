package page

import (
	"math"
	"slices"
)

// remark is a text inside a plot, at a place in percent across and pixels down.
type remark struct {
	Text, Anchor string
	X, Y         float64
	// Shift moves it across, in pixels.
	Shift float64
	Bold  bool
}

// remarkRoom is how far above its point a label ends, in pixels.
const remarkRoom = 24

// addRemarks places the labels of points and dividers. Each takes the first of a few places that is free in the
// narrowest layout, and is left out if there is none.
func (f *figure) addRemarks(c Chart, across, down func(float64) float64) {
	pixels := (f.room.narrow - f.Left - f.Right) / 100
	span := func(r remark) (left, right float64) {
		width := textWidth(r.Text) * boldness
		left = r.X*pixels + r.Shift - width*map[string]float64{"middle": 0.5, "end": 1}[r.Anchor]
		return left, left + width
	}
	place := func(r remark, heights ...float64) {
		if _, right := span(r); right > 100*pixels+f.Right {
			r.Anchor, r.Shift = "end", -r.Shift
		}
		left, right := span(r)
		for _, r.Y = range heights {
			if r.Y >= 10 && r.Y <= f.PlotHeight-3 && !slices.ContainsFunc(f.Remarks, func(other remark) bool {
				from, to := span(other)
				return from < right && left < to && math.Abs(other.Y-r.Y) < nameSpace-3
			}) {
				f.Remarks = append(f.Remarks, r)
				return
			}
		}
	}
	for _, divider := range c.Dividers {
		at := across(divider.Value)
		f.Dividers = append(f.Dividers, gridLine{At: at})
		place(remark{Text: shorten(divider.Label, 50*pixels), Anchor: "start", X: at, Shift: 5},
			f.PlotHeight-6, f.PlotHeight-6-nameSpace)
	}
	for _, marked := range []bool{true, false} {
		for _, line := range c.Lines {
			for i, p := range line.Points {
				if p.Label == "" || p.Marked != marked || !p.drawable() {
					continue
				}
				r := remark{Text: oneLine(p.Label), Anchor: "middle", X: across(p.X), Bold: marked}
				above, below := tenths(down(p.Y)-14), tenths(down(p.Y)+remarkRoom)
				if p.Low < p.High {
					above, below = min(above, down(p.High)-6), max(below, down(p.Low)+16)
				}
				if i > 0 && line.Points[i-1].Y > p.Y { // the line comes down through the middle
					r.Anchor, r.Shift = "start", -2
				}
				place(r, tenths(above), tenths(below), tenths(above-nameSpace), tenths(below+nameSpace))
			}
		}
	}
}

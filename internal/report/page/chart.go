package page

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// A figure is laid out in pixels downwards and in percent across. The browser
// can then stretch it to any width while its text keeps its size.
type figure struct {
	Title, XLabel, YLabel string
	room                  room
	// Left and Right are the margins that hold the labels beside the plot.
	Left, Right float64
	// Names is a further margin on the right, for the names at the ends of lines. A narrow screen leaves it out.
	Names      float64
	PlotHeight float64
	// Across is the width of the plot in pixels, or zero if the browser decides it.
	Across float64
	// Wide asks for a row of the page to itself. Stacking is nil unless the figure has two layouts.
	Wide     bool
	Stacking *stacking

	XTicks, YTicks []gridLine
	Band           *box
	Rows           []chartRow
	Curves         []curve
	Dividers       []gridLine
	Remarks        []remark
	// Upright is the height that the labels on X take beyond one line, if they are turned.
	Upright float64
	Legend  []legendEntry
	// Named says that the names at the ends of the lines are whole, so that they can stand in for the legend.
	Named bool
}

// room is the width of a figure in pixels: about narrow on a phone, and at least wide otherwise.
type room struct{ narrow, wide float64 }

// The style sheet has these widths too. A Wide figure has at least wholeRow, unless the screen is narrow.
var roomInPage = room{narrow: 328, wide: 420}

const wholeRow = 660

// besideTable is the least that a figure has on the first screen.
const besideTable = 500

// tickSpace is the height of a label on an axis, in pixels.
const tickSpace = 22

type gridLine struct {
	At    float64
	Label string
	Zero  bool
	// Roomy marks a label that a narrow screen leaves out.
	Roomy bool
}

type box struct {
	X, Width float64
	Colour   string
}

// legendEntry shows a line in its Style, unless it is for a Part of the bars or for the Band.
type legendEntry struct {
	Name       string
	Style      seriesStyle
	Part, Band bool
}

// layOut returns nil for a chart with nothing in it.
func (l *seriesStyles) layOut(c Chart, r room) *figure {
	f := &figure{Title: c.Title, XLabel: c.X.Label, room: r}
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
	return f
}

func tickLabel(t Tick) string { return shorten(t.Label, 112) }

func tickWidth(t Tick) float64 { return textWidth(tickLabel(t)) + 8 }

// overhang is how far the outer labels of a horizontal axis reach past its ends.
func overhang(ticks []Tick) (left, right float64) {
	if len(ticks) == 0 {
		return 0, 0
	}
	return tickWidth(ticks[0]) / 2, tickWidth(ticks[len(ticks)-1]) / 2
}

// addXAxis adds the horizontal axis, and widens the margins for its outer labels.
func (f *figure) addXAxis(x scale) {
	size := tickWidth
	if !x.named {
		left, right := overhang(x.ticks)
		f.Left, f.Right = max(f.Left, left), max(f.Right, right)
	} else if across := f.room.narrow - f.Left - f.Right; len(x.legible(across, size, x.ticks)) < len(x.ticks) {
		size = func(Tick) float64 { return nameSpace }
		for _, tick := range x.ticks {
			f.Upright = max(f.Upright, tickWidth(tick)-tickSpace)
		}
	}
	wide := x.legible(f.room.wide-f.Left-f.Right, size, x.ticks)
	narrow := x.legible(f.room.narrow-f.Left-f.Right, size, wide)
	for _, tick := range wide {
		f.XTicks = append(f.XTicks, gridLine{
			At: x.percent(tick.Value), Label: tickLabel(tick),
			Zero: tick.Value == 0 && len(f.Curves) == 0, Roomy: !slices.Contains(narrow, tick),
		})
	}
}

func (s scale) percent(value float64) float64 { return hundredths(100 * s.share(value)) }

func hundredths(n float64) float64 { return math.Round(100*n) / 100 }

func tenths(n float64) float64 { return math.Round(10*n) / 10 }

// boldness is how much wider bold text is.
const boldness = 1.13

// textWidth estimates the pixels that a label takes. The reader's font is not known, so it assumes a wide one.
func textWidth(text string) (width float64) {
	for _, r := range text {
		switch {
		case strings.ContainsRune(" .,:;'!|()-/fijlrt", r):
			width += 4.6
		case strings.ContainsRune("mwMW@%…", r):
			width += 12
		case unicode.IsUpper(r) || unicode.IsSymbol(r):
			width += 10
		default:
			width += 7.7 * float64(twwidth.Width(string(r)))
		}
	}
	return math.Ceil(width)
}

// shorten cuts the middle out of a label that is wider than so many pixels, since names tend to differ at their ends.
func shorten(label string, pixels float64) string {
	label = oneLine(label)
	runes := []rune(label)
	for keep := min(len(runes), int(pixels)) / 2; keep >= 0 && textWidth(label) > pixels; keep-- {
		label = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
	}
	return label
}

package page

import "slices"

// seriesStyle tells one series from the others. Marker is an index into markers.
type seriesStyle struct {
	Colour, Dashes string
	Marker         int
}

// Every colour has a contrast of at least 3 to 1 on the light page and on the dark one.
var (
	// The palette has no plain red or green, which would read as a verdict.
	palette     = []string{"#2a7fd4", "#d17a00", "#00989e", "#d65aa0", "#8c6be0", "#8f8f00", "#a06f55"}
	toneColours = map[Tone]string{Good: "#2b9348", Doubtful: "#b8860b", Bad: "#e5484d"}
	dashes      = []string{"none", "7 4", "2 3", "10 3 2 3"}
	markers     = []string{
		"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
		"M-3.5-3.5h7v7h-7z",
		"M0-5 5 0 0 5-5 0z",
		"M0-5 5 4H-5z",
		"M0 5 5-4H-5z",
	}
	neutral = seriesStyle{Colour: "#7a8594", Dashes: dashes[0]}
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
	return seriesStyle{palette[n%len(palette)], dashes[n/len(palette)%len(dashes)], n % len(markers)}
}

// ofRow is the style of an Interval or a Bar. Where any row of the chart has a tone, colour tells only the tone.
func (l *seriesStyles) ofRow(c Chart, series string, tone Tone) seriesStyle {
	if !slices.ContainsFunc(c.Intervals, func(i Interval) bool { return i.Tone != Plain }) &&
		!slices.ContainsFunc(c.Bars, func(b Bar) bool { return b.Tone != Plain }) {
		return l.of(series)
	}
	style := neutral
	if tone != Plain {
		style.Colour = toneColours[tone]
	}
	return style
}

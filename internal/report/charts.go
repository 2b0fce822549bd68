package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

const (
	overheadAxis = "overhead at p50 (µs)"
	floorAxis    = "overhead at p10 (µs)"
	wireAxis     = "on the wire, for one operation (bytes)"
	// mostCharts keeps the page of a huge grid within what a browser opens.
	mostCharts = 24
)

// perCondition makes a section with a chart for each condition that gives one.
func (v view) perCondition(title, text string, draw func([]*analysis.Cell) page.Chart) page.Section {
	section := page.Section{Title: title, Text: []string{text}}
	for _, cells := range v.conditions {
		chart := draw(cells)
		if len(chart.Intervals)+len(chart.Lines)+len(chart.Bars) == 0 {
			continue
		}
		if len(section.Charts) == mostCharts {
			section.Notes = []string{fmt.Sprintf("Only the first %d conditions are drawn; the tables have them all.",
				mostCharts)}
			break
		}
		chart.Title = cells[0].Title
		section.Charts = append(section.Charts, chart)
	}
	return section
}

func intervalOf(label, series string, o analysis.Overhead) page.Interval {
	none := new(math.NaN())
	return page.Interval{Label: label, Series: series, Value: o.P50, Low: *cmp.Or(o.Low, none),
		High: *cmp.Or(o.High, none)}
}

// overheadCharts draws the medians and the floors. The floors come first if the machine moved the medians.
func (v view) overheadCharts() []page.Section {
	medians := v.differenceCharts("Overhead at the median", "What each arm adds to its baseline's median latency",
		overheadAxis, func(c *analysis.Cell) *analysis.Overhead { return c.Overhead })
	floors := v.differenceCharts("Floor", "What each arm adds at the tenth percentile, where noise reaches last",
		floorAxis, trustedFloor)
	if v.noisy() {
		medians.Folded = true
		return []page.Section{floors, medians}
	}
	floors.Folded = true
	return []page.Section{medians, floors}
}

func (v view) differenceCharts(title, text, axis string, figure func(*analysis.Cell) *analysis.Overhead) page.Section {
	text += ", with its 95% interval. The band, where there is one, is the control: " +
		"a copy of the baseline, which shows the noise. Cells with failures are left out."
	return v.perCondition(title, text, func(cells []*analysis.Cell) page.Chart {
		chart := page.Chart{X: page.Axis{Label: axis}}
		for _, cell := range cells {
			if !v.paired(cell) || figure(cell) == nil {
				continue
			}
			interval := intervalOf(name(cell), cell.Arm, *figure(cell))
			if cell.Control && figure(cell).Low != nil {
				// With several baselines, the band holds all of their controls.
				band := cmp.Or(chart.Band, &page.Band{Label: "the control's noise"})
				band.Low, band.High, chart.Band = min(band.Low, interval.Low), max(band.High, interval.High), band
			}
			chart.Intervals = append(chart.Intervals, interval)
		}
		return chart
	})
}

// lines draws one line for each cell that has points. Long jobs are drawn in milliseconds.
func lines(cells []*analysis.Cell, x page.Axis, quantity string, points func(*analysis.Cell) []page.Point) page.Chart {
	unit, micros := "µs", 1.0
	if cells[0].Work > 0 {
		unit, micros = "ms", 1000
	}
	chart := page.Chart{X: x, Y: page.Axis{Label: quantity + " (" + unit + ")"}}
	for _, cell := range cells {
		line := page.Line{Series: cell.Arm, Points: points(cell)}
		for i := range line.Points {
			line.Points[i].Y /= micros
		}
		if len(line.Points) > 0 {
			chart.Lines = append(chart.Lines, line)
		}
	}
	return chart
}

func (v view) percentileCharts() page.Section {
	// Each further nine takes the same room.
	nines := func(percent float64) float64 { return math.Log10(100 / (100 - percent)) }
	draw := func(cells []*analysis.Cell) page.Chart {
		furthest := 0.0
		curve := func(c *analysis.Cell) (points []page.Point) {
			for _, point := range c.Curve {
				points = append(points, page.Point{X: nines(point.Percent), Y: point.Latency})
				furthest = max(furthest, point.Percent)
			}
			return points
		}
		chart := lines(cells, page.Axis{Label: "percentile (%)"}, "latency", curve)
		for _, percent := range []float64{0, 50, 90, 99, 99.9, 99.99, 99.999} {
			if percent <= furthest {
				chart.X.Ticks = append(chart.X.Ticks, page.Tick{Value: nines(percent), Label: fmt.Sprint(percent)})
			}
		}
		chart.Y.Log = cells[0].Work == 0
		return chart
	}
	return v.perCondition("Latency by percentile", "All right results of all rounds.", draw)
}

func (v view) roundCharts() page.Section {
	x := page.Axis{Label: "round"}
	for round := 1; round <= v.plan.Rounds; round += 1 + (v.plan.Rounds-1)/10 {
		x.Ticks = append(x.Ticks, page.Tick{Value: float64(round), Label: fmt.Sprint(round)})
	}
	text := "Lines that rise and fall together show the machine's drift, which pairing removes. " +
		"A marked round had failed or shed operations."
	return v.perCondition("Round by round", text, func(cells []*analysis.Cell) page.Chart {
		quantity := "p50 latency"
		if cells[0].Work > 0 {
			quantity = "p50 result lag"
		}
		return lines(cells, x, quantity, func(c *analysis.Cell) (points []page.Point) {
			for _, round := range c.PerRound {
				if round.ResultLag != nil {
					points = append(points,
						page.Point{X: float64(round.Round), Y: *round.ResultLag, Marked: round.OK < round.Offered})
				}
			}
			return points
		})
	})
}

func (v view) byteCharts() page.Section {
	text := "Payload is the job's text, once out and once back. Envelope is the rest of the bodies, " +
		"and headers the rest of the socket's bytes, framing and TLS included."
	return v.perCondition("What the bytes are", text, func(cells []*analysis.Cell) page.Chart {
		chart := page.Chart{X: page.Axis{Label: wireAxis}, Parts: []string{"payload", "envelope", "headers"}}
		for _, cell := range quotable(cells) {
			traffic, size := cell.PerOp, float64(cell.Payload)
			if len(cell.Calls) > 0 { // its payload is not one job's text
				continue
			}
			payload := min(size, traffic.RequestBodyBytes) + min(size, traffic.ResponseBodyBytes)
			chart.Bars = append(chart.Bars, page.Bar{Label: name(cell), Series: cell.Arm, Values: []float64{
				payload, traffic.BodyBytes() - payload, max(traffic.WireBytes()-traffic.BodyBytes(), 0),
			}})
		}
		return chart
	})
}

// modeCells returns the quotable cells of the longest job that ran in several
// modes, one for each arm and mode, and otherwise alike.
func (v view) modeCells() []*analysis.Cell {
	all := quotable(slices.Concat(v.conditions...))
	var best []*analysis.Cell
	for _, cells := range v.conditions {
		model := cells[0]
		if best != nil && model.Work <= best[0].Work {
			continue
		}
		var alike []*analysis.Cell
		for _, c := range all {
			taken := func(other *analysis.Cell) bool { return other.Mode == c.Mode && other.Condition != c.Condition }
			if c.Work == model.Work && c.Payload == model.Payload && c.Connection == model.Connection &&
				c.Steps == model.Steps && c.Rate == model.Rate && c.Traffic() == model.Traffic() &&
				c.Sessions == model.Sessions && !slices.ContainsFunc(alike, taken) {
				alike = append(alike, c)
			}
		}
		if slices.ContainsFunc(alike, func(c *analysis.Cell) bool { return c.Mode != alike[0].Mode }) {
			best = alike
		}
	}
	return best
}

func (v view) modeCharts() page.Section {
	cells := v.modeCells()
	if cells == nil {
		return page.Section{}
	}
	section := page.Section{Title: "The modes compared",
		Text: []string{"A job of " + units.Micros(cells[0].Work) + "."}}
	if i := slices.IndexFunc(cells, func(c *analysis.Cell) bool { return c.Mode == arms.Polling }); i >= 0 {
		section.Text[0] += " Polling asks every " + units.Micros(cells[i].Poll) + "."
	}
	for _, kind := range []struct {
		title, axis string
		figure      func(*analysis.Cell) float64
	}{
		{"Bytes", wireAxis, func(c *analysis.Cell) float64 { return c.PerOp.WireBytes() }},
		{"Round trips", "the client's requests (for one operation)",
			func(c *analysis.Cell) float64 { return c.PerOp.RoundTrips }},
		{"Result lag", "latency minus work time, at p50 (ms)",
			func(c *analysis.Cell) float64 { return c.ResultLag.P50 / 1000 }},
	} {
		chart := page.Chart{Title: kind.title, X: page.Axis{Label: kind.axis}}
		for _, cell := range cells {
			chart.Bars = append(chart.Bars, page.Bar{Label: string(cell.Mode) + " " + name(cell), Series: cell.Arm,
				Values: []float64{kind.figure(cell)}})
		}
		section.Charts = append(section.Charts, chart)
	}
	return section
}

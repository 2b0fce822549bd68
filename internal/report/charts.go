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
		chart.Title, chart.Note, chart.Facts = cells[0].Title, notDrawn(chart, cells), v.chartFacts(cells)
		section.Charts = append(section.Charts, chart)
	}
	return section
}

// intervalOf prints an overhead as the tables do.
func intervalOf(label, series string, o analysis.Overhead) page.Interval {
	none := new(math.NaN())
	return page.Interval{Label: label, Series: series, Value: o.P50, Low: *cmp.Or(o.Low, none),
		High: *cmp.Or(o.High, none), Text: difference(o)}
}

// overheadCharts draws the medians and the floors. The floors come first if the machine moved the medians.
func (v view) overheadCharts() []page.Section {
	medians := v.differenceCharts("Overhead at the median", "What each arm adds to its baseline's median latency",
		overheadAxis, func(c *analysis.Cell) *analysis.Overhead { return c.Overhead })
	floors := v.differenceCharts("Floor", "What each arm adds at the tenth percentile, where noise reaches last",
		floorAxis, trustedFloor)
	if len(v.Cells) > 0 && v.floorsLead(armsOf(slices.Concat(v.leadConditions()...))) {
		return []page.Section{floors, medians}
	}
	return []page.Section{medians, floors}
}

func (v view) differenceCharts(title, text, axis string, figure func(*analysis.Cell) *analysis.Overhead) page.Section {
	text += ", with its 95% interval. A control is a second copy of a baseline, so it shows the noise."
	return v.perCondition(title, text, func(cells []*analysis.Cell) page.Chart {
		chart := page.Chart{X: page.Axis{Label: axis}}
		oneBaseline := len(analysis.GroupBy(cells, (*analysis.Cell).Family)) == 1
		for _, cell := range cells {
			if figure(cell) == nil {
				continue
			}
			interval := intervalOf(chartName(cell, v.paired(cell)), cell.Arm, *figure(cell))
			// One baseline's noise says nothing of the arms of another.
			if cell.Control && v.paired(cell) && figure(cell).Low != nil && oneBaseline {
				chart.Band = &page.Band{Label: "the control's noise",
					Low: min(interval.Low, 0), High: max(interval.High, 0)}
			}
			chart.Intervals = append(chart.Intervals, interval)
		}
		return chart
	})
}

// lines draws one line for each cell that has points. Of a long job they are result lags, in milliseconds: its
// latencies are nearly all the job's own length, and would lie on one another.
func lines(cells []*analysis.Cell, x page.Axis, at string, points func(*analysis.Cell) []page.Point) page.Chart {
	chart, micros := page.Chart{X: x, Y: page.Axis{Label: "latency" + at + " (µs)"}}, 1.0
	if cells[0].Work > 0 {
		chart.Y.Label, micros = "result lag"+at+" (ms)", 1000
		chart.Key = []string{"Result lag is latency minus the job's own length."}
	}
	least, most := math.Inf(1), 0.0
	for _, cell := range cells {
		line := page.Line{Series: cell.Arm, Label: chartName(cell, cell.Clean()), Points: points(cell)}
		// A result that came before its job could end has no lag.
		if len(line.Points) == 0 || cell.WorkSkipped > 0 {
			continue
		}
		for i, point := range line.Points {
			line.Points[i].Y /= micros
			least, most = min(least, point.Y), max(most, point.Y)
		}
		chart.Lines = append(chart.Lines, line)
	}
	// Over a wide range, a linear axis would press the quick arms together. Waits for a poll are spread evenly.
	const widestLinear = 5
	if chart.Y.Log = least > 0 && most > widestLinear*least && cells[0].Poll == 0; chart.Y.Log {
		chart.Y.Label += ", on a logarithmic scale"
	}
	return chart
}

func (v view) percentileCharts() page.Section {
	// Each further nine takes the same room.
	nines := func(percent float64) float64 { return math.Log10(100 / (100 - percent)) }
	draw := func(cells []*analysis.Cell) page.Chart {
		furthest := 0.0
		curve := func(c *analysis.Cell) (points []page.Point) {
			for _, point := range c.LagCurve {
				points = append(points, page.Point{X: nines(point.Percent), Y: point.Latency})
				furthest = max(furthest, point.Percent)
			}
			return points
		}
		chart := lines(cells, page.Axis{Label: "percentile"}, "", curve)
		for _, percent := range []float64{0, 50, 90, 99, 99.9, 99.99, 99.999} {
			if percent <= furthest {
				chart.X.Ticks = append(chart.X.Ticks, page.Tick{Value: nines(percent), Label: fmt.Sprint(percent)})
			}
		}
		return chart
	}
	return v.perCondition("Percentile curves",
		"The tables' percentiles and those between, as far into the tail as there are samples.", draw)
}

func (v view) roundCharts() page.Section {
	text := "The median of each round. Lines that rise and fall together show a drift that the arms share, " +
		"which pairing removes."
	return v.perCondition("Round by round", text, func(cells []*analysis.Cell) page.Chart {
		last, ringed := 0, false
		chart := lines(cells, page.Axis{Label: "round"}, " at p50", func(c *analysis.Cell) (points []page.Point) {
			for _, round := range c.PerRound {
				if failed := round.OK < round.Offered; round.ResultLag != nil {
					points = append(points,
						page.Point{X: float64(round.Round), Y: *round.ResultLag, Marked: failed, Tone: page.Bad})
					last, ringed = max(last, round.Round), ringed || failed
				}
			}
			return points
		})
		for round := 1; round <= last; round += 1 + (last-1)/10 {
			chart.X.Ticks = append(chart.X.Ticks, page.Tick{Value: float64(round), Label: fmt.Sprint(round)})
		}
		if ringed {
			chart.Key = append(chart.Key, "A ring marks a round with failed or shed operations.")
		}
		return chart
	})
}

func (v view) byteCharts() page.Section {
	text := "Payload is the job's text, once out and once back. Envelope is the rest of the bodies, " +
		"and headers the rest of the socket's bytes, framing and TLS included."
	return v.perCondition("What the bytes are", text, func(cells []*analysis.Cell) page.Chart {
		chart := page.Chart{X: page.Axis{Label: wireAxis}, Unit: units.Bytes,
			Parts: []string{"payload", "envelope", "headers"}}
		for _, cell := range quotable(cells) {
			traffic, size := cell.PerOp, float64(cell.Payload)
			if len(cell.Calls) > 0 { // its payload is not one job's text
				continue
			}
			payload := min(size, traffic.RequestBodyBytes) + min(size, traffic.ResponseBodyBytes)
			chart.Bars = append(chart.Bars, page.Bar{Label: name(cell), Series: cell.Arm, Values: []float64{
				payload, traffic.BodyBytes() - payload, max(traffic.WireBytes()-traffic.BodyBytes(), 0),
			}, Text: units.Bytes(traffic.WireBytes())})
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
				c.Steps == model.Steps && c.Rate == model.Rate && c.Serial == model.Serial &&
				c.Traffic() == model.Traffic() && c.Options == model.Options && c.Burst == model.Burst &&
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
		metric analysis.Metric
		axis   string
		scale  float64
	}{
		{analysis.Bytes, wireAxis, 1}, {analysis.RoundTrips, "the client's requests, for one operation", 1},
		{analysis.ResultLag, "latency minus the job's length, at p50 (ms)", 1000},
	} {
		chart := page.Chart{Title: capitalised(kind.metric.Label()), X: page.Axis{Label: kind.axis},
			Facts: v.chartFacts(cells)}
		for _, cell := range cells {
			chart.Bars = append(chart.Bars, page.Bar{Label: string(cell.Mode) + " " + name(cell), Series: cell.Arm,
				Values: []float64{*cell.Figure(kind.metric) / kind.scale}, Text: cell.Text(kind.metric)})
		}
		section.Charts = append(section.Charts, chart)
	}
	return section
}

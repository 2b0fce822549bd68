package calibrate

import (
	"fmt"
	"math"

	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
	"wirecost/internal/stats"
)

// Page presents the calibration.
func (r *Result) Page() page.Page {
	table := &page.Table{Columns: []page.Column{
		{Title: "true difference", Numeric: true}, {Title: "read as", Numeric: true}, {Title: "95% interval", Numeric: true}, {Title: "verdict"},
	}}
	chart := page.Chart{Title: "Known differences as they were read", X: page.Axis{Label: "overhead (µs)"}}
	for _, reading := range r.Readings {
		table.Rows = append(table.Rows, reading.row())
		interval := page.Interval{Label: units.Micros(reading.Planted), Series: "reading", Value: reading.Overhead.P50, Low: math.NaN(), High: math.NaN()}
		if reading.Overhead.Low != nil {
			interval.Low, interval.High = *reading.Overhead.Low, *reading.Overhead.High
		}
		chart.Intervals = append(chart.Intervals, interval)
	}
	p := page.Page{
		Title: "Calibration",
		Subtitle: fmt.Sprintf("%d rounds of %s at %s a second, %s · %d cores of %s",
			r.Rounds, units.Micros(r.Duration), units.Count(r.Rate), r.Schedule, r.Machine.Cores, r.Machine.CPU),
		Sections: []page.Section{{Title: "Copies of one server, some with busy time planted", Charts: []page.Chart{chart}, Table: table}},
		Series:   []string{"reading"},
		Answer: []string{
			r.resolutionSentence(),
			fmt.Sprintf("The driver sends %s late at p50, where time.Sleep wakes %s late, and pacing takes %s of a core.",
				units.Micros(r.SendLag), units.Micros(r.SleepLateness), units.Percent(r.DriverCores)),
			fmt.Sprintf("Its top rate here is about %s a second with %d in flight, at %s of its CPU for each.",
				units.Count(math.Round(r.TopRate/100)*100), r.TopConcurrency, units.Micros(r.DriverCPUPerOp)),
		},
	}
	if len(r.Warnings) > 0 {
		p.Sections = append(p.Sections, page.Section{Title: "Warnings", Items: r.Warnings, Alert: true})
	}
	return p
}

func (r *Result) resolutionSentence() string {
	if r.Resolution == nil {
		return fmt.Sprintf("It takes %d rounds to tell what this machine resolves.", stats.MinRounds)
	}
	return fmt.Sprintf("In a run of this length, this machine resolves about %s on a call of %s. Four times the rounds would about halve that.",
		units.Micros(*r.Resolution), units.Micros(r.Baseline))
}

func (r Reading) row() page.Row {
	interval, verdict, tone := units.Missing, "too few rounds", page.Doubtful
	if overhead := r.Overhead; overhead.Low != nil {
		interval = units.SignedMicros(*overhead.Low) + " to " + units.SignedMicros(*overhead.High)
		switch holdsTruth := *overhead.Low <= r.Planted && r.Planted <= *overhead.High; {
		case !holdsTruth:
			verdict = "missed: expect that of 1 reading in 20"
		case r.Planted == 0:
			verdict, tone = "rightly called the same", page.Good
		case overhead.Distinct():
			verdict, tone = "found", page.Good
		default:
			verdict = "too small to tell from zero"
		}
	}
	return page.Row{Cells: []string{units.Micros(r.Planted), units.SignedMicros(r.Overhead.P50), interval, verdict}, Tone: tone}
}

package report

import (
	"fmt"
	"io"
	"math"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
	"wirecost/internal/stats"
)

// WriteCalibration writes a calibration in one of the ResultFormats.
func WriteCalibration(w io.Writer, format string, r *analysis.Calibration) error {
	return writeResult(w, format, r, func() page.Page { return calibrationPage(r) })
}

func calibrationPage(r *analysis.Calibration) page.Page {
	table := newTable(nil, "true difference", "read as", "95% interval")
	table.Columns = append(table.Columns, page.Column{Title: "verdict"})
	chart := page.Chart{Title: "Known differences as they were read", X: page.Axis{Label: "overhead (µs)"}}
	for _, reading := range r.Readings {
		table.Rows = append(table.Rows, readingRow(reading))
		chart.Intervals = append(chart.Intervals,
			intervalOf(units.Micros(reading.Planted), "reading", *reading.Overhead))
	}
	p := page.Page{
		Title: "Calibration",
		Subtitle: fmt.Sprintf("%d rounds of %s at %s a second, %s · %d cores of %s",
			r.Rounds, units.Micros(r.Duration), units.Count(r.Rate), r.Schedule, r.Machine.Cores, r.Machine.CPU),
		Sections: []page.Section{{Title: "Copies of one server, some with busy time planted",
			Charts: []page.Chart{chart}, Table: table}},
		Series: []string{"reading"},
		Answer: []string{
			resolutionSentence(r),
			fmt.Sprintf("The driver sends %s late at p50, "+
				"where time.Sleep wakes %s late, and pacing takes %s of a core.",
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

func resolutionSentence(r *analysis.Calibration) string {
	if r.Resolution == nil {
		return fmt.Sprintf("It takes %d rounds to tell what this machine resolves.", stats.MinRounds)
	}
	return fmt.Sprintf("In a run of this length, this machine resolves about %s on a call of %s. "+
		"Four times the rounds would about halve that.",
		units.Micros(*r.Resolution), units.Micros(r.Baseline))
}

func readingRow(r analysis.Reading) page.Row {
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
	return page.Row{Cells: []string{units.Micros(r.Planted), units.SignedMicros(r.Overhead.P50), interval, verdict},
		Tone: tone}
}

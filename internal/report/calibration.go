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
	chart := page.Chart{Title: "Known differences as they were read", Unit: units.Micros,
		X: page.Axis{Label: "overhead (µs)"}}
	for _, reading := range r.Readings {
		table.Rows = append(table.Rows, readingRow(reading))
		interval := intervalOf(units.Micros(reading.Planted), "reading", *reading.Overhead)
		interval.Text = units.SignedMicros(reading.Overhead.P50)
		chart.Intervals = append(chart.Intervals, interval)
	}
	driver := newTable([]string{"the driver, which sends the load"}, "measured")
	driver.Add("how late it sends, at the median", units.Micros(r.SendLag))
	driver.Add("how late a plain sleep wakes", units.Micros(r.SleepLateness))
	driver.Add("its share of a core while pacing", units.Percent(r.DriverCores))
	driver.Add(fmt.Sprintf("its top rate, with %d in flight", r.TopConcurrency),
		units.Count(math.Round(r.TopRate/100)*100)+"/s")
	driver.Add("its CPU time for one call", units.Micros(r.DriverCPUPerOp))
	rate := "at " + units.Count(r.Rate) + " calls a second"
	if r.Serial {
		rate = "with one call at a time"
	}
	return page.Page{
		Title: "What this machine can resolve",
		Facts: append([]page.Fact{{Name: "Load", Value: fmt.Sprintf("%s of %s, %s, %s to each of "+
			"several copies of the bare JSON-RPC server", counted(r.Rounds, "round"), units.Micros(r.Duration),
			r.Schedule, rate)}}, MachineFacts(r.Machine, r.Tool)...),
		Lead: []page.Section{
			{Title: "Copies of one server, some with busy time planted", Charts: []page.Chart{chart}, Table: table},
			{Table: driver},
		},
		Sections: []page.Section{{Title: "Warnings", Items: r.Warnings, Alert: true}},
		Series:   []string{"reading"},
		Subtitle: counted(r.Rounds, "round"),
		Answer:   []string{sentences(resolutionSentence(r), misreadings(r))},
	}
}

func resolutionSentence(r *analysis.Calibration) string {
	if r.Resolution == nil {
		return fmt.Sprintf("It takes %d rounds to tell what this machine resolves.", stats.MinRounds)
	}
	return fmt.Sprintf("In a run of this length, this machine tells a difference of about %s "+
		"from none, on a call of %s. Four times the rounds would about halve that.",
		units.Micros(*r.Resolution), units.Micros(r.Baseline))
}

// misreadings names the planted differences that their intervals do not hold.
func misreadings(r *analysis.Calibration) string {
	var clauses []string
	for _, reading := range r.Readings {
		if o := reading.Overhead; o.Low != nil && (*o.Low > reading.Planted || *o.High < reading.Planted) {
			clauses = append(clauses, units.Micros(reading.Planted)+" was read as "+units.SignedMicros(o.P50))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "But a true " + listed(clauses) + ", which is further off than its interval says."
}

func readingRow(r analysis.Reading) page.Row {
	interval, verdict, tone := units.Missing, "too few rounds", page.Doubtful
	if overhead := r.Overhead; overhead.Low != nil {
		interval = units.SignedMicros(*overhead.Low) + " to " + units.SignedMicros(*overhead.High)
		switch holdsTruth := *overhead.Low <= r.Planted && r.Planted <= *overhead.High; {
		case !holdsTruth && overhead.P50 > r.Planted:
			verdict = "read too high"
		case !holdsTruth:
			verdict = "read too low"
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

package report

import (
	"cmp"
	"fmt"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

func (v view) ladders() []page.Section {
	var sections []page.Section
	for _, ladder := range v.Ladders {
		table := newTable([]string{"from", "to"}, "latency", "bytes")
		last := v.Cell(ladder.Condition, ladder.Total.Arm)
		chart := page.Chart{Title: "Each step starts where the last one ended", Unit: units.Micros,
			X: page.Axis{Label: overheadAxis}, Facts: v.chartFacts([]*analysis.Cell{last})}
		start, title := 0.0, "Where the cost comes from: "
		var changes []string
		for _, step := range ladder.Steps {
			table.Add(step.From, step.Arm, difference(step.Overhead), v.stepBytes(ladder, step))
			chart.Bars = append(chart.Bars, page.Bar{Label: step.Arm, Series: step.Arm, Start: start,
				Values: []float64{step.Overhead.P50}, Text: difference(step.Overhead)})
			start += step.Overhead.P50
			for _, tuning := range step.Tunings {
				changes = append(changes, step.Arm+" has "+describeTuning(tuning))
			}
		}
		if changes != nil {
			title = "From quick start to tuned, " + last.Protocol + ": "
		}
		whole, where := ladder.Total, v.where(last)
		table.Rows = append(table.Rows, page.Row{Break: true, Cells: []string{
			"in all", "", difference(whole.Overhead), v.stepBytes(ladder, whole),
		}})
		sections = append(sections, page.Section{Title: title + where,
			Charts: []page.Chart{chart}, Table: table, Items: changes, Notes: []string{
				"Each arm differs from the one before by one thing. A step is the difference of their overheads, " +
					"with a 95% interval.", levelNote,
			}})
	}
	return sections
}

func describeTuning(tuning plan.Tuning) string {
	text := fmt.Sprintf("%s=%s: %s", tuning.Key, tuning.Value, tuning.Code)
	if tuning.OwnPart != "" {
		text += " (you write " + tuning.OwnPart + ")"
	}
	return text
}

// largestStep names the step that adds most, or on the way to a tuned server the setting that saves most.
func (v view) largestStep(ladder analysis.Ladder) string {
	bySize := func(a, b analysis.Step) int { return cmp.Compare(a.Overhead.P50, b.Overhead.P50) }
	sure := func(step analysis.Step) bool {
		return step.Overhead.Distinct() && v.Cell(ladder.Condition, step.Arm).Disturbed == nil
	}
	tuned := analysis.Filter(ladder.Steps, func(s analysis.Step) bool { return len(s.Tunings) == 1 })
	if len(tuned) > 0 {
		step := slices.MinFunc(tuned, bySize)
		if !sure(step) || step.Overhead.P50 >= 0 {
			return ""
		}
		return fmt.Sprintf("For %s, the largest saving measured is %s, from %s.",
			tuned[0].From, difference(step.Overhead), describeTuning(step.Tunings[0]))
	}
	step := slices.MaxFunc(ladder.Steps, bySize)
	if !sure(step) || !ladder.Total.Overhead.Distinct() {
		return ""
	}
	return fmt.Sprintf("On the way to %s (%s), the largest step measured is from %s to %s: %s.",
		ladder.Total.Arm, units.SignedMicros(ladder.Total.Overhead.P50), step.From, step.Arm, difference(step.Overhead))
}

func (v view) stepBytes(ladder analysis.Ladder, step analysis.Step) string {
	from, to := v.Cell(ladder.Condition, step.From), v.Cell(ladder.Condition, step.Arm)
	return units.Signed(units.Bytes, addedBytes(to, from))
}

func (v view) payloadFits() page.Section {
	table := newTable([]string{"mode", "arm"}, "fixed", "per payload byte", "worst miss")
	mode := func(fit analysis.PayloadFit) string { return fmt.Sprintf("%s, %s", fit.Mode, fit.Connection.Title()) }
	for _, fit := range v.PayloadFits {
		table.Add(mode(fit), fit.Arm, units.Bytes(fit.Fixed), bytesPerByte(fit.PerByte), units.Percent(fit.WorstError))
	}
	section := page.Section{Title: "Bytes by payload", Table: table, Notes: []string{
		"Wire bytes, both ways, as a line through the smallest and the largest payload. " +
			"worst miss: how far another size is from it.",
	}}
	for _, fits := range analysis.GroupBy(v.PayloadFits, mode) {
		section.Charts = append(section.Charts,
			v.payloadChart(fits, "Bytes: "+mode(fits[0]), wireAxis, analysis.Bytes),
			v.payloadChart(fits, "Latency: "+mode(fits[0]), "p50 latency (µs)", analysis.P50))
	}
	return section
}

func (v view) payloadChart(fits []analysis.PayloadFit, title, axis string, metric analysis.Metric) page.Chart {
	chart := page.Chart{Title: title,
		X: page.Axis{Label: "payload (bytes)", Log: true}, Y: page.Axis{Label: axis, Log: true}}
	for _, fit := range fits {
		line := page.Line{Series: fit.Arm}
		for _, condition := range fit.Conditions {
			cell := v.Cell(condition, fit.Arm)
			line.Points = append(line.Points, page.Point{X: float64(cell.Payload), Y: *cell.Figure(metric)})
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

func (v view) crossovers() page.Section {
	table := newTable([]string{"arm", "mode", "against polls", "fewer bytes"}, "its lag", "lag when polled")
	for _, c := range v.Crossovers {
		against, first := "every "+units.Micros(c.Poll), v.Crossovers[0]
		if c.Connection != first.Connection || c.Payload != first.Payload {
			against += fmt.Sprintf(" (%s, %s)", c.Connection.Title(), plan.FormatSize(c.Payload))
		}
		table.Add(c.Arm, string(c.Mode), against, fmt.Sprintf(overtakes[c.Overtakes], units.Micros(c.Work)),
			units.Micros(c.ResultLag), units.Micros(c.PollingResultLag))
	}
	return page.Section{Title: "The job length at which polling loses", Table: table, Notes: []string{
		"fewer bytes: the job length from which the mode takes fewer bytes than polling. \"about\" is interpolated " +
			"between two measured lengths, and has no interval.",
		lagNote + " These are medians, for the longest job.",
	}}
}

var overtakes = map[analysis.Overtakes]string{
	analysis.Always:  "already at %s",
	analysis.Between: "from about %s",
	analysis.Never:   "not yet at %s",
}

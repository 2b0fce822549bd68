package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// ladders has those of the first condition, or else the others. All their figures are of medians, so they add up.
func (v view) ladders(first bool) (sections []page.Section) {
	for _, ladder := range v.Ladders {
		if (ladder.Condition == v.Ladders[0].Condition) != first {
			continue
		}
		last := v.Cell(ladder.Condition, ladder.Total.Arm)
		section := page.Section{Title: "Where the cost comes from: ", Table: newTable([]string{"step"}, "time", "bytes")}
		chart := page.Chart{Title: "Each step starts where the last one ended", Unit: units.Micros,
			X: page.Axis{Label: overheadAxis}, Facts: v.chartFacts([]*analysis.Cell{last})}
		start := 0.0
		for _, step := range ladder.Steps {
			section.Table.Add(stepName(step), difference(step.Overhead), v.stepBytes(ladder, step))
			chart.Bars = append(chart.Bars, page.Bar{Label: stepName(step), Series: step.Arm, Start: start,
				Values: []float64{step.Overhead.P50}, Text: difference(step.Overhead)})
			if step.Overhead.Distinct() && step.Overhead.P50 < 0 {
				chart.Bars[len(chart.Bars)-1].Tone = page.Good
			}
			start += step.Overhead.P50
			for _, tuning := range step.Tunings {
				section.Items = append(section.Items, describeTuning(tuning))
				section.Title = "From quick start to tuned, " + ladder.Steps[0].Arm + ": "
			}
		}
		section.Table.Add("from "+ladder.Total.From+" to tuned", difference(ladder.Total.Overhead),
			v.stepBytes(ladder, ladder.Total))
		if section.Items == nil {
			section.Table.Rows[len(ladder.Steps)].Cells[0] = "in all"
		}
		section.Title, section.Charts = section.Title+last.Title, []page.Chart{chart}
		sections = append(sections, section)
	}
	if sections != nil {
		sections[len(sections)-1].Notes = []string{"Each step changes one thing, and its figures are for one call. " +
			"± is a 95% interval; ~ cannot be told from zero."}
	}
	return sections
}

func stepName(step analysis.Step) string {
	settings := analysis.Distinct(step.Tunings, func(t plan.Tuning) string { return t.Key + "=" + t.Value })
	return cmp.Or(strings.Join(settings, ", "), "from "+step.From+" to "+step.Arm)
}

func describeTuning(tuning plan.Tuning) string {
	text := fmt.Sprintf("%s=%s: %s", tuning.Key, tuning.Value, tuning.Code)
	if tuning.OwnPart != "" {
		text += " (you write " + tuning.OwnPart + ")"
	}
	return text
}

// largestSteps names, for each ladder of the first condition, the setting that saves most or the step that adds most.
func (v view) largestSteps() string {
	bySize := func(a, b analysis.Step) int { return cmp.Compare(a.Overhead.P50, b.Overhead.P50) }
	var savings, costs []string
	for _, ladder := range v.Ladders {
		if ladder.Condition != v.Ladders[0].Condition {
			break
		}
		tuned := analysis.Filter(ladder.Steps, func(s analysis.Step) bool { return len(s.Tunings) > 0 })
		if len(tuned) > 0 {
			if step := slices.MinFunc(tuned, bySize); step.Overhead.Distinct() && step.Overhead.P50 < 0 {
				savings = append(savings, stepName(step)+" for "+tuned[0].From)
			}
		} else if step := slices.MaxFunc(ladder.Steps, bySize); step.Overhead.Distinct() {
			costs = append(costs, stepName(step))
		}
	}
	switch {
	case savings != nil:
		return "The largest saving measured is from " + strings.Join(savings, ", and from ") + "."
	case costs != nil:
		return "The largest step measured is " + strings.Join(costs, ", and ") + "."
	}
	return "No step can be told from noise."
}

// stepBytes subtracts the sizes as they are printed, so that a reader gets the same.
func (v view) stepBytes(ladder analysis.Ladder, step analysis.Step) string {
	from, to := v.Cell(ladder.Condition, step.From), v.Cell(ladder.Condition, step.Arm)
	return units.Signed(units.Bytes, math.Round(wireBytes(to))-math.Round(wireBytes(from)))
}

func (v view) payloadFits() page.Section {
	table := newTable([]string{"mode", "arm"}, "fixed", "per payload byte", "worst miss")
	mode := func(fit analysis.PayloadFit) string { return fmt.Sprintf("%s, %s", fit.Mode, fit.Connection.Title()) }
	for _, fit := range v.PayloadFits {
		table.Add(mode(fit), fit.Arm, units.Bytes(fit.Fixed), fmt.Sprintf("%.2f B", fit.PerByte),
			units.Percent(fit.WorstError))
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
		"lag: " + lagNote + " These are medians, for the longest job.",
	}}
}

var overtakes = map[analysis.Overtakes]string{
	analysis.Always:  "already at %s",
	analysis.Between: "from about %s",
	analysis.Never:   "not yet at %s",
}

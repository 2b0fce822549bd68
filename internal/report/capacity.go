package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// WriteCapacity writes a capacity search in one of the ResultFormats.
func WriteCapacity(w io.Writer, format string, r *analysis.Capacity) error {
	return writeResult(w, format, r, func() page.Page { return capacityPage(r) })
}

func capacityPage(r *analysis.Capacity) page.Page {
	p := page.Page{
		Title:    "The highest rate that each server holds: " + r.Plan,
		Subtitle: fmt.Sprintf("%s, %s UTC", counted(r.Header.Rounds(), "round"), startOf(r.Header)),
		Facts:    slices.Concat(serverFacts(r.Header), placeFacts(r.Header)),
	}
	p.Answer = []string{fmt.Sprintf("A rate holds if nothing fails, no backlog grows, and 99%% of the results come "+
		"within %s, beyond any job's length and poll interval.", units.Micros(r.P99Limit))}
	if most := holdsMost(analysis.GroupBy(r.Cells, capacityLabel)); most != "" {
		p.Answer = slices.Insert(p.Answer, 0, most+" holds the highest rate.")
	} else if !slices.ContainsFunc(r.Cells, func(c analysis.CapacityCell) bool { return !c.AtLeast() }) {
		p.Answer = slices.Insert(p.Answer, 0, "The search ended before any server reached its limit.")
	}
	if r.Target > 0 {
		p.Title = "What " + units.Count(r.Target) + " a second needs: " + r.Plan
		p.Answer = []string{fmt.Sprintf("Worked out from one process, for a p99 within %s and with %.0f%% of headroom.",
			units.Micros(r.P99Limit), 100*r.Headroom)}
	}
	var more int
	for _, cells := range analysis.GroupBy(r.Cells, capacityLabel) {
		sections := []page.Section{capacitySection(cells)}
		if sized := analysis.Filter(cells, isSized); len(sized) > 0 {
			sections = slices.Insert(sections, 0, sizingSection(sized))
		}
		if len(p.Lead) < 2 {
			p.Lead = append(p.Lead, sections...)
		} else {
			p.Sections, more = append(p.Sections, sections...), more+1
		}
	}
	if more > 0 {
		p.Answer = append(p.Answer, "Not shown: "+counted(more, "more load")+".")
	}
	p.Series = analysis.Distinct(r.Cells, capacityArm)
	skipped := page.Section{Title: "Skipped"}
	for _, cell := range r.Skipped {
		skipped.Items = append(skipped.Items,
			fmt.Sprintf("%s (%s, %s): %s", cell.Arm, cell.Scenario, plan.ModeTitle(cell.Mode), cell.Reason))
	}
	warnings := page.Section{Title: "Warnings", Items: capacityCaveats(r), Alert: true}
	if noisy := noisyCapacity(r.Cells); noisy != "" {
		warnings.Items, p.Tone = append(warnings.Items, noisy), page.Doubtful
	}
	p.Sections = append(p.Sections, warnings, skipped)
	return p
}

// holdsMost names the arm that, under every load, held more in its worst round than any other could in its best.
func holdsMost(loads [][]analysis.CapacityCell) (arm string) {
	for _, cells := range loads {
		best := slices.MaxFunc(cells, func(a, b analysis.CapacityCell) int { return cmp.Compare(a.Rate, b.Rate) })
		rival := func(c analysis.CapacityCell) bool { return c.Arm != best.Arm && (c.AtLeast() || c.High >= best.Low) }
		if len(cells) < 2 || slices.ContainsFunc(cells, rival) || arm != "" && arm != best.Arm {
			return ""
		}
		arm = best.Arm
	}
	return arm
}

func capacityArm(c analysis.CapacityCell) string { return c.Arm }

func capacityLabel(c analysis.CapacityCell) string {
	name := fmt.Sprintf("%s, %s, %s, payload %s", c.Scenario, plan.ModeTitle(c.Mode), c.Connection.Title(),
		plan.FormatSize(c.Payload))
	if c.Work > 0 {
		name += ", job of " + units.Micros(float64(c.Work))
	}
	if c.Poll > 0 {
		name += ", asked every " + units.Micros(float64(c.Poll))
	}
	if c.Concurrency > 0 {
		name += fmt.Sprintf(", %d in flight", c.Concurrency)
	}
	return name
}

func capacitySection(cells []analysis.CapacityCell) page.Section {
	table := newTable([]string{"arm"}, "holds /s", "range", "p99", "CPU", "memory")
	table.Columns = append(table.Columns, page.Column{Title: "limited by"})
	chart := page.Chart{Title: "Highest rate held, with its range over rounds",
		X: page.Axis{Label: "rate (operations a second)"}, Unit: roundedRate}
	notes := []string{"The rate is one process's, in a median round. p99, the CPU time for one operation and the " +
		"peak memory are at that rate; memory includes what the search's overloads left."}
	for _, cell := range cells {
		row := page.Row{Cells: []string{
			cell.Arm, rateHeld(cell), roundedRate(cell.Low) + "–" + roundedRate(cell.High),
			units.Optional(cell.P99, units.Micros), analysis.CPU.Format(cell.CPUPerOp),
			analysis.Memory.Format(cell.PeakRSS), limitWords[cell.Limit],
		}}
		if cell.TooFewSamples() {
			row.Cells[3] = units.Missing
			notes = append(notes, fmt.Sprintf("%s held its rate with as few as %s in a window, too few for a p99, "+
				"so its slowest results were judged. A longer --duration gives one.", cell.Arm, counted(cell.Samples,
				"result")))
		}
		if cell.WorkSkipped {
			notes = append(notes,
				cell.Arm+" gave results sooner than the job could end, so it did not do the work. [work_skipped]")
		}
		if cell.Rate == 0 {
			row.Tone = page.Bad
		} else if cell.AtLeast() {
			row.Tone = page.Doubtful
		}
		table.Rows = append(table.Rows, row)
		chart.Intervals = append(chart.Intervals, page.Interval{
			Label: cell.Arm, Series: cell.Arm, Text: rateHeld(cell), Value: cell.Rate, Low: cell.Low, High: cell.High,
		})
		if at := slices.IndexFunc(cell.Rounds,
			func(r analysis.CapacityRound) bool { return r.Failure != "" }); at >= 0 {
			notes = append(notes, fmt.Sprintf("%s past its limit: %s", cell.Arm, cell.Rounds[at].Failure))
		}
	}
	return page.Section{
		Title: "Load: " + capacityLabel(cells[0]), Charts: []page.Chart{chart}, Table: table, Notes: notes,
	}
}

func rateHeld(cell analysis.CapacityCell) string {
	if cell.AtLeast() && cell.Rate > 0 {
		return "at least " + roundedRate(cell.Rate)
	}
	return roundedRate(cell.Rate)
}

var limitWords = map[analysis.Limit]string{
	analysis.LatencyLimit: "latency", analysis.BacklogLimit: "a growing backlog", analysis.FailuresLimit: "failures",
	analysis.ConcurrencyLimit: "the plan's concurrency", analysis.DriverLimit: "the driver",
	analysis.MaxRateLimit: "--max-rate",
}

func capacityCaveats(r *analysis.Capacity) (sentences []string) {
	for _, caveat := range []struct {
		limit analysis.Limit
		text  string
	}{
		{analysis.DriverLimit, "The driver, which sends the load, was the limit for %s, or took CPU that the " +
			"server needed. Give it cores of its own, or compare the CPU times."},
		{analysis.ConcurrencyLimit, "Every slot was busy for %s. Raise concurrency, or leave it out."},
		{analysis.MaxRateLimit, "The search ended at --max-rate for %s."},
	} {
		limited := analysis.Filter(r.Cells, func(c analysis.CapacityCell) bool { return c.Limit == caveat.limit })
		if names := analysis.Distinct(limited, capacityArm); len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(caveat.text, listed(names)))
		}
	}
	isGateway := func(arm plan.Arm) bool { return arm.Upstream != "" }
	if names := analysis.Distinct(analysis.Filter(r.Header.Plan.Arms, isGateway), armName); len(names) > 0 {
		sentences = append(sentences, "For "+listed(names)+", CPU and memory are the gateway's own, "+
			"but the one server behind it may have limited the rate.")
	}
	if !r.Complete {
		sentences = append(sentences,
			"The search was stopped early: these figures rest on the rounds that it finished.")
	}
	return sentences
}

// noisyCapacity tells of the searches that shared the machine with other work.
func noisyCapacity(cells []analysis.CapacityCell) string {
	noisy := analysis.Filter(cells, func(c analysis.CapacityCell) bool { return c.NoisyMachine != "" })
	if len(noisy) == 0 {
		return ""
	}
	return fmt.Sprintf("The machine was busy in %d of %d cases, so those rates may be too low. "+
		"For %s, %s. Run again on a quieter machine. [noisy_machine]",
		len(noisy), len(cells), noisy[0].Arm, noisy[0].NoisyMachine)
}

// roundedRate keeps three digits, which is already more than a search can tell.
func roundedRate(rate float64) string {
	if rate < 999 {
		return fmt.Sprintf("%.3g", rate)
	}
	unit := math.Pow(10, math.Floor(math.Log10(rate))-2)
	return units.Count(math.Round(rate/unit) * unit)
}

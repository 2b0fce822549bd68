package capacity

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// Page presents the result.
func (r *Result) Page() page.Page {
	p := page.Page{
		Title:    "Capacity",
		Subtitle: fmt.Sprintf("plan %s · no failures and p99 under %s · %d cores of %s", r.Plan, units.Micros(r.P99Limit), r.Machine.Cores, r.Machine.CPU),
	}
	var conditions []string
	byCondition := map[string][]Cell{}
	for _, cell := range r.Cells {
		name := cell.condition()
		if byCondition[name] == nil {
			conditions = append(conditions, name)
		}
		byCondition[name] = append(byCondition[name], cell)
		if !slices.Contains(p.Series, cell.Arm) {
			p.Series = append(p.Series, cell.Arm)
		}
	}
	for _, name := range conditions {
		p.Sections = append(p.Sections, section(name, byCondition[name]))
		p.Answer = append(p.Answer, sentence(name, len(conditions) > 1, byCondition[name]))
	}
	if len(r.Skipped) > 0 {
		skipped := page.Section{Title: "Skipped"}
		for _, cell := range r.Skipped {
			skipped.Items = append(skipped.Items, fmt.Sprintf("%s, %s %s: %s", cell.Arm, cell.Scenario, cell.Mode, cell.Reason))
		}
		p.Sections = append(p.Sections, skipped)
	}
	p.Answer = append(p.Answer, r.caveats()...)
	return p
}

func (c Cell) condition() string {
	name := fmt.Sprintf("%s: %s, %s, %s", c.Scenario, c.Mode, c.Connection, plan.FormatSize(c.Payload))
	if c.Work > 0 {
		name += ", job of " + units.Micros(float64(c.Work))
	}
	if c.Poll > 0 {
		name += ", polled every " + units.Micros(float64(c.Poll))
	}
	if c.Concurrency > 0 {
		name += fmt.Sprintf(", %d in flight", c.Concurrency)
	}
	return name
}

func section(title string, cells []Cell) page.Section {
	table := &page.Table{Columns: []page.Column{
		{Title: "arm"}, {Title: "rate held /s", Numeric: true}, {Title: "lowest", Numeric: true}, {Title: "highest", Numeric: true},
		{Title: "p99 there", Numeric: true}, {Title: "ops per CPU-second", Numeric: true}, {Title: "limited by"},
	}}
	chart := page.Chart{Title: "Highest rate held, with its range over rounds", X: page.Axis{Label: "rate (operations a second)"}}
	var notes []string
	for _, cell := range cells {
		row := page.Row{Cells: []string{
			cell.Arm, rounded(cell.Rate), rounded(cell.Low), rounded(cell.High),
			optional(cell.P99, units.Micros), optional(cell.OpsPerCPUSecond, rounded), string(cell.Limit),
		}}
		if cell.isFloor() {
			row.Tone = page.Doubtful
		}
		table.Rows = append(table.Rows, row)
		chart.Intervals = append(chart.Intervals, page.Interval{Label: cell.Arm, Series: cell.Arm, Value: cell.Rate, Low: cell.Low, High: cell.High})
		if at := slices.IndexFunc(cell.Rounds, func(round Round) bool { return round.Failure != "" }); at >= 0 {
			notes = append(notes, fmt.Sprintf("%s past its limit: %s", cell.Arm, cell.Rounds[at].Failure))
		}
	}
	return page.Section{Title: title, Charts: []page.Chart{chart}, Table: table, Notes: notes}
}

// isFloor says that something other than the server ended the search.
func (c Cell) isFloor() bool {
	return c.Limit == Driver || c.Limit == MaxRate || c.Limit == Concurrency
}

func sentence(condition string, named bool, cells []Cell) string {
	var parts []string
	for _, cell := range cells {
		switch {
		case cell.Rate == 0:
			parts = append(parts, cell.Arm+" holds no rate at all")
		case cell.isFloor():
			parts = append(parts, fmt.Sprintf("%s holds at least %s a second", cell.Arm, rounded(cell.Rate)))
		default:
			parts = append(parts, fmt.Sprintf("%s holds about %s a second", cell.Arm, rounded(cell.Rate)))
		}
	}
	if named {
		return fmt.Sprintf("%s: %s.", condition, strings.Join(parts, "; "))
	}
	return strings.Join(parts, "; ") + "."
}

func (r *Result) caveats() (sentences []string) {
	for _, caveat := range []struct {
		limit Limit
		text  string
	}{
		{Driver, "The driver was the limit for %s, or took CPU that the server needed. Give it cores of its own, or compare operations per CPU-second."},
		{Concurrency, "Every slot was busy for %s. Raise concurrency, or leave it out."},
		{MaxRate, "The search ended at --max-rate for %s."},
	} {
		var names []string
		for _, cell := range r.Cells {
			if cell.Limit == caveat.limit && !slices.Contains(names, cell.Arm) {
				names = append(names, cell.Arm)
			}
		}
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(caveat.text, strings.Join(names, ", ")))
		}
	}
	if !r.Complete {
		sentences = append(sentences, "The search was stopped early: these figures rest on the rounds that it finished.")
	}
	return sentences
}

// rounded keeps three digits, which is already more than a search can tell.
func rounded(rate float64) string {
	if rate < 999 {
		return fmt.Sprintf("%.3g", rate)
	}
	unit := math.Pow(10, math.Floor(math.Log10(rate))-2)
	return units.Count(math.Round(rate/unit) * unit)
}

func optional(value *float64, format func(float64) string) string {
	if value == nil {
		return units.Missing
	}
	return format(*value)
}

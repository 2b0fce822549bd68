package report

import (
	"cmp"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

func isSized(c analysis.CapacityCell) bool { return c.Sizing != nil }

// atMost goes before the replicas of a server that may hold more than it was seen to.
func atMost(cell analysis.CapacityCell) string {
	if cell.AtLeast() && cell.Sizing.Replicas > 1 {
		return "at most "
	}
	return ""
}

func sizingSection(cells []analysis.CapacityCell) page.Section {
	table := newTable([]string{"arm"}, "replicas", "cores", "memory", "each /s", "CPU")
	table.Columns = append(table.Columns, page.Column{Title: "requests for each"})
	notes := []string{"Cores and memory are totals; the requests are for Kubernetes. They suppose cores like " +
		"these, an even spread of the load, and no shared bottleneck."}
	for _, cell := range cells {
		s, memory := cell.Sizing, units.Missing
		var requests []string
		if s.Cores != nil {
			requests = append(requests, "cpu: "+s.Requests.CPU)
		} else {
			notes = append(notes,
				"No cores or memory for "+cell.Arm+": bench could not read its processes at that rate.")
		}
		if s.Memory != nil {
			memory, requests = units.Bytes(float64(*s.Memory)), append(requests, "memory: "+s.Requests.Memory)
		}
		row := page.Row{Cells: []string{
			cell.Arm, atMost(cell) + whole(s.Replicas), units.Optional(s.Cores, roundedRate), memory,
			roundedRate(s.Rate), analysis.CPU.Format(s.CPUPerOp), cmp.Or(strings.Join(requests, ", "), units.Missing),
		}}
		if !s.Held {
			row.Tone = page.Doubtful
			notes = append(notes, cell.Arm+" did not hold its share in most rounds, so it may need more replicas.")
		}
		if s.Grows {
			row.Tone = page.Doubtful
			notes = append(notes, "The memory of "+cell.Arm+" was still growing. If it keeps something of each call, "+
				"no request is enough.")
		}
		table.Rows = append(table.Rows, row)
	}
	return page.Section{Title: "Replicas for the load: " + cells[0].Scenario, Table: table, Notes: notes}
}

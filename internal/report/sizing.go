package report

import (
	"cmp"
	"fmt"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

func isSized(c analysis.CapacityCell) bool { return c.Sizing != nil }

func sizingSentence(r *analysis.Capacity, cells []analysis.CapacityCell) string {
	var parts []string
	for _, cell := range cells {
		s := cell.Sizing
		text := cell.Arm + " needs " + atMost(cell) + counted(s.Replicas, "replica")
		if s.Cores != nil && s.Memory != nil {
			text += fmt.Sprintf(" with %s cores and %s in all", roundedRate(*s.Cores), units.Bytes(float64(*s.Memory)))
		}
		parts = append(parts, text)
	}
	return fmt.Sprintf("For %s a second, %s. That is worked out from one process, with %.0f%% of headroom.",
		units.Count(r.Target), strings.Join(parts, "; "), 100*r.Headroom)
}

// atMost goes before the replicas of a server that may hold more than it was seen to.
func atMost(cell analysis.CapacityCell) string {
	if cell.AtLeast() && cell.Sizing.Replicas > 1 {
		return "at most "
	}
	return ""
}

func sizingSection(r *analysis.Capacity, cells []analysis.CapacityCell) page.Section {
	table := newTable([]string{"arm"}, "replicas", "cores", "memory", "each /s", "CPU there")
	table.Columns = append(table.Columns, page.Column{Title: "Kubernetes requests"})
	notes := []string{"cores and memory are for all replicas, and the requests for each. They suppose cores like " +
		"these, an even spread of the load, and no bottleneck that the replicas share."}
	for _, cell := range cells {
		s, memory := cell.Sizing, units.Missing
		var requests []string
		if s.Cores != nil {
			requests = append(requests, "cpu: "+s.Requests.CPU)
		} else {
			notes = append(notes, "No cores or memory for "+cell.Arm+": bench could not read its processes at that rate.")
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
		table.Rows = append(table.Rows, row)
	}
	return page.Section{Title: "What " + units.Count(r.Target) + " a second needs", Table: table, Notes: notes}
}

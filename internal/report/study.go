package report

import (
	"fmt"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
)

// published has the response bodies that the study reports, in bytes. Its long job took 15 s.
var published = []struct {
	title, protocol, revision string
	mode                      arms.Mode
	bytes                     float64
}{
	{"a bare response", bareProtocol, "", arms.Blocking, 81},
	{"an MCP response", "mcp", "", arms.Blocking, 287},
	{"an A2A 0.3 response", "a2a", "0.3", arms.Blocking, 584},
	{"an A2A 1.0 response", "a2a", "1.0", arms.Blocking, 550},
	{"all responses of a 15 s A2A job, polled", "a2a", "1.0", arms.Polling, 6916},
	{"the same, streamed", "a2a", "1.0", arms.Streaming, 1287},
	{"the same, pushed (the study counts two callbacks)", "a2a", "1.0", arms.Push, 465},
}

// study sets the findings of the published study beside those of a plan that repeats it. It is nil for any other.
func (v view) study() *page.Section {
	if v.Plan != "study" && v.Plan != "study-python" {
		return nil
	}
	const payload, longJob = 11, 15e6
	cells := analysis.Filter(quotable(slices.Concat(v.conditions...)),
		func(c *analysis.Cell) bool { return c.Payload == payload })
	table := newTable([]string{"finding"}, "the study", "this run")
	var multiples []float64
	for _, c := range cells {
		at := slices.IndexFunc(cells,
			func(mcp *analysis.Cell) bool { return mcp.Protocol == "mcp" && mcp.Condition == c.Condition })
		if c.Protocol == "a2a" && c.Work == 0 && at >= 0 && c.Overhead.Distinct() && cells[at].Overhead.Distinct() {
			multiples = append(multiples, c.Overhead.P50/cells[at].Overhead.P50)
		}
	}
	if multiples != nil {
		table.Add("the time that A2A adds, over what MCP adds", "1.0 to 1.5×",
			fmt.Sprintf("%.1f to %.1f×", slices.Min(multiples), slices.Max(multiples)))
	}
	for _, row := range published {
		at := slices.IndexFunc(cells, func(c *analysis.Cell) bool {
			return c.Protocol == row.protocol && c.Mode == row.mode && (c.Work == longJob) == (c.Mode != arms.Blocking) &&
				strings.HasPrefix(units.Optional(c.Revision, strings.TrimSpace), row.revision)
		})
		if at >= 0 {
			table.Add(row.title, units.Bytes(row.bytes), units.Bytes(cells[at].PerOp.ResponseBodyBytes))
		}
	}
	return &page.Section{Title: "Beside the published study", Table: table, Notes: []string{
		"The study is a2a-study in github.com/sysnet4admin/Research, in Python on a cluster. " +
			"A range is over the short loads; sizes are of bodies.",
	}}
}

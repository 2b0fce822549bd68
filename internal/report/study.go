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

// The study found that A2A adds this many times the time that MCP adds.
const leastMultiple, mostMultiple = 1.0, 1.5

// studyCells returns those with the study's payload.
func (v view) studyCells() []*analysis.Cell {
	return analysis.Filter(quotable(slices.Concat(v.conditions...)),
		func(c *analysis.Cell) bool { return c.Payload == len("hello-world") })
}

// multiples has A2A's overhead over MCP's, for each short load in which both are told from zero.
func (v view) multiples() (all []float64) {
	cells := analysis.Filter(v.studyCells(), func(c *analysis.Cell) bool { return c.Work == 0 && c.Overhead.Distinct() })
	for _, c := range cells {
		at := slices.IndexFunc(cells,
			func(mcp *analysis.Cell) bool { return mcp.Protocol == "mcp" && mcp.Condition == c.Condition })
		if c.Protocol == "a2a" && at >= 0 {
			all = append(all, c.Overhead.P50/cells[at].Overhead.P50)
		}
	}
	return all
}

func (v view) studyVerdict() string {
	switch all := v.multiples(); {
	case all == nil:
		return "This run cannot tell what A2A adds beside MCP."
	case slices.Min(all) > mostMultiple:
		return "Compared with MCP, A2A adds more time here than the study found."
	case slices.Max(all) < leastMultiple:
		return "Compared with MCP, A2A adds less time here than the study found."
	}
	return "Under some loads or all, the time that A2A adds beside MCP is within the study's range."
}

func (v view) repeatsStudy() bool { return v.Plan == "study" || v.Plan == "study-python" }

// study sets the findings of the published study beside those of a plan that repeats it.
func (v view) study() page.Section {
	const longJob = 15e6
	cells, table := v.studyCells(), newTable([]string{"finding"}, "the study", "this run")
	if multiples := v.multiples(); multiples != nil {
		table.Add("the time that A2A adds, over what MCP adds", fmt.Sprintf("%.1f to %.1f×", leastMultiple, mostMultiple),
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
	return page.Section{Title: "Beside the published study", Table: table, Notes: []string{
		"The study is a2a-study in github.com/sysnet4admin/Research, in Python on a cluster. " +
			"A range is over the short loads; sizes are of bodies.",
	}}
}

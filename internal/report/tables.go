package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

var conditionAndArm = []string{"condition", "arm"}

func (v view) cells() page.Section {
	table := newTable(conditionAndArm, "p50", "p99", "overhead", "trips", "bytes", "CPU")
	for _, cells := range v.conditions {
		addGroup(table, cells, func(c *analysis.Cell) []string {
			overhead := units.Optional(c.Overhead, difference)
			if c.Baseline == nil {
				overhead = "baseline"
			}
			return []string{
				units.Optional(c.Latency, median), units.Optional(c.Latency, tail), overhead,
				units.Optional(c.PerOp, func(p analysis.PerOp) string { return units.Count(p.RoundTrips) }),
				units.Optional(c.PerOp, func(p analysis.PerOp) string { return units.Bytes(p.WireBytes()) }),
				units.Optional(c.Server, func(s analysis.ServerCost) string { return units.Micros(s.CPUPerOp) }),
			}
		})
	}
	notes := []string{
		"overhead: p50 minus the baseline's, paired by round, with its 95% interval. " +
			"~ means that the interval holds zero; the difference is then within the bound shown.",
		"trips, bytes (on the wire, both ways) and CPU (the server's) are for one operation.",
	}
	if slices.ContainsFunc(v.Cells, func(c analysis.Cell) bool { return c.Contract == arms.ByApplication }) {
		notes = append(notes, "† built by the application, not given by the protocol.")
	}
	if v.Verdict() != nil {
		notes = append(notes, "! operations failed or were shed; the times are those of the rest.")
	}
	return page.Section{Title: "Latency and traffic", Table: table, Notes: notes}
}

func (v view) longJobs() page.Section {
	table := newTable(conditionAndArm, "first event", "result lag", "lag p99", "events", "callbacks")
	for _, cells := range v.conditions {
		if cells[0].Work == 0 {
			continue
		}
		addGroup(table, armsOf(cells), func(c *analysis.Cell) []string {
			return []string{
				units.Optional(c.FirstEvent, median), units.Optional(c.ResultLag, median),
				units.Optional(c.ResultLag, tail),
				units.Optional(c.PerOp, func(p analysis.PerOp) string { return units.Count(p.Events) }),
				units.Optional(c.PerOp, func(p analysis.PerOp) string { return units.Count(p.Callbacks) }),
			}
		})
	}
	return page.Section{Title: "Long jobs", Table: table,
		Notes: []string{"result lag: latency minus the job's own length, at p50."}}
}

func (v view) serverCost() page.Section {
	table := newTable(conditionAndArm, "rate", "CPU", "allocations", "peak memory", "growth")
	for _, cells := range v.conditions {
		addGroup(table, armsOf(cells), func(c *analysis.Cell) []string {
			cost := cmp.Or(c.Server, &analysis.ServerCost{})
			return []string{
				units.Count(c.AchievedRate) + "/s",
				units.Optional(c.Server, func(s analysis.ServerCost) string { return units.Micros(s.CPUPerOp) }),
				units.Optional(cost.AllocsPerOp, units.Count),
				units.Optional(cost.PeakRSS, func(n int64) string { return units.Bytes(float64(n)) }),
				units.Optional(cost.RSSGrowth, units.Bytes),
			}
		})
	}
	return page.Section{
		Title: "Server cost", Table: table,
		// The rate is the very result of an unpaced cell, so it must not be folded away.
		Folded: !slices.ContainsFunc(v.Cells, func(c analysis.Cell) bool { return c.Rate == 0 }),
		Notes: []string{"rate: right results a second. CPU and allocations are for one operation, " +
			"growth for one round."},
	}
}

func armOf(c *analysis.Cell) string { return c.Arm }

// firstCells returns each arm's first cell, without the control's.
func (v view) firstCells() []*analysis.Cell {
	var cells []*analysis.Cell
	for _, sameArm := range analysis.GroupBy(armsOf(slices.Concat(v.conditions...)), armOf) {
		cells = append(cells, sameArm[0])
	}
	return cells
}

func (v view) setup() page.Section {
	table := newTable([]string{"arm", "revision", "steps"}, "trips", "bytes")
	var notes []string
	for _, cell := range v.firstCells() {
		var steps []string
		for _, step := range cell.Setup.Steps {
			text := step.Name + " " + units.Bytes(float64(step.Counts.SentBytes+step.Counts.ReceivedBytes))
			if step.Extra {
				text, notes = "("+text+")", []string{"A step in brackets is not needed for a first contact, " +
					"and is not in the total."}
			}
			steps = append(steps, text)
		}
		addRow(table, cell.Arm, units.Optional(cell.Revision, strings.TrimSpace),
			cmp.Or(strings.Join(steps, ", "), "none"),
			units.Count(float64(cell.Setup.RoundTrips)),
			units.Bytes(float64(cell.Setup.SentBytes+cell.Setup.ReceivedBytes)))
	}
	return page.Section{Title: "Setup, once for each client", Table: table, Notes: notes}
}

func (v view) skipped() page.Section {
	section := page.Section{Title: "Skipped"}
	cause := func(s analysis.Skipped) [2]string { return [2]string{s.Arm, s.Reason} }
	for _, same := range analysis.GroupBy(v.Skipped, cause) {
		var labels []string
		for _, cell := range same {
			labels = append(labels, cell.Label)
		}
		section.Items = append(section.Items, fmt.Sprintf("%s in %s: %s", same[0].Arm, listed(labels), same[0].Reason))
	}
	return section
}

func (v view) planSection() page.Section {
	table := newTable([]string{"condition", "connection"}, "rate", "concurrency", "payload", "work", "poll", "duration")
	for i, c := range v.plan.Conditions {
		work, poll := c.Work.String(), units.Missing
		if c.Jitter > 0 {
			work += " ± " + c.Jitter.String()
		}
		if c.Poll > 0 {
			poll = c.Poll.String()
		}
		addRow(table, v.plan.Label(i), string(c.Connection), plan.FormatRate(c.Rate), fmt.Sprint(c.Concurrency),
			plan.FormatSize(c.Payload), work, poll, c.Duration.String())
	}
	section := page.Section{Title: "Plan", Table: table, Folded: true}
	for i, arm := range v.plan.Arms {
		server := v.Servers[i]
		facts := []string{arm.Protocol, string(arm.Client) + " client", string(server.Transport),
			"TLS " + string(arm.TLS)}
		for _, key := range slices.Sorted(maps.Keys(arm.Options)) {
			facts = append(facts, key+"="+arm.Options[key])
		}
		if arm.RTT > 0 {
			facts = append(facts, "simulated rtt "+arm.RTT.String())
		}
		if arm.Handicap > 0 {
			facts = append(facts, "handicap "+arm.Handicap.String())
		}
		facts = append(facts, arm.URL, arm.Image, page.Command(arm.Command...),
			strings.TrimSpace(server.SDK+" "+server.SDKVersion), server.Go)
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		section.Items = append(section.Items, arm.Name+": "+strings.Join(facts, ", "))
	}
	return section
}

func (v view) reproduce() page.Section {
	m := v.Machine
	items := []string{
		fmt.Sprintf("%s, %s, %s of memory; %s/%s %s", m.CPU, counted(m.Cores, "core"), units.Bytes(float64(m.Memory)),
			m.OS, m.Arch, m.Kernel),
		fmt.Sprintf("bench %s, built with %s; seed %d", v.Tool, m.Go, v.Seed),
	}
	if c := v.Cluster; c != nil {
		items = append(items, fmt.Sprintf("Kubernetes %s, image %s; %s on %s; %s of each server",
			c.Version, c.Image, counted(c.Drivers, "driver"), strings.Join(c.DriverNodes, ", "), counted(c.Replicas,
				"replica")))
		for _, arm := range slices.Sorted(maps.Keys(c.ServerNodes)) {
			items = append(items, arm+" ran on "+strings.Join(c.ServerNodes[arm], ", "))
		}
	}
	return page.Section{Title: "Machine and command", Items: items, Code: page.Command(v.Command...), Folded: true}
}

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

// overheads is the main table. It leads with the floor if the machine moved the medians.
func (v view) overheads() page.Section {
	order := func(overhead, floor string) []string {
		if v.noisy() {
			return []string{floor, overhead}
		}
		return []string{overhead, floor}
	}
	table := newTable(conditionAndArm, slices.Concat([]string{"p50"}, order("overhead", "floor"), []string{"ratio"})...)
	for _, cells := range v.conditions {
		addGroup(table, cells, func(c *analysis.Cell) []string {
			p50 := units.Optional(c.Latency, median)
			if c.Work > 0 && c.ResultLag != nil {
				p50 = "lag " + median(*c.ResultLag)
			}
			overhead, floor := units.Optional(c.Overhead, difference), units.Optional(c.Floor.Overhead(), difference)
			switch {
			case c.WorkSkipped > 0:
				p50, overhead = units.Optional(c.Latency, median), "skipped the work"
			case c.Baseline == nil:
				return []string{p50, "baseline", "", ""}
			case noFloorLeft(c):
				floor = "none left"
			}
			return slices.Concat([]string{p50}, order(overhead, floor), []string{units.Optional(c.Ratio, proportion)})
		})
	}
	notes := []string{
		"overhead: what the arm adds to its baseline's p50, paired by round, with its 95% interval. " +
			"~ means that the interval holds zero; the difference is then within the bound shown.",
		"floor: the same at p10, which a busy machine moves less. ratio: p50 over the baseline's.",
	}
	for _, note := range []struct {
		text    string
		applies func(analysis.Cell) bool
	}{
		{"lag: latency minus the job's own length. Long jobs are paired one by one.",
			func(c analysis.Cell) bool { return c.Work > 0 }},
		{"A polled result waits for the next poll, which hides small overheads; see its trips and bytes.",
			func(c analysis.Cell) bool { return c.Work > 0 && c.Poll > 0 }},
		{"† built by the application, not given by the protocol.",
			func(c analysis.Cell) bool { return c.Contract == arms.ByApplication }},
		{"! operations failed or were shed; the times are those of the rest.",
			func(c analysis.Cell) bool { return !c.Clean() }},
	} {
		if slices.ContainsFunc(v.Cells, note.applies) {
			notes = append(notes, note.text)
		}
	}
	return page.Section{Title: "Overhead", Text: v.pairings(), Table: table, Notes: notes}
}

// pairings says which arms are measured against which, unless all have the same baseline.
func (v view) pairings() (sentences []string) {
	families := analysis.GroupBy(v.plan.Pairs(), func(pair plan.Pair) int { return pair.Baseline })
	if len(families) < 2 {
		return nil
	}
	for _, pairs := range families {
		var names []string
		for _, pair := range pairs {
			names = append(names, v.plan.Arms[pair.Arm].Name)
		}
		sentences = append(sentences,
			fmt.Sprintf("Against %s: %s.", v.plan.Arms[pairs[0].Baseline].Name, strings.Join(names, ", ")))
	}
	return sentences
}

func (v view) latencyAndTraffic() page.Section {
	table := newTable(conditionAndArm, "n", "p10", "p50", "p95", "p99", "trips", "bytes", "tokens", "CPU")
	for _, cells := range v.conditions {
		addGroup(table, armsOf(cells), func(c *analysis.Cell) []string {
			latency := cmp.Or(c.Latency, &analysis.Quantiles{})
			return []string{
				units.Count(float64(latency.Samples)), units.Optional(latency.P10, units.Micros),
				units.Optional(c.Latency, median), units.Optional(latency.P95, units.Micros), tail(c.Latency),
				units.Optional(c.PerOp, func(p analysis.PerOp) string { return units.Count(p.RoundTrips) }),
				units.Optional(c.PerOp, func(p analysis.PerOp) string { return units.Bytes(p.WireBytes()) }),
				tokensOf(c.PerOp),
				units.Optional(c.Server, func(s analysis.ServerCost) string { return units.Micros(s.CPUPerOp) }),
			}
		})
	}
	return v.explainTokens(page.Section{Title: "Latency and traffic", Table: table, Notes: []string{
		fmt.Sprintf("n: the results that were timed. It takes %d for p10, %d for p95 and %d for p99.",
			analysis.SamplesFor(0.1), analysis.SamplesFor(0.95), analysis.SamplesFor(0.99)),
		"trips, bytes (on the wire, both ways) and CPU (the server's) are for one operation.",
	}})
}

func tokensOf(each *analysis.PerOp) string {
	return units.Optional(cmp.Or(each, &analysis.PerOp{}).Tokens, units.Count)
}

// explainTokens adds a note on a table's column of tokens, or takes the column out if the run has none.
func (v view) explainTokens(section page.Section) page.Section {
	if slices.ContainsFunc(v.Cells, func(c analysis.Cell) bool { return c.PerOp != nil && c.PerOp.Tokens != nil }) {
		section.Notes = append(section.Notes,
			"tokens: what the results take of a model's context. It is an estimate, counted with o200k_base.")
		return section
	}
	table := section.Table
	at := slices.IndexFunc(table.Columns, func(column page.Column) bool { return column.Title == "tokens" })
	table.Columns = slices.Delete(table.Columns, at, at+1)
	for i, row := range table.Rows {
		table.Rows[i].Cells = slices.Delete(row.Cells, at, at+1)
	}
	return section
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
				tail(c.ResultLag),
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
		facts := []string{arm.Protocol, string(arm.Server().Runtime), string(arm.Client) + " client",
			string(server.Transport),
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
			strings.TrimSpace(server.SDK+" "+server.SDKVersion), server.Go, server.RuntimeVersion, server.Packages)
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

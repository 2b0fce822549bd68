package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// This file has the sections that tell how a run was set up: the clients' first contact, the plan and the machine.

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
		table.Add(cell.Arm, units.Optional(cell.Revision, strings.TrimSpace),
			cmp.Or(strings.Join(steps, ", "), "none"),
			units.Count(float64(cell.Setup.RoundTrips)),
			units.Bytes(float64(cell.Setup.SentBytes+cell.Setup.ReceivedBytes)))
	}
	return page.Section{Title: "Setup, once for each client", Table: table,
		Notes: append([]string{"What a client exchanges before its first call. It is in none of the figures above, " +
			"unless a script has it as a step: connect for the handshake, and list for the tools."}, notes...)}
}

func (v view) skipped() page.Section {
	section := page.Section{Title: "Skipped", Alert: true}
	cause := func(s analysis.Skipped) [2]string { return [2]string{s.Arm, s.Reason} }
	for _, same := range analysis.GroupBy(v.Skipped, cause) {
		labels := analysis.Distinct(same, func(s analysis.Skipped) string { return quoted(s.Title) })
		section.Items = append(section.Items,
			fmt.Sprintf("%s under %s: %s", same[0].Arm, listed(labels), same[0].Reason))
	}
	return section
}

func (v view) planSection() page.Section {
	table := newTable([]string{"load", "connection"}, "rate", "concurrency", "payload", "work", "poll", "duration")
	for i, c := range v.plan.Conditions {
		work, poll := c.Work.String(), units.Missing
		if c.Jitter > 0 {
			work += " ± " + c.Jitter.String()
		}
		if c.Poll > 0 {
			poll = c.Poll.String()
		}
		table.Add(v.plan.Title(i), string(c.Connection), c.RateName(),
			fmt.Sprint(v.Header.Condition(i).Concurrency),
			plan.FormatSize(v.Header.Condition(i).Payload), work, poll, c.Duration.String())
	}
	section := page.Section{Title: "Plan", Table: table}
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
	return page.Section{Title: "Machine and command", Items: items, Code: page.Command(v.Command...)}
}

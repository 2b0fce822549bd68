package analysis

import (
	"fmt"
	"slices"
	"strings"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// runFindings returns those that belong to no one cell.
func (s *Summary) runFindings(run *store.Run) []Finding {
	var findings []Finding
	add := func(level Level, code, remedy, format string, args ...any) {
		message := fmt.Sprintf(format, args...)
		findings = append(findings, Finding{Code: code, Level: level, Message: message, Remedy: remedy, topic: message})
	}
	header := &run.Header
	if !s.Complete {
		command := "bench run"
		if header.Cluster != nil {
			command = "bench kube run"
		}
		add(Warning, "incomplete", "Finish it with "+command+" --resume and the run's folder.",
			"The run is incomplete: the figures rest on the rounds that were stored before it stopped")
	}
	for _, warning := range header.Warnings {
		add(Warning, "run", "Mend that and run again before quoting the figures.", "%s", warning)
	}
	if slices.ContainsFunc(s.Cells, func(c Cell) bool { return c.Overhead != nil && c.Overhead.Low == nil }) {
		add(Note, "few_rounds", fmt.Sprintf("Use --rounds %d or more.", stats.MinRounds),
			"An overhead needs %d rounds with results to have an interval, and without one it may be noise", stats.MinRounds)
	}
	var ownWork []string
	for _, arm := range header.Plan.Arms {
		if !arm.Server().HasWork && !arm.Control {
			ownWork = append(ownWork, arm.Name)
		}
	}
	if delays := simulatedDelays(header.Plan.Arms); delays != "" {
		add(Note, "simulated_rtt", "For a real network, give an arm the url of a distant server.",
			"The round-trip time is simulated (%s): a steady delay, with no loss and no limit on bandwidth", delays)
	}
	if i := slices.IndexFunc(header.Servers, func(server store.Server) bool {
		return (server.Transport == store.HTTP2) != (header.Servers[0].Transport == store.HTTP2)
	}); i >= 0 {
		add(Note, "transports_differ", "To price a protocol on HTTP/2, set it beside an arm with http: 2.",
			"%s runs on %s and the baseline on %s, so its overhead includes the driver's costlier client for HTTP/2",
			header.Servers[i].Arm, header.Servers[i].Transport, header.Servers[0].Transport)
	}
	if slices.ContainsFunc(header.Plan.Conditions, func(c plan.Condition) bool { return c.Work >= c.Poll && 2*c.Jitter < c.Poll }) {
		add(Note, "poll_in_step", "For a typical lag, set jitter to half the poll interval or more.",
			"Every polled job ends at about the same point between two polls, so its result lag follows from work and poll and is not typical")
	}
	if len(ownWork) > 0 {
		add(Warning, "different_work", "To price the protocol alone, give each server the work function and drop call, input and expect.",
			"The arms do not share the work function (%s set call, input or expect), so differences include what each server does", strings.Join(ownWork, ", "))
	}
	measured := slices.DeleteFunc(slices.Clone(header.Plan.Arms), func(a plan.Arm) bool {
		return a.Control || serverOf(header, a.Name).Revision == ""
	})
	for _, kin := range groupBy(measured, func(a plan.Arm) string { return a.Protocol }) {
		first, level := serverOf(header, kin[0].Name), Note
		var speakers []string
		for _, same := range groupBy(kin, func(a plan.Arm) string { return serverOf(header, a.Name).Revision }) {
			server := serverOf(header, same[0].Name)
			speakers = append(speakers, server.Arm+" speaks "+server.Revision)
			if server.SDKVersion != first.SDKVersion {
				level = Warning // two things changed at once
			}
		}
		if len(speakers) > 1 {
			add(level, "revisions_differ", "To compare anything else, give the arms the same version.",
				"Protocol revisions differ (%s), and that is part of the difference between those arms", strings.Join(speakers, ", "))
		}
	}
	return findings
}

func simulatedDelays(all []plan.Arm) string {
	delayed := slices.DeleteFunc(slices.Clone(all), func(a plan.Arm) bool { return a.RTT == 0 || a.Control })
	var delays []string
	for _, same := range groupBy(delayed, func(a plan.Arm) int64 { return int64(a.RTT) }) {
		var names []string
		for _, arm := range same {
			names = append(names, arm.Name)
		}
		delays = append(delays, fmt.Sprintf("%s for %s", same[0].RTT, strings.Join(names, ", ")))
	}
	return strings.Join(delays, "; ")
}

package analysis

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

func (s *Summary) incomplete() []Finding {
	if s.Complete {
		return nil
	}
	command := "bench run"
	if s.Cluster != nil {
		command = "bench kube run"
	}
	return []Finding{{
		Message: "The run is incomplete: the figures rest on the rounds that were stored before it stopped",
		Remedy:  "Finish it with " + command + " --resume and the run's folder.",
	}}
}

func (s *Summary) storedWarnings() []Finding { return eachOf(s.Header.Warnings) }
func (s *Summary) setupNotes() []Finding     { return eachOf(s.Header.Notes) }

func eachOf(messages []string) (findings []Finding) {
	for _, message := range messages {
		findings = append(findings, Finding{Message: message})
	}
	return findings
}

func (s *Summary) fewRounds() string {
	if !slices.ContainsFunc(s.Cells, func(c Cell) bool { return c.Overhead != nil && c.Overhead.Low == nil }) {
		return ""
	}
	return fmt.Sprintf("An overhead needs %d rounds with results to have an interval, and without one it may be noise",
		stats.MinRounds)
}

func (s *Summary) simulatedRTT() string {
	var delays []string
	delayed := Filter(s.Header.Plan.Arms, func(a plan.Arm) bool { return a.RTT != 0 && !a.Control })
	for _, same := range GroupBy(delayed, func(a plan.Arm) time.Duration { return a.RTT }) {
		delays = append(delays, fmt.Sprintf("%s for %s", same[0].RTT, armNames(same)))
	}
	if len(delays) == 0 {
		return ""
	}
	return fmt.Sprintf("The round-trip time is simulated (%s): a steady delay, with no loss and no limit on bandwidth",
		strings.Join(delays, "; "))
}

// transportsDiffer tells of one arm for each baseline.
func (s *Summary) transportsDiffer() (findings []Finding) {
	differ := Filter(s.Header.Plan.Pairs(), func(pair plan.Pair) bool {
		own, baseline := s.Servers[pair.Arm], s.Servers[pair.Baseline]
		return (own.Transport == store.HTTP2) != (baseline.Transport == store.HTTP2) &&
			slices.ContainsFunc(s.Cells, func(c Cell) bool { return c.Arm == own.Arm && c.Overhead != nil })
	})
	for _, pairs := range GroupBy(differ, func(pair plan.Pair) int { return pair.Baseline }) {
		own, baseline := s.Servers[pairs[0].Arm], s.Servers[pairs[0].Baseline]
		findings = append(findings, Finding{Message: fmt.Sprintf("%s runs on %s and the baseline on %s, "+
			"so its overhead includes the driver's costlier client for "+
			"HTTP/2", own.Arm, own.Transport, baseline.Transport)})
	}
	return findings
}

// PollsInStep reports whether all the jobs of a polled cell end at about the same point between two polls.
func (s *Summary) PollsInStep(cell *Cell) bool {
	c, polled := s.Header.Plan.Conditions[cell.Condition], cell.PerOp != nil && cell.PerOp.RoundTrips >= 1.5
	return polled && c.Work >= c.Poll && 2*c.Jitter < c.Poll
}

func (s *Summary) pollInStep() string {
	if !slices.ContainsFunc(s.Cells, func(cell Cell) bool { return s.PollsInStep(&cell) }) {
		return ""
	}
	return "Every polled job ends at about the same point between two polls, " +
		"so its result lag follows from work and poll and is not typical"
}

// differentWork names the arms with calls of their own, in the pairs whose two sides are asked for different things.
func (s *Summary) differentWork() string {
	p, unlike := &s.Header.Plan, map[string]bool{}
	for _, cell := range s.cellsWhere(func(c *Cell) bool { return c.Overhead != nil }) {
		arm, baseline := p.Arms[p.ArmIndex(cell.Arm)], p.Arms[p.ArmIndex(*cell.Baseline)]
		if arm.Call != baseline.Call || !bytes.Equal(arm.Input, baseline.Input) {
			unlike[arm.Name], unlike[baseline.Name] = true, true
		}
	}
	ownWork := Filter(p.Arms, func(a plan.Arm) bool { return unlike[a.Name] && (a.Call != "" || a.Input != nil) })
	if len(ownWork) == 0 {
		return ""
	}
	return fmt.Sprintf("The arms do not make the same call (%s set call or input), "+
		"so differences include what each server does", armNames(ownWork))
}

// sameBuild names the arms that nothing but their names tells apart. A control is meant to be a copy, as are the arms
// of a calibration, and a gate's twins only repeat their originals.
func (s *Summary) sameBuild() (findings []Finding) {
	p := &s.Header.Plan
	meant := Filter(p.Arms, func(a plan.Arm) bool { return !a.Control && p.TwinOf(a) == "" })
	for _, same := range GroupBy(meant, s.buildOf) {
		if len(same) > 1 && s.Header.Calibration == nil {
			findings = append(findings, Finding{Message: fmt.Sprintf("The arms %s are the same build with the same "+
				"settings, so any difference between them is noise", armNames(same))})
		}
	}
	return findings
}

// buildOf is the same for two arms that run the same code in the same way, however their plan names the version.
func (s *Summary) buildOf(arm plan.Arm) string {
	server := serverOf(s.Header, arm.Name)
	secrets := s.Header.Fingerprints["arm "+arm.Name]
	if secrets == "" && len(arm.Env)+len(arm.Headers) > 0 {
		secrets = arm.Name // their values are not stored, and may differ
	}
	// Only its path tells which files a checkout had, unless they are those of a commit.
	if !filepath.IsAbs(arm.SDK) || server.SDKCommit != "" && !server.SDKDirty {
		arm.SDK, arm.SDKRef = "", ""
	}
	if server.Content != "" {
		if relative, inside := arm.InSource(arm.Dir); inside {
			arm.Dir = relative
		}
		arm.SDK, arm.SDKRef, arm.Source, arm.SourceRef = "", "", "", ""
		server.SDKVersion, server.SDKCommit, server.SDKDirty = "", "", false
	}
	arm.Options = maps.Clone(arm.Options)
	maps.DeleteFunc(arm.Options, func(_, value string) bool { return value == server.Revision })
	arm.Name, arm.Baseline, arm.Setup, server.Arm = "", "", "", ""
	key, _ := json.Marshal([]any{arm, server, secrets}) // both were read from JSON
	return string(key)
}

func (s *Summary) revisionsDiffer() (findings []Finding) {
	revision := func(a plan.Arm) string { return serverOf(s.Header, a.Name).Revision }
	known := Filter(s.Header.Plan.Arms, func(a plan.Arm) bool { return !a.Control && revision(a) != "" })
	for _, sameProtocol := range GroupBy(known, func(a plan.Arm) string { return a.Protocol }) {
		var finding Finding
		var speakers []string
		for _, same := range GroupBy(sameProtocol, revision) {
			server := serverOf(s.Header, same[0].Name)
			speakers = append(speakers, server.Arm+" speaks "+server.Revision)
		}
		// Two runtimes always differ in their SDKs, and each has a baseline of its own.
		for _, alike := range GroupBy(sameProtocol, s.root) {
			for _, same := range GroupBy(alike, revision) {
				if serverOf(s.Header, same[0].Name).SDKVersion != serverOf(s.Header, alike[0].Name).SDKVersion {
					finding.Level = Warning // Two things changed at once.
				}
			}
		}
		if len(speakers) > 1 {
			finding.Message = fmt.Sprintf(
				"Protocol revisions differ (%s), and that is part of the difference between those arms",
				strings.Join(speakers, ", "))
			findings = append(findings, finding)
		}
	}
	return findings
}

// root follows the baselines from an arm to the one that has none.
func (s *Summary) root(arm plan.Arm) int {
	at, paired := s.Header.Plan.ArmIndex(arm.Name), true
	for paired {
		at, paired = s.Header.Plan.BaselineOf(at)
	}
	return at
}

func armNames(all []plan.Arm) string {
	return strings.Join(Distinct(all, func(a plan.Arm) string { return a.Name }), ", ")
}

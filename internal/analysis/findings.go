package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"wirecost/internal/stats"
)

// rules declares every finding of a run, in the order in which they are told. A new one
// is an entry here, with its detector in a detect_*.go file and a description
// in codes.go.
//
// A warning that healthy runs raise teaches people to ignore all of them. So
// each detector asks for a margin that matters, and for evidence from more
// than one moment.
var rules = []rule{
	{code: "incomplete", level: Warning, inRun: (*Summary).incomplete,
		gist: "the run is incomplete"},
	{code: "run", level: Warning, inRun: (*Summary).storedWarnings,
		gist:   "something went wrong during the run",
		remedy: "Mend that and run again before quoting the figures."},
	{code: "setup", level: Note, inRun: (*Summary).setupNotes,
		gist:   "the setup had to adapt to a server",
		remedy: "See the setup with bench wire."},
	{code: "imprecise", level: Warning, inRun: (*Summary).imprecise,
		gist: "the time ran out before the precision was reached",
		remedy: "Go on with --resume and a longer --max-time, or ask for less: " +
			"half the width takes four times the rounds."},
	{code: "few_rounds", level: Note, inRun: one((*Summary).fewRounds),
		gist:   "there are too few rounds for an interval",
		remedy: fmt.Sprintf("Use --rounds %d or more.", stats.MinRounds)},
	{code: "simulated_rtt", level: Note, inRun: one((*Summary).simulatedRTT),
		gist:   "the network delay is simulated",
		remedy: "For a real network, give an arm the url of a distant server."},
	{code: "transports_differ", level: Note, inRun: (*Summary).transportsDiffer,
		gist:   "the arms use different versions of HTTP",
		remedy: "To price a protocol on HTTP/2, set it beside an arm with http: 2."},
	{code: "poll_in_step", level: Note, inRun: one((*Summary).pollInStep),
		gist:   "jobs end in step with the polls",
		remedy: "For a typical lag, set jitter to half the poll interval or more."},
	{code: "different_work", level: Warning, inRun: one((*Summary).differentWork),
		gist:   "the servers do different work",
		remedy: "To price the protocol alone, give each server the work function and drop call and input."},
	{code: "same_build", level: Warning, inRun: (*Summary).sameBuild,
		gist:   "two arms are the same build",
		remedy: "If they were meant to differ, check their sdk, ref or command."},
	{code: "revisions_differ", level: Note, inRun: (*Summary).revisionsDiffer,
		gist:   "the arms speak different protocol revisions",
		remedy: "To compare anything else, give the arms the same version."},

	{code: "driver_limits", level: Warning, inCell: (*cellData).driverLimits,
		gist:   "the driver ran out of ports or files",
		remedy: "Raise ulimit -n, widen the local port range, reuse connections or lower the rate."},
	{code: "failed", level: Warning, inCell: (*cellData).failed,
		gist:   "operations failed",
		remedy: "See the whole exchange with bench wire."},
	{code: "lost_jobs", level: Warning, inCell: (*cellData).lostJobs,
		gist:   "replicas did not know one another's jobs",
		remedy: "Keep that state in a shared store, or route each client to one pod."},
	{code: "shed", level: Warning, inCell: (*cellData).shed,
		gist:   "operations waited too long and were never sent",
		remedy: "Raise concurrency or lower the rate."},
	{code: "round", level: Warning, inCell: (*cellData).storedWarnings,
		gist:   "something went wrong in a round",
		remedy: "Mend that and run again before quoting this cell."},
	{code: "work_skipped", level: Warning, inCell: (*cellData).workSkipped,
		gist:   "results came before the job could end",
		remedy: `Make the server wait work_ms; an arm's own input must pass "{{work_ms}}" on.`},
	{code: "noisy_machine", level: Warning, inCell: (*cellData).noisyMachine,
		gist:   "the machine was busy with other work",
		remedy: "Quote the floor, or run again on a quieter machine."},
	{code: "control_differs", level: Warning, inCell: one((*cellData).controlDiffers),
		gist:   "two copies of the baseline gave different times",
		remedy: "Trust no difference of that size; quieten the machine, or add rounds."},
	{code: "driver_late", level: Warning, inCell: (*cellData).driverLate,
		gist:   "the driver sent late",
		remedy: "Lower the rate, or give the driver a quieter machine."},
	{code: "driver_cpu", level: Warning, inCell: one((*cellData).outOfCPU),
		gist:   "the machine ran out of CPU",
		remedy: "Lower the rate or the number of arms, or use more cores."},
	{code: "driver_throttled", level: Warning, inCell: one((*cellData).driverThrottled),
		gist:   "a CPU limit held the driver back",
		remedy: "Raise the driver's CPU limit, or lower the rate."},
	{code: "server_throttled", level: Warning, inCell: one((*cellData).serverThrottled),
		gist:   "a CPU limit held the server back",
		remedy: "Raise the server's CPU limit, or lower the rate."},
	{code: "rate_missed", level: Warning, inCell: (*cellData).rateMissed,
		gist:   "the rate was not reached",
		remedy: "Lower the rate; bench capacity finds the highest that holds."},
	{code: "queued", level: Warning, inCell: one((*cellData).queued),
		gist:   "operations queued in the driver",
		remedy: "Raise concurrency or lower the rate; service_us leaves the wait out."},
	{code: "redialing", level: Warning, inCell: (*cellData).redialingWithCause,
		gist:   "connections were not reused",
		remedy: "Turn keep-alive on in the server and in any proxy before it, with a long enough idle timeout."},
	{code: "not_settled", level: Warning, inCell: (*cellData).notSettled,
		gist:   "the warm-up ended before the latency had settled",
		remedy: "Set a warmup that is long enough for this server, or warm a url before the run."},
	{code: "drift", level: Warning, inCell: perCallOfMix(one((*cellData).drift)),
		gist:   "latency drifted within rounds",
		remedy: "If it falls, lengthen warmup; if it rises, lower the rate or look for state that piles up."},
	{code: "drift", level: Warning, inCell: perCallOfMix((*cellData).driftOverRounds),
		gist:   "figures drifted over the rounds",
		remedy: "Find what changed from round to round, in the server, its data or the machine, and run again."},
	{code: "odd_round", level: Warning, inCell: perCallOfMix((*cellData).oddRound),
		gist:   "a round was far from the others",
		remedy: "Add rounds to see how often that happens; the JSON report has each round in per_round."},
	{code: "two_speeds", level: Warning, inCell: perCallOfMix((*cellData).twoSpeeds),
		gist:   "operations fall into a fast and a slow group",
		remedy: "Quote both groups, or find what tells them apart and measure each alone."},
	{code: "nagle", level: Warning, inCell: perCall(one((*cellData).nagle)),
		gist:   "latencies pile up near 40 ms",
		remedy: "Unless the server really takes that long, set TCP_NODELAY in it, or write headers and body at once."},
	{code: "not_polled", level: Warning, inCell: perCall(one((*cellData).notPolled)),
		gist:   "results came in the first reply",
		remedy: "Use a call that reports before it is done, or measure this server with mode: blocking."},
	{code: "poll_too_fast", level: Note, inCell: one((*cellData).pollTooFast),
		gist:   "the server asks for slower polls",
		remedy: "Set poll to the server's interval."},
	{code: "stray_output", level: Warning, inCell: (*cellData).strayOutput,
		gist:   "the server writes other text among its messages",
		remedy: "Send the server's logs to standard error."},
	{code: "session_renewed", level: Warning, inCell: (*cellData).sessionRenewed,
		gist:   "the server lost its session",
		remedy: "Look at how long the server keeps a session, and whether all its replicas know it."},
	{code: "side_traffic", level: Note, inCell: (*cellData).sideTraffic,
		gist:   "some traffic belongs to no operation",
		remedy: "See it with bench wire."},
	{code: "unchecked_result", level: Note, inCell: (*cellData).uncheckedResult,
		gist:   "results were not checked",
		remedy: "If that is a good result, set expect to a part of it."},
	{code: "buffered_stream", level: Warning, inCell: perCall(one((*cellData).bufferedStream)),
		gist:   "the stream looks buffered",
		remedy: "Flush after each event, and turn buffering off in any proxy (nginx: proxy_buffering off)."},
	{code: "memory_growth", level: Note, inCell: one((*cellData).memoryGrowth),
		gist: "the server's memory grew",
		remedy: "A store that keeps finished jobs does this, as does a leak; " +
			"a longer duration shows whether it levels off."},
}

// rule declares one kind of finding. It has one of the two detectors. A
// detector sets the Message of each finding, and may set a Level, a Remedy or
// a topic for that case.
type rule struct {
	code  string
	level Level
	// gist says in a few words what happened. A report opens with the gists of its warnings.
	gist   string
	remedy string
	// inCell looks at one cell, with its samples. inRun looks at the figures of all cells.
	inCell func(*cellData) []Finding
	inRun  func(*Summary) []Finding
}

// one adapts a detector that returns a message, or "" if all is well.
func one[T any](detect func(T) string) func(T) []Finding {
	return func(subject T) []Finding {
		if message := detect(subject); message != "" {
			return []Finding{{Message: message}}
		}
		return nil
	}
}

// Level says how much a Finding weighs.
type Level string

// A Warning is a reason to distrust a figure. A Note helps to read one.
const (
	Warning Level = "warning"
	Note    Level = "note"
)

// Finding is one thing that a run has to say about itself.
type Finding struct {
	// Code is stable; Codes lists them all.
	Code  string `json:"code"`
	Level Level  `json:"level"`
	// Arm and Condition are nil for a finding about the whole run.
	Arm       *string `json:"arm"`
	Condition *int    `json:"condition"`
	Message   string  `json:"message"`
	Remedy    string  `json:"remedy"`

	// where names the cell. Findings with the same code and topic are told once.
	where, topic string
	// Gist is that of the finding's rule.
	Gist string `json:"-"`
	// caveat becomes one of the cell's Caveats.
	caveat string
}

func (r rule) complete(f Finding) Finding {
	f.Code, f.Level, f.Remedy = r.code, cmp.Or(f.Level, r.level), cmp.Or(f.Remedy, r.remedy)
	f.Gist = r.gist
	return f
}

// findings applies the rules for cells.
func (c *cellData) findings() []Finding {
	var findings []Finding
	for _, rule := range rulesFor(c.header) {
		if rule.inCell == nil {
			continue
		}
		for _, f := range rule.inCell(c) {
			f.Arm, f.Condition, f.where = new(c.Arm), new(c.Condition), fmt.Sprintf("%s (%s)", c.Arm, c.Title)
			findings = append(findings, rule.complete(f))
			if f.caveat != "" {
				c.Caveats = append(c.Caveats, f.caveat)
			}
		}
	}
	return findings
}

// findings applies the rules for the whole run.
func (s *Summary) findings() []Finding {
	findings := []Finding{}
	for _, rule := range rulesFor(s.Header) {
		if rule.inRun == nil {
			continue
		}
		for _, f := range rule.inRun(s) {
			f.topic = f.Message
			findings = append(findings, rule.complete(f))
		}
	}
	return findings
}

// sentence tells the finding after a prefix, such as the name of its cell.
func (f Finding) sentence(prefix string) string {
	return fmt.Sprintf("%s%s. %s [%s]", prefix, strings.TrimRight(f.Message, ". \n"), f.Remedy, f.Code)
}

// Warnings tells those of some findings that are warnings, as Summary.Warnings does for all.
func Warnings(findings []Finding) []string { return sentences(findings, Warning) }

// sentences tells each kind of trouble once, however many cells it touched.
func sentences(findings []Finding, level Level) []string {
	findings = Filter(findings, func(f Finding) bool { return f.Level == level })
	told := []string{}
	for _, alike := range GroupBy(findings, func(f Finding) [2]string { return [2]string{f.Code, f.topic} }) {
		prefix := alike[0].where
		switch {
		case prefix == "":
		case len(alike) == 1:
			prefix += ": "
		case len(alike) == 2:
			prefix += ", and likewise " + alike[1].where + ": "
		default:
			prefix += fmt.Sprintf(", the first of %d such cells: ", len(alike))
		}
		told = append(told, alike[0].sentence(prefix))
	}
	return told
}

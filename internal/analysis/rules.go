package analysis

import (
	"fmt"
	"strings"

	"wirecost/internal/stats"
)

// rules declares every finding of a run, in the order in which they are told. A new one
// is an entry here, with its detector in a detect_*.go file.
//
// A warning that healthy runs raise teaches people to ignore all of them. So
// each detector asks for a margin that matters, and for evidence from more
// than one moment.
var rules = []rule{
	{code: "incomplete", level: Warning, inRun: (*Summary).incomplete,
		when: "Some round or condition is not stored. bench run --resume measures the rest.",
		gist: "the run is incomplete"},
	{code: "run", level: Warning, inRun: (*Summary).storedWarnings,
		when:   "Something happened that concerns the whole run, which the message names.",
		gist:   "something went wrong during the run",
		remedy: "Mend that and run again before quoting the figures."},
	{code: "setup", level: Note, inRun: (*Summary).setupNotes,
		when:   "The setup had to adapt to a server, as by following a redirect.",
		gist:   "the setup had to adapt to a server",
		remedy: "See the setup with bench wire."},
	{code: "imprecise", level: Warning, inRun: (*Summary).imprecise,
		when: "max_time ran out before the precision was reached. bench run then exits 4.",
		gist: "the time ran out before the precision was reached",
		remedy: "Go on with --resume and a longer --max-time, or ask for less: " +
			"half the width takes four times the rounds."},
	{code: "few_rounds", level: Note, inRun: one((*Summary).fewRounds),
		when:   "An overhead has too few rounds for an interval.",
		gist:   "there are too few rounds for an interval",
		remedy: fmt.Sprintf("Use --rounds %d or more.", stats.MinRounds)},
	{code: "simulated_rtt", level: Note, inRun: one((*Summary).simulatedRTT),
		when:   "An arm sets rtt, so its distance is simulated.",
		gist:   "the network delay is simulated",
		remedy: "For a real network, give an arm the url of a distant server."},
	{code: "transports_differ", level: Note, inRun: (*Summary).transportsDiffer,
		when:   "Of an arm and its baseline, only one runs on HTTP/2, whose client costs more.",
		gist:   "the arms use different versions of HTTP",
		remedy: "To price a protocol on HTTP/2, set it beside an arm with http: 2."},
	{code: "poll_in_step", level: Note, inRun: one((*Summary).pollInStep),
		when:   "A polled job has a jitter under half the poll interval, so the plan itself sets its result lag.",
		gist:   "jobs end in step with the polls",
		remedy: "For a typical lag, set jitter to half the poll interval or more."},
	{code: "different_work", level: Warning, inRun: one((*Summary).differentWork),
		when:   "An arm and its baseline differ in call or input, so the overhead includes what they do.",
		gist:   "the servers do different work",
		remedy: "To price the protocol alone, give each server the work function and drop call and input."},
	{code: "same_build", level: Warning, inRun: (*Summary).sameBuild,
		when:   "Two arms, neither of them a control, have the same settings and the same SDK or command.",
		gist:   "two arms are the same build",
		remedy: "If they were meant to differ, check their sdk, ref or command."},
	{code: "revisions_differ", level: Note, inRun: (*Summary).revisionsDiffer,
		when: "Arms of one protocol negotiated different revisions. This is a warning if their SDK versions differ " +
			"too.",
		gist:   "the arms speak different protocol revisions",
		remedy: "To compare anything else, give the arms the same version."},

	{code: "driver_limits", level: Warning, untimed: true, inCell: (*cellData).driverLimits,
		when:   "The driver's machine ran out of ports or file descriptors.",
		gist:   "the driver ran out of ports or files",
		remedy: "Raise ulimit -n, widen the local port range, reuse connections or lower the rate."},
	{code: "failed", level: Warning, untimed: true, inCell: (*cellData).failed,
		when:   "An operation failed. Each kind of failure is told once, with a sample reply. bench run then exits 3.",
		gist:   "operations failed",
		remedy: "See the whole exchange with bench wire."},
	{code: "lost_jobs", level: Warning, inCell: (*cellData).lostJobs,
		when: "With several replicas, operations failed as rpc_error, job_failed, http_400 or http_404. They may " +
			"have reached a pod that lacks the state of their job or session.",
		gist:   "replicas did not know one another's jobs",
		remedy: "Keep that state in a shared store, or route each client to one pod."},
	{code: "shed", level: Warning, inCell: (*cellData).shed,
		when:   "An operation waited longer than max_wait for a free slot, and was never sent. bench run then exits 3.",
		gist:   "operations waited too long and were never sent",
		remedy: "Raise concurrency or lower the rate."},
	{code: "round", level: Warning, untimed: true, inCell: (*cellData).storedWarnings,
		when:   "Something happened in one round, such as a server that was lost.",
		gist:   "something went wrong in a round",
		remedy: "Mend that and run again before quoting this cell."},
	{code: "work_skipped", level: Warning, inCell: (*cellData).workSkipped,
		when: "A result came before its job could have ended: sooner than nine tenths of its length less 2ms, or " +
			"than half of it. Neither the cell nor an arm that is paired with it has an overhead.",
		gist:   "results came before the job could end",
		remedy: `Make the server wait work_ms; an arm's own input must pass "{{work_ms}}" on.`},
	{code: "noisy_machine", level: Warning, inCell: (*cellData).noisyMachine,
		when: "Other work on the machine moved the times. On Linux, this is raised if other programs and the host " +
			"took 15% of the cores' time, or the host alone 7%. It is also raised if the run used under 35% of the " +
			"cores, and yet 4% of the sends were held up in most rounds. A send is held up if it is 300us later than " +
			"three times a prompt one. Not even the floor is left if others took 85%, or if p10 is over 1.5 times p2 " +
			"in most rounds. Polled jobs are not checked.",
		gist:   "the machine was busy with other work",
		remedy: "Run again on a quieter machine, or quote the floor from bench report --full."},
	{code: "control_differs", level: Warning, inCell: one((*cellData).controlDiffers),
		when: "The control's overhead should be zero, and its interval misses zero by over 10us and by over 5% of " +
			"its result lag. A job that waits is allowed 1ms more, and a polled one a quarter of its poll interval.",
		gist:   "two copies of the baseline gave different times",
		remedy: "Trust no difference of that size; quieten the machine, or add rounds."},
	{code: "driver_late", level: Warning, inCell: (*cellData).driverLate,
		when: "In most rounds, send_lag was over 2ms at p50 or over 20ms at p90, with 20ns more allowed for each " +
			"byte of payload. It is also raised if the driver did not run for 150ms. The operations that this " +
			"delayed are counted, but left out of all times except send_lag. In an older run without a record of " +
			"stalls, one operation sent 300ms late raises it.",
		gist:   "the driver sent late",
		remedy: "Lower the rate, or give the driver a quieter machine."},
	{code: "driver_cpu", level: Warning, inCell: one((*cellData).outOfCPU),
		when: "Over 85% of the cores were busy in most rounds. That counts the driver and, in a paced cell on one " +
			"machine, the servers.",
		gist:   "the machine ran out of CPU",
		remedy: "Lower the rate or the number of arms, or use more cores."},
	{code: "driver_throttled", level: Warning, inCell: one((*cellData).driverThrottled),
		when:   "A CPU limit held the driver back for 1% of the time or more.",
		gist:   "a CPU limit held the driver back",
		remedy: "Raise the driver's CPU limit, or lower the rate."},
	{code: "server_throttled", level: Warning, inCell: one((*cellData).serverThrottled),
		when: "A CPU limit held the server back for 1% of the time or more. The kernel adds that time up over cores, " +
			"so it can exceed the window.",
		gist:   "a CPU limit held the server back",
		remedy: "Raise the server's CPU limit, or lower the rate."},
	{code: "rate_missed", level: Warning, inCell: (*cellData).rateMissed,
		when: "A paced cell achieved under 95% of its rate, failures aside. In half the rounds or more, its results " +
			"fell further and further behind, or were shed.",
		gist:   "the rate was not reached",
		remedy: "Lower the rate; bench capacity finds the highest that holds."},
	{code: "queued", level: Warning, inCell: one((*cellData).queued),
		when:   "In a paced cell, 5% of the operations or more waited over 200us for a free slot.",
		gist:   "operations queued in the driver",
		remedy: "Raise concurrency or lower the rate; service_us leaves the wait out."},
	{code: "redialing", level: Warning, inCell: (*cellData).redialingWithCause,
		when: "Connections were to be reused, but in most rounds over a tenth of the operations opened a new one. " +
			"The message names the cause if it was seen.",
		gist:   "connections were not reused",
		remedy: "Turn keep-alive on in the server and in any proxy before it, with a long enough idle timeout."},
	{code: "not_settled", level: Warning, inCell: (*cellData).notSettled,
		when: "A server was still getting faster when it was measured. One that bench warms has settled once the " +
			"last third of its calls gains under 5% or 10us, or under 0.5ms where jobs wait on a timer; this warns " +
			"if the limit came first. For a url, or with a warmup that the plan sets, it warns of a steady fall.",
		gist:   "the warm-up ended before the latency had settled",
		remedy: "Set a warmup that is long enough for this server, or warm a url before the run."},
	{code: "drift", level: Warning, inCell: perCallOfMix(one((*cellData).drift)),
		when: "A figure moves one way, by more than the job's timer and polling explain. Within rounds, the median " +
			"result lag of the first and the last third differs by a factor of 1.5, in over two thirds of the " +
			"rounds. With under three rounds, that factor is 3. Across rounds, the first and the last third differ " +
			"in lag by a factor of 1.5 and 0.5ms, or in reply size by 1.25 and 32 bytes. With under six rounds, " +
			"those factors are 2 and 1.5. If each of six or more rounds goes further than the last, 1.15 and 5ms, or " +
			"1.03, are enough. In a survey, it means that a server's tools changed between rounds.",
		gist:   "latency drifted within rounds",
		remedy: "If it falls, lengthen warmup; if it rises, lower the rate or look for state that piles up."},
	{code: "drift", level: Warning, inCell: perCallOfMix((*cellData).driftOverRounds),
		gist:   "figures drifted over the rounds",
		remedy: "Find what changed from round to round, in the server, its data or the machine, and run again."},
	{code: "odd_round", level: Warning, inCell: perCallOfMix((*cellData).oddRound),
		when: "A minority of rounds lies far from the others, even if the overhead trims them away. Far is a factor " +
			"of 2, 0.3ms and twice the range of the others; or else 5ms, 10% and five times that range. The job's " +
			"timer and polling are allowed for. In a survey, this is about a server's start.",
		gist:   "a round was far from the others",
		remedy: "Add rounds to see how often that happens; the JSON report has each round in per_round."},
	{code: "two_speeds", level: Warning, inCell: perCallOfMix((*cellData).twoSpeeds),
		when: "The result lags form a fast and a slow group, each with a tenth of the results or more. The gap is " +
			"wide beside the groups' own spread. It is also 1ms and a factor of 2, or 20ms and 20%, beyond what the " +
			"job's timer and polling explain.",
		gist:   "operations fall into a fast and a slow group",
		remedy: "Quote both groups, or find what tells them apart and measure each alone."},
	{code: "nagle", level: Warning, inCell: perCall(one((*cellData).nagle)),
		when: "In most rounds, over a quarter of the operations took 38 to 50ms beyond their work, with few just " +
			"outside that range. That is the mark of Nagle's algorithm meeting a delayed ACK. It is not checked with " +
			"polling, an rtt over 5ms, a payload over 256 KiB, or a server that computes for over 20ms.",
		gist:   "latencies pile up near 40 ms",
		remedy: "Unless the server really takes that long, set TCP_NODELAY in it, or write headers and body at once."},
	{code: "not_polled", level: Warning, inCell: perCall(one((*cellData).notPolled)),
		when: "In a polling, streaming or push cell, a quarter of the results or more came in the first reply. A " +
			"built-in server's job of no length is not checked.",
		gist:   "results came in the first reply",
		remedy: "Use a call that reports before it is done, or measure this server with mode: blocking."},
	{code: "poll_too_fast", level: Note, inCell: one((*cellData).pollTooFast),
		when:   "Your server asks for a longer interval than poll. The plan's interval is kept.",
		gist:   "the server asks for slower polls",
		remedy: "Set poll to the server's interval."},
	{code: "stray_output", level: Warning, inCell: (*cellData).strayOutput,
		when: "A stdio server wrote other text among its messages, which is left out of the bytes. This is only a " +
			"note if it happened during the setup alone.",
		gist:   "the server writes other text among its messages",
		remedy: "Send the server's logs to standard error."},
	{code: "session_renewed", level: Warning, inCell: (*cellData).sessionRenewed,
		when:   "The server lost its session, and a new one was opened off the clock.",
		gist:   "the server lost its session",
		remedy: "Look at how long the server keeps a session, and whether all its replicas know it."},
	{code: "side_traffic", level: Note, inCell: (*cellData).sideTraffic,
		when:   "Your server caused traffic that belongs to no operation, such as pings. It is left out of the bytes.",
		gist:   "some traffic belongs to no operation",
		remedy: "See it with bench wire."},
	{code: "unchecked_result", level: Note, inCell: (*cellData).uncheckedResult,
		when: "An arm has its own call or input and no expect, so an error sentence could pass as a result. The note " +
			"shows one result.",
		gist:   "results were not checked",
		remedy: "If that is a good result, set expect to a part of it."},
	{code: "buffered_stream", level: Warning, inCell: perCall(one((*cellData).bufferedStream)),
		when: "In a job of 50ms or more, the first of several events mostly came together with the result. An arm's " +
			"own call without work counts as long as it took.",
		gist:   "the stream looks buffered",
		remedy: "Flush after each event, and turn buffering off in any proxy (nginx: proxy_buffering off)."},
	{code: "memory_growth", level: Note, untimed: true, inCell: one((*cellData).memoryGrowth),
		when: "A soak showed retained_bytes above the least size that matters.",
		gist: "the server's memory kept growing",
		remedy: "A store that keeps finished jobs or abandoned sessions does this, as does a leak; " +
			"a longer soak shows whether it levels off."},
	{code: "handle_growth", level: Note, untimed: true, inCell: one((*cellData).handleGrowth),
		when:   "A soak showed retained_handles above the least number that matters.",
		gist:   "the server's files, sockets, threads or processes kept piling up",
		remedy: "Close or wait for what an operation opens, also when its client has gone."},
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
	// when tells users what the detectors of this code look for. Change it together with their limits.
	when string
	// untimed says that the rule is not about times, and so holds for a condition whose times say nothing.
	untimed bool
	// inCell looks at one cell, with its samples. inRun looks at the figures of all cells.
	inCell func(*cellData) []Finding
	inRun  func(*Summary) []Finding
}

// CodeInfo describes one code of a Finding, for help texts.
type CodeInfo struct {
	Code  string
	Level Level
	// Gist is a clause, and When and Remedy are sentences.
	Gist, When, Remedy string
}

// Codes describes every code, in the order of the rules. Rules that share a code are told as one.
func Codes() (codes []CodeInfo) {
	for _, alike := range GroupBy(rules, func(r rule) string { return r.code }) {
		var gists, remedies []string
		for _, r := range alike {
			gists, remedies = append(gists, r.gist), append(remedies, r.remedy)
		}
		first := alike[0]
		codes = append(codes, CodeInfo{
			Code: first.code, Level: first.level, When: first.when,
			Gist: strings.Join(gists, ", or "), Remedy: strings.Join(remedies, " "),
		})
	}
	return codes
}

// SurveyCodes lists the codes that a survey can raise.
func SurveyCodes() []string { return Distinct(surveyRules, func(r rule) string { return r.code }) }

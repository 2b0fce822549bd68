package analysis

import "strings"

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
			Code: first.code, Level: first.level, When: raisedWhen[first.code],
			Gist: strings.Join(gists, ", or "), Remedy: strings.Join(remedies, " "),
		})
	}
	return codes
}

// SurveyCodes lists the codes that a survey can raise.
func SurveyCodes() []string { return Distinct(surveyRules, func(r rule) string { return r.code }) }

// raisedWhen tells users what each code's detectors look for. Change it together with their limits.
var raisedWhen = map[string]string{
	"incomplete":        "Some round or condition is not stored. bench run --resume measures the rest.",
	"run":               "Something happened that concerns the whole run, which the message names.",
	"setup":             "The setup had to adapt to a server, as by following a redirect.",
	"imprecise":         "max_time ran out before the precision was reached. bench run then exits 4.",
	"few_rounds":        "An overhead has too few rounds for an interval.",
	"simulated_rtt":     "An arm sets rtt, so its distance is simulated.",
	"transports_differ": "Of an arm and its baseline, only one runs on HTTP/2, whose client costs more.",
	"poll_in_step": "A polled job has a jitter under half the poll interval, so the plan itself sets its " +
		"result lag.",
	"different_work": "An arm and its baseline differ in call or input, so the overhead includes what they do.",
	"same_build":     "Two arms, neither of them a control, have the same settings and the same SDK or command.",
	"revisions_differ": "Arms of one protocol negotiated different revisions. This is a warning if their SDK " +
		"versions differ too.",
	"driver_limits": "The driver's machine ran out of ports or file descriptors.",
	"failed": "An operation failed. Each kind of failure is told once, with a sample reply. bench run then exits " +
		"3.",
	"lost_jobs": "With several replicas, operations failed as rpc_error, job_failed, http_400 or http_404. They " +
		"may have reached a pod that lacks the state of their job or session.",
	"shed":  "An operation waited longer than max_wait for a free slot, and was never sent. bench run then exits 3.",
	"round": "Something happened in one round, such as a server that was lost.",
	"work_skipped": "A result came before its job could have ended: sooner than nine tenths of its length less " +
		"2ms, or than half of it. Neither the cell nor an arm that is paired with it has an overhead.",
	"noisy_machine": "Other work on the machine moved the times. On Linux, this is raised if other programs and " +
		"the host took 15% of the cores' time, or the host alone 7%. It is also raised if the run used under 35% of " +
		"the cores, and yet 4% of the sends were held up in most rounds. A send is held up if it is 300us later " +
		"than three times a prompt one. Not even the floor is left if others took 85%, or if p10 is over 1.5 times " +
		"p2 in most rounds. Polled jobs are not checked.",
	"control_differs": "The control's overhead should be zero, and its interval misses zero by over 10us and by " +
		"over 5% of its result lag. A job that waits is allowed 1ms more, and a polled one a quarter of its poll " +
		"interval.",
	"driver_late": "In most rounds, send_lag was over 2ms at p50 or over 20ms at p90, with 20ns more allowed for " +
		"each byte of payload. It is also raised if the driver did not run for 150ms. The operations that this " +
		"delayed are counted, but left out of all times except send_lag. In an older run without a record of " +
		"stalls, one operation sent 300ms late raises it.",
	"driver_cpu": "Over 85% of the cores were busy in most rounds. That counts the driver and, in a paced cell on " +
		"one machine, the servers.",
	"driver_throttled": "A CPU limit held the driver back for 1% of the time or more.",
	"server_throttled": "A CPU limit held the server back for 1% of the time or more. The kernel adds that time up " +
		"over cores, so it can exceed the window.",
	"rate_missed": "A paced cell achieved under 95% of its rate, failures aside. In half the rounds or more, its " +
		"results fell further and further behind, or were shed.",
	"queued": "In a paced cell, 5% of the operations or more waited over 200us for a free slot.",
	"redialing": "Connections were to be reused, but in most rounds over a tenth of the operations opened a new " +
		"one. The message names the cause if it was seen.",
	"not_settled": "A server was still getting faster when it was measured. One that bench warms has settled once the " +
		"last third of its calls gains under 5% or 10us, or under 0.5ms where jobs wait on a timer; this warns if " +
		"the limit came first. For a url, or with a warmup that the plan sets, it warns of a steady fall.",
	"drift": "A figure moves one way, by more than the job's timer and polling explain. Within rounds, the median " +
		"result lag of the first and the last third differs by a factor of 1.5, in over two thirds of the rounds. " +
		"With under three rounds, that factor is 3. Across rounds, the first and the last third differ in lag by a " +
		"factor of 1.5 and 0.5ms, or in reply size by 1.25 and 32 bytes. With under six rounds, those factors are 2 " +
		"and 1.5. If each of six or more rounds goes further than the last, 1.15 and 5ms, or 1.03, are enough. In a " +
		"survey, it means that a server's tools changed between rounds.",
	"odd_round": "A minority of rounds lies far from the others, even if the overhead trims them away. Far is a " +
		"factor of 2, 0.3ms and twice the range of the others; or else 5ms, 10% and five times that range. The " +
		"job's timer and polling are allowed for. In a survey, this is about a server's start.",
	"two_speeds": "The result lags form a fast and a slow group, each with a tenth of the results or more. The gap " +
		"is wide beside the groups' own spread. It is also 1ms and a factor of 2, or 20ms and 20%, beyond what the " +
		"job's timer and polling explain.",
	"nagle": "In most rounds, over a quarter of the operations took 38 to 50ms beyond their work, with few just " +
		"outside that range. That is the mark of Nagle's algorithm meeting a delayed ACK. It is not checked with " +
		"polling, an rtt over 5ms, a payload over 256 KiB, or a server that computes for over 20ms.",
	"not_polled": "In a polling, streaming or push cell, a quarter of the results or more came in the first reply. " +
		"A built-in server's job of no length is not checked.",
	"poll_too_fast": "Your server asks for a longer interval than poll. The plan's interval is kept.",
	"stray_output": "A stdio server wrote other text among its messages, which is left out of the bytes. This is " +
		"only a note if it happened during the setup alone.",
	"session_renewed": "The server lost its session, and a new one was opened off the clock.",
	"side_traffic": "Your server caused traffic that belongs to no operation, such as pings. It is left out of the " +
		"bytes.",
	"unchecked_result": "An arm has its own call or input and no expect, so an error sentence could pass as a " +
		"result. The note shows one result.",
	"buffered_stream": "In a job of 50ms or more, the first of several events mostly came together with the " +
		"result. An arm's own call without work counts as long as it took.",
	"memory_growth": "In most rounds, a server's resident memory grew by over 4 MiB plus 16 times the payload that " +
		"its slots can hold.",
}

package analysis

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"wirecost/arms"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

// The detectors in this file ask whether what was measured is what the cell's label says.

func (c *cellData) counts() (sum measure.Counts) {
	for _, p := range c.parts {
		sum = sum.Plus(p.Counts)
	}
	return sum
}

// inFirstReply counts the results that came before any poll, later event or
// callback. A run that did not record them still shows the least there can have
// been: any other operation takes two requests, or two events.
func (c *cellData) inFirstReply(p *part) int {
	least := 0
	switch {
	case p.Failed > 0:
	case c.Mode == arms.Polling:
		least = 2*p.OK - int(p.Counts.RoundTrips)
	case c.Mode == arms.Streaming && int(p.Counts.Events) >= p.OK:
		least = 2*p.OK - int(p.Counts.Events)
	}
	return max(p.Replies.InFirstReply, least)
}

func (c *cellData) notPolled() string {
	// A very short job is now and then done before the first reply leaves.
	share := ratio(total(c.parts, c.inFirstReply), c.OK)
	if share < 0.25 || (c.arm.Server().BuiltIn() && c.condition.Work == 0) {
		return ""
	}
	missing := map[arms.Mode]string{arms.Polling: "poll", arms.Streaming: "event before it", arms.Push: "callback"}
	return fmt.Sprintf("%.0f%% of the results came in the first reply, with no %s, "+
		"so these are the figures of a blocking call and not of %s", 100*share, missing[c.Mode], c.Mode)
}

// looksBuffered reports whether a stream's first event came only with its result.
// Where the plan gives no length for the job, an arm's own call is as long as it took.
func looksBuffered(sample measure.Sample, arm plan.Arm) bool {
	length := sample.Work
	if length == 0 && !arm.Server().HasWork {
		const handshakes = 3 // of TCP and TLS, and the request itself
		length = sample.Service() - handshakes*arm.RTT
	}
	return length >= shortestStream &&
		sample.FirstEvent-sample.Sent > length/2 && sample.Done-sample.FirstEvent < length/10
}

func (c *cellData) pollTooFast() string {
	var asked time.Duration
	for _, p := range c.parts {
		asked = max(asked, p.Replies.PollInterval)
	}
	if c.Mode != arms.Polling || c.arm.Server().BuiltIn() || asked <= c.condition.Poll {
		return ""
	}
	return fmt.Sprintf("the server asks to be polled every %s and was polled every %s, "+
		"so a client that obeys it polls less and learns the result later", asked, c.condition.Poll)
}

func (c *cellData) uncheckedResult() []Finding {
	for _, p := range c.parts {
		if result := p.Replies.Unchecked; result != nil && !c.Control {
			shown := cmp.Or(excerpt(*result), "; for example, one was empty")
			const message = "nothing checked the results, so any reply counts as right"
			return []Finding{{Message: message + shown, topic: c.Arm}}
		}
	}
	return nil
}

func (c *cellData) strayOutput() []Finding {
	counts := c.counts()
	if counts.StrayBytes > 0 {
		return []Finding{{topic: c.Arm, Message: fmt.Sprintf(
			"%.0f%% of the server's output was no message (%s an operation); "+
				"that is left out of the bytes, but the time to write it is in the latency",
			100*ratio(counts.StrayBytes, counts.StrayBytes+counts.ReceivedBytes),
			units.Bytes(ratio(counts.StrayBytes, int64(c.Sent()))))}}
	}
	if stray := c.Setup.StrayBytes; stray > 0 {
		return []Finding{{Level: Note, topic: c.Arm, Message: fmt.Sprintf(
			"the server wrote %s that was no message during the setup; that is left out of the bytes",
			units.Bytes(float64(stray)))}}
	}
	return nil
}

func (c *cellData) sessionRenewed() []Finding {
	renewals := total(c.allParts(), func(p *part) int64 { return p.Counts.Renewals })
	if renewals == 0 {
		return nil
	}
	return []Finding{{topic: c.Arm, Message: fmt.Sprintf("the server lost its session, which was opened again %s; "+
		"that time and traffic are not in the figures", english.Plural(int(renewals), "time", ""))}}
}

func (c *cellData) sideTraffic() []Finding {
	side := c.counts().SideBytes
	if side == 0 || c.arm.Server().BuiltIn() {
		return nil
	}
	return []Finding{{topic: c.Arm, Message: fmt.Sprintf(
		"%s a round belonged to no operation, such as pings and their answers, and is not in the bytes",
		units.Bytes(ratio(side, int64(c.Rounds))))}}
}

// redialingWithCause gives the remedy for whatever closed most of the connections.
func (c *cellData) redialingWithCause() []Finding {
	findings, counts := one((*cellData).redialing)(c), c.counts()
	for i := range findings {
		switch f := &findings[i]; {
		case c.arm.Client == plan.SDKClient && c.arm.Server().BuiltIn():
			f.topic, f.Level, f.Remedy = "client", Note, "That is how this SDK's client works, and it is in the figures."
		case 2*counts.OpenStreams > counts.Dials:
			f.topic, f.Remedy = "streams", "The server leaves its streams open after the result; "+
				"end each one there, and its connection can be used again."
		case 2*counts.IdleCloses > counts.Dials:
			f.topic, f.Remedy = "idle", "The server closes connections while they rest; "+
				"make its idle timeout longer than the time between two calls."
		}
	}
	return findings
}

// storedRemedy is what the evidence in a failure's example points to, as a sentence, or "".
func storedRemedy(parts []*part, kind string) string {
	for _, p := range parts {
		if p.Examples[kind] == "" {
			continue
		}
		if remedy := p.Replies.Remedies[kind]; remedy != "" {
			return strings.ToUpper(remedy[:1]) + remedy[1:] + "."
		}
		break
	}
	return ""
}

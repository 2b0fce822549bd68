package analysis

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func TestFindingsAboutWhatTheRepliesShowed(t *testing.T) {
	// only keeps the last arm, as someone else's server, in a mode with a job of some length.
	only := func(mode arms.Mode, work time.Duration, call string) func(*store.Header) {
		return func(h *store.Header) {
			h.Plan.Arms, h.Servers = h.Plan.Arms[3:], h.Servers[3:]
			h.Plan.Arms[0].URL, h.Plan.Arms[0].Call = "http://127.0.0.1:1", call
			condition := &h.Plan.Conditions[0]
			if condition.Mode, condition.Work = mode, work; mode == arms.Polling {
				condition.Poll = 50 * ms
			}
		}
	}
	blocking := only(arms.Blocking, 0, "")
	heldBack := func(p *store.Part) {
		for i := range p.Samples {
			p.Samples[i].Done += 300 * ms
			p.Samples[i].FirstEvent = p.Samples[i].Done
		}
	}
	for name, c := range map[string]struct {
		codes, says string
		plan        func(*store.Header)
		edit        func(*store.Part)
	}{
		"no poll": {"not_polled", "100% of the results came in the first reply, with no poll",
			only(arms.Polling, 200*ms, ""), func(p *store.Part) { p.Counts.RoundTrips = int64(len(p.Samples)) }},
		"polls": {"poll_in_step", "", only(arms.Polling, 200*ms, ""), func(*store.Part) {}},
		"no callback": {"not_polled", "no callback", only(arms.Push, 200*ms, ""),
			func(p *store.Part) { p.Replies.InFirstReply = len(p.Samples) }},
		"a few quick jobs": {"", "", only(arms.Push, 0, ""), func(p *store.Part) { p.Replies.InFirstReply = 5 }},
		"one event": {"not_polled", "not of streaming", only(arms.Streaming, 200*ms, ""), func(p *store.Part) {
			heldBack(p)
			p.Replies.InFirstReply = len(p.Samples)
		}},
		"buffered without work": {"buffered_stream", "buffered", only(arms.Streaming, 0, "search"), heldBack},
		"slow without work":     {"", "", only(arms.Streaming, 0, ""), heldBack},
		"stated interval": {"poll_in_step poll_too_fast", "every 1s and was polled every 50ms",
			only(arms.Polling, 200*ms, ""), func(p *store.Part) { p.Replies.PollInterval = time.Second }},
		"no expect, and no overhead": {"unchecked_result", "for example: Error: no query",
			only(arms.Blocking, 0, "search"), func(p *store.Part) { p.Replies.Unchecked = new("Error: no query") }},
		"logs": {"stray_output", "90% of the server's output", blocking,
			func(p *store.Part) { p.Counts.StrayBytes = 9 * p.Counts.ReceivedBytes }},
		"a banner": {"stray_output", "during the setup", blocking,
			func(p *store.Part) { p.Setup.Total.StrayBytes = 9 }},
		"renewals": {"session_renewed", "6 times", blocking, func(p *store.Part) { p.Counts.Renewals = 1 }},
		"pings":    {"side_traffic", "300 B a round", blocking, func(p *store.Part) { p.Counts.SideBytes = 300 }},
		"idle timeout": {"redialing", "closes connections while they rest", blocking,
			func(p *store.Part) { p.Counts.Dials, p.Counts.IdleCloses = 150, 149 }},
		"idle timeout at a low rate": {"redialing", "idle timeout", blocking, func(p *store.Part) {
			p.Samples, p.Counts.Dials, p.Counts.IdleCloses = p.Samples[:6], 5, 5
		}},
		"open streams": {"redialing", "leaves its streams open", blocking,
			func(p *store.Part) { p.Counts.Dials, p.Counts.OpenStreams = 150, 150 }},
		"a remedy from the evidence": {"failed", "A firewall refuses. [failed]", blocking, func(p *store.Part) {
			p.Samples[0].Outcome, p.Examples = "http_403", map[string]string{"http_403": "a page"}
			p.Replies = measure.Replies{Remedies: map[string]string{"http_403": "a firewall refuses"}}
		}},
		"a note": {"setup", "/a redirects", func(h *store.Header) { h.Notes = []string{"/a redirects"} },
			func(*store.Part) {}},
	} {
		t.Run(name, func(t *testing.T) {
			header := analysistest.Header(analysistest.Short)
			c.plan(&header)
			s := summarise(t, analysistest.Make(header, func(b *store.Block) { c.edit(&b.Parts[0]) }))
			var codes []string
			for _, finding := range s.Findings {
				codes = append(codes, finding.Code)
			}
			told := strings.Join(slices.Concat(s.Warnings, s.Notes), "\n")
			if strings.Join(codes, " ") != c.codes || !strings.Contains(told, c.says) {
				t.Errorf("got %q:\n%s", codes, told)
			}
		})
	}
}

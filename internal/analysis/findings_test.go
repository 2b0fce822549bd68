package analysis

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

const ms = time.Millisecond

func summarise(t testing.TB, run Source) *Summary {
	t.Helper()
	s, err := Of(run)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// heavy edits the last arm's part.
func heavy(edit func(*store.Part)) func(*store.Block) {
	return func(b *store.Block) { edit(&b.Parts[3]) }
}

func samplesOf(arm int, edit func(*measure.Sample)) func(*store.Block) {
	return func(b *store.Block) {
		for i := range b.Parts[arm].Samples {
			edit(&b.Parts[arm].Samples[i])
		}
	}
}

func failing(outcome string) func(*store.Block) {
	return heavy(func(p *store.Part) {
		p.Samples[0].Outcome, p.Examples = outcome, map[string]string{outcome: "the reply"}
	})
}

func TestEachFindingIsProvokedAlone(t *testing.T) {
	long := func(h *store.Header) { h.Plan.Conditions[0] = analysistest.Long }
	slow := samplesOf(3, func(s *measure.Sample) { s.Done += 41 * ms })
	docs, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		codes, says string
		plan        func(*store.Header)
		edit        func(*store.Block)
	}{
		{"control_differs", "truth is zero", nil, samplesOf(1, func(s *measure.Sample) { s.Done += ms / 10 })},
		{"driver_late", "ran late", nil, samplesOf(3, func(s *measure.Sample) { s.Due -= 5 * ms })},
		{"driver_cpu", "of 2 cores", nil, heavy(func(p *store.Part) { p.DriverCPU = p.Elapsed * 19 / 10 })},
		{"driver_throttled", "10%", nil, heavy(func(p *store.Part) { p.DriverThrottled = p.Elapsed / 10 })},
		{"server_throttled", "10%", nil, heavy(func(p *store.Part) { p.Server.Throttled = p.Elapsed / 10 })},
		{"queued", "100%", nil, samplesOf(3, func(s *measure.Sample) { s.Wait, s.Due = 40*ms, s.Due-40*ms })},
		{"redialing", "1.00 times", nil, heavy(func(p *store.Part) { p.Counts.Dials = 150 })},
		{"redialing", "how this SDK's client works", func(h *store.Header) { h.Plan.Arms[3].Client = plan.SDKClient },
			heavy(func(p *store.Part) { p.Counts.Dials = 150 })},
		{"drift", "6 of 6", nil, samplesOf(3, func(s *measure.Sample) { s.Done += s.Due / 500 })},
		{"nagle", "TCP_NODELAY", nil, slow},
		{"simulated_rtt", "40ms for heavy", func(h *store.Header) { h.Plan.Arms[3].RTT = 40 * ms }, slow},
		{"", "", func(h *store.Header) { h.Plan.Arms[3].Handicap = 41 * ms }, slow},
		{"", "", func(h *store.Header) { h.Plan.Conditions[0].Work = 40 * ms }, nil},
		{"buffered_stream", "buffered", long, samplesOf(3, func(s *measure.Sample) { s.FirstEvent = s.Done })},
		{"", "", nil, heavy(func(p *store.Part) { p.Server.RSSGrowth = new(int64(30 << 20)) })},
		{"memory_growth", "by 4,000 B an operation", nil,
			heavy(func(p *store.Part) { p.Held = analysistest.Soak(4000, 0) })},
		{"handle_growth", "processes kept piling up, by 0.020", nil,
			heavy(func(p *store.Part) { p.Held = analysistest.Soak(0, 2) })},
		{"failed", "6 of 900 operations failed as timeout and are not in the latency figures; for example: the reply",
			nil, failing("timeout")},
		{"driver_limits", "ulimit", nil, failing("driver_limits")},
		{"shed", "6 of 900", nil, failing(measure.Shed)},
		{"failed lost_jobs", "3 replicas",
			func(h *store.Header) { h.Cluster = &store.Cluster{Drivers: 1, Replicas: 3} }, failing("rpc_error")},
		{"round", "the server died", nil, heavy(func(p *store.Part) { p.Warnings = []string{"the server died"} })},
		{"run", "another host", func(h *store.Header) { h.Warnings = []string{"another host"} }, nil},
		{"transports_differ", "heavy runs on HTTP/2", func(h *store.Header) { h.Servers[3].Transport = store.HTTP2 },
			nil},
		{"poll_in_step", "jitter",
			func(h *store.Header) { h.Plan.Conditions[0].Work, h.Plan.Conditions[0].Poll = 40*ms, 10*ms }, nil},
		{"few_rounds", "--rounds 3", func(h *store.Header) { h.Plan.Rounds = 2 }, nil},
		{"incomplete", "--resume", func(h *store.Header) { h.Plan.Rounds = 4 }, nil},
		{"different_work", "heavy", func(h *store.Header) { h.Plan.Arms[3].Call = "echo" }, nil},
		{"revisions_differ", "light speaks 1, heavy speaks 2", func(h *store.Header) {
			h.Plan.Arms[3].Protocol, h.Servers[2].Revision, h.Servers[3].Revision = "light", "1", "2"
		}, nil},
	} {
		t.Run(c.codes, func(t *testing.T) {
			t.Parallel()
			header := analysistest.Header(analysistest.Short)
			if c.plan != nil {
				c.plan(&header)
			}
			run := analysistest.Make(header, c.edit)
			if c.codes == "incomplete" {
				run.Keys = run.Keys[1:]
			}
			s := summarise(t, run)
			var codes []string
			for _, finding := range s.Findings {
				codes = append(codes, finding.Code)
				if finding.Remedy == "" || !strings.Contains(string(docs), "`"+finding.Code+"`") {
					t.Errorf("%s lacks a remedy or its entry in the docs", finding.Code)
				}
			}
			told := strings.Join(slices.Concat(s.Warnings, s.Notes), "\n")
			if strings.Join(codes, " ") != c.codes || !strings.Contains(told, c.says) {
				t.Errorf("want %q saying %q, got:\n%s", c.codes, c.says, told)
			}
		})
	}
}

func TestAHealthyRunRaisesNothing(t *testing.T) {
	conditions := []plan.Condition{analysistest.Short, analysistest.Long, analysistest.Long}
	conditions[2].Mode, conditions[2].Poll, conditions[2].Jitter = arms.Polling, 50*ms, 50*ms
	for seed := range uint64(8) {
		header := analysistest.Header(conditions...)
		header.Seed = seed
		if s := summarise(t, analysistest.Make(header, nil)); len(s.Findings) > 0 || s.Verdict() != nil {
			t.Errorf("seed %d: %v", seed, s.Findings)
		}
	}
}

func TestEveryRuleHasAGist(t *testing.T) {
	for _, rule := range slices.Concat(rules, surveyRules) {
		if rule.gist == "" {
			t.Errorf("a report's answer could not say what %s is about", rule.code)
		}
	}
}

func TestAWarningNamesBothOfTwoCells(t *testing.T) {
	in := func(where string) Finding {
		return Finding{Code: "drift", Level: Warning, Message: "it slowed", Remedy: "Look.", where: where}
	}
	for want, findings := range map[string][]Finding{
		"a, and likewise b: it slowed. Look. [drift]":            {in("a"), in("b")},
		"a, the first of 3 such cells: it slowed. Look. [drift]": {in("a"), in("b"), in("c")},
	} {
		if got := Warnings(findings); len(got) != 1 || got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package analysis

import (
	"math"
	"slices"
	"testing"
	"time"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
)

// surveyWith makes a survey of a command and a url, in which the tool "big" has the given tokens in each round.
func surveyWith(t *testing.T, starts [5]time.Duration, tokens [5]int) *Summary {
	t.Helper()
	header := analysistest.Header(analysistest.Short)
	header.Survey, header.Plan.Rounds = &store.Survey{}, len(starts)
	header.Plan.Arms, header.Servers = header.Plan.Arms[2:], header.Servers[2:]
	header.Plan.Arms[0].Command, header.Plan.Arms[1].URL = []string{"server"}, "http://127.0.0.1:1"
	return summarise(t, analysistest.Make(header, func(b *store.Block) {
		for i := range b.Parts {
			b.Parts[i].Inventory = &store.Inventory{
				Start: starts[b.Round-1], Handshake: 3 * ms, List: 2 * ms, Memory: int64(b.Round) << 20,
				Tools: []store.ToolCost{{Name: "small", Tokens: 10}, {Name: "big", Tokens: tokens[b.Round-1]}},
			}
		}
	}))
}

func TestASurveyHasTheFiguresOfItsRounds(t *testing.T) {
	s := surveyWith(t, [5]time.Duration{100 * ms, 200 * ms, 400 * ms, 200 * ms, 200 * ms}, [5]int{90, 50, 70, 80, 60})
	command, url := s.Survey[0], s.Survey[1]
	if start := command.Start; math.Abs(start.P50-200_000) > 1 || *start.Low >= start.P50 || *start.High <= start.P50 {
		t.Errorf("a geometric mean of 200 ms reads %v µs, from %v to %v", start.P50, *start.Low, *start.High)
	}
	if url.Start != nil {
		t.Errorf("a url has a cold start of %v µs", url.Start.P50)
	}
	if *command.Memory != 3<<20 || *command.ListTokens != 80 {
		t.Errorf("the medians are %v bytes and %d tokens", *command.Memory, *command.ListTokens)
	}
	if heaviest := command.ToolTokens[0]; heaviest.Name != "big" {
		t.Errorf("the heaviest tool is %+v", heaviest)
	}
}

func TestASurveyWarnsOfAnOddStartAndOfAListThatChanges(t *testing.T) {
	steady, same := [5]time.Duration{200 * ms, 200 * ms, 400 * ms, 200 * ms, 200 * ms}, [5]int{50, 50, 50, 50, 50}
	odd, growing := steady, same
	odd[2], growing[4] = time.Second, 60
	for _, code := range []string{"odd_round", "drift"} {
		for cause, s := range map[string]*Summary{
			"nothing": surveyWith(t, steady, same), "odd_round": surveyWith(t, odd, same),
			"drift": surveyWith(t, steady, growing),
		} {
			raised := slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Code == code })
			if raised != (cause == code) {
				t.Errorf("with the cause of %s, %s is raised: %v", cause, code, raised)
			}
		}
	}
}

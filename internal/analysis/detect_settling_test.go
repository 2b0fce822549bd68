package analysis

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func TestAWarmUpThatWasCutShortIsToldOf(t *testing.T) {
	for cutRounds, want := range map[int]Level{0: "", 1: Note, 1000: Warning} {
		s := summarise(t, analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
			settled := b.Round > cutRounds
			b.Parts[3].Settling = &measure.Settling{Calls: 900, Before: 3 * ms, After: 2 * ms, Settled: settled}
		}))
		var got Finding
		if at := slices.IndexFunc(s.Findings, func(f Finding) bool { return f.Code == "not_settled" }); at >= 0 {
			got = s.Findings[at]
		}
		if got.Level != want || want != "" && !strings.Contains(got.Message, "from 3.00 ms to 2.00 ms") {
			t.Errorf("cut in the first %d rounds: got %+v, want the level %q", cutRounds, got, want)
		}
	}
}

func TestAServerThatStillSpeedsUpIsToldOf(t *testing.T) {
	const us = time.Microsecond
	for name, c := range map[string]struct {
		url   string
		extra func(round, seq int) time.Duration
		want  bool
	}{
		"a steady url": {"http://host", func(int, int) time.Duration { return 20 * ms }, false},
		"a url that warms": {"http://host", func(round,
			_ int) time.Duration {
			return 20*ms - time.Duration(round)*400*us
		}, true},
		"a url that slows": {"http://host", func(round,
			_ int) time.Duration {
			return 20*ms + time.Duration(round)*400*us
		}, false},
		"a fresh server, too": {"", func(_, seq int) time.Duration { return 2*ms - time.Duration(seq)*2*us }, true},
	} {
		header := analysistest.Header(analysistest.Short)
		header.Plan.Arms[3].URL = c.url
		s := summarise(t, analysistest.Make(header, func(b *store.Block) {
			for seq := range b.Parts[3].Samples {
				b.Parts[3].Samples[seq].Done += c.extra(b.Round, seq)
			}
		}))
		if got := slices.ContainsFunc(s.Findings,
			func(f Finding) bool { return f.Code == "not_settled" }); got != c.want {
			t.Errorf("%s: got %q", name, s.Warnings)
		}
	}
}

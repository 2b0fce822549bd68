package analysis

import (
	"slices"
	"strings"
	"testing"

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

package report

import (
	"slices"
	"testing"
	"time"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func TestTheFloorDoesNotHideAStallOnABusyMachine(t *testing.T) {
	for _, quickOneIn := range []int{4, 20} {
		run := analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
			for i := range b.Parts {
				part := &b.Parts[i]
				part.Machine = &measure.MachineLoad{Cores: 2, Span: part.Elapsed, Others: part.Elapsed}
			}
			// The arm heavy is as quick as the baseline, but for the stall.
			b.Parts[3].Samples = slices.Clone(b.Parts[0].Samples)
			for seq := range b.Parts[3].Samples {
				if seq%quickOneIn != 0 {
					b.Parts[3].Samples[seq].Done += 42 * time.Millisecond
				}
			}
		})
		wantText(t, renderAs(t, run, "table"), []string{"+42.0 ms", "Quote the median"}, "cannot be told", "are floors")
	}
}

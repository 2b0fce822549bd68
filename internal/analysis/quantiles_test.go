package analysis

import (
	"testing"
	"time"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
)

func TestAMedianIsNeverATimeThatNoOperationCameNear(t *testing.T) {
	run := analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
		for i := range b.Parts[3].Samples {
			sample := &b.Parts[3].Samples[i]
			sample.Done = sample.Sent + time.Duration(15+i%2)*time.Second + time.Duration(i)*time.Microsecond
		}
	})
	s, err := Of(run)
	if err != nil {
		t.Fatal(err)
	}
	if p50 := s.Cell(0, "heavy").Latency.P50; p50 < 15e6 || p50 > 15.01e6 {
		t.Errorf("half of the calls took 15 s and half 16 s, and the median is %v µs", p50)
	}
}

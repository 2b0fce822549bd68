package experiment

import (
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func TestAWindowWithoutSamplesKeepsItsCPUTime(t *testing.T) {
	sampled := sampled{Profile: &pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
	}}
	part := store.Part{Samples: []measure.Sample{{Outcome: measure.OK}}, Server: &measure.Usage{CPU: time.Millisecond}}
	if err := sampled.fit(host.CPUProfile, part); err != nil {
		t.Fatal(err)
	}
	if got := sampled.Profile; got.CheckValid() != nil || len(got.Sample) != 1 || got.Sample[0].Value[1] != 1e6 {
		t.Errorf("got %v", got)
	}
}

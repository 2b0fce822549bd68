package analysis

import (
	"slices"
	"testing"
	"time"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func searchHeader() store.Header {
	header := analysistest.Header(analysistest.Short)
	header.Plan.Rounds, header.Plan.Conditions[0].Duration = 3, time.Second
	header.Search = &store.Search{P99: 50 * ms, Cores: 2, FixedSlots: []int{0}}
	return header
}

func TestAProbeNamesWhatItMet(t *testing.T) {
	header := searchHeader()
	slow := func(s *measure.Sample) { s.Done += time.Second }
	for name, c := range map[string]struct {
		change    func(*measure.Sample)
		driverCPU time.Duration
		want      Limit
	}{
		"healthy":          {change: func(*measure.Sample) {}},
		"slow":             {change: slow, want: LatencyLimit},
		"a growing queue":  {change: func(s *measure.Sample) { s.Done += s.Due / 25 }, want: BacklogLimit},
		"refusals":         {change: func(s *measure.Sample) { s.Outcome = "http_429" }, want: FailuresLimit},
		"no ports":         {change: func(s *measure.Sample) { s.Outcome = "driver_limits" }, want: DriverLimit},
		"a late driver":    {change: func(s *measure.Sample) { s.Due -= time.Second }, want: DriverLimit},
		"a busy driver":    {change: slow, driverCPU: 2 * time.Second, want: DriverLimit},
		"all slots in use": {change: func(s *measure.Sample) { s.Wait = time.Second }, want: ConcurrencyLimit},
	} {
		part := store.Part{Rate: 100, Elapsed: time.Second, DriverCPU: c.driverCPU,
			Samples: make([]measure.Sample, 100)}
		for i := range part.Samples {
			due := time.Duration(i) * 10 * time.Millisecond
			part.Samples[i] = measure.Sample{Due: due, Sent: due, Done: due + time.Millisecond, Outcome: measure.OK}
			c.change(&part.Samples[i])
		}
		if got := ProbeOf(&header, 0, part).Limit; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAStoredSearchIsReplayed(t *testing.T) {
	run := analysistest.Make(searchHeader(), func(b *store.Block) {
		healthy := b.Parts[0]
		healthy.Machine, b.Parts = &measure.MachineLoad{Cores: 2, Span: time.Second, Others: time.Second}, nil
		// The second window is a stall, which the third takes back.
		for i, rate := range []float64{100, 400, 400, 1600, 800, 500 + 10*float64(b.Round)} {
			part := healthy
			part.Rate, part.Samples = rate, slices.Clone(healthy.Samples)
			for j := range 5 {
				switch i {
				case 1, 3:
					part.Samples[j].Done += time.Second
				case 4:
					part.Samples[j].Outcome, part.Examples = "timeout", map[string]string{"timeout": "too slow"}
				}
			}
			b.Parts = append(b.Parts, part)
		}
	})
	c, err := CapacityOf(run)
	if err != nil || len(c.Cells) != 1 || c.Complete {
		t.Fatalf("only one of four arms was searched, and got %+v, %v", c, err)
	}
	got := c.Cells[0]
	if got.Low != 510 || got.Rate != 520 || got.High != 530 || got.Limit != FailuresLimit ||
		got.Rounds[0].Failure != "too slow" || *got.OpsPerCPUSecond != 10_000 ||
		got.NoisyMachine != "other programs took 49% of the machine's CPU" {
		t.Errorf("got %+v", got)
	}
}

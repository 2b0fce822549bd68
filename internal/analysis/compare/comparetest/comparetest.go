// Package comparetest stores runs with planted costs, for tests.
package comparetest

import (
	"cmp"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// Arm is an arm and what it costs. A zero field has a usual value.
type Arm struct {
	Name, Protocol, SDK, Revision string
	// Micros holds the latency in each round, and repeats if it is short.
	Micros []float64
	Bytes  int64
	// Failed is how many of a round's twenty operations fail.
	Failed int
	Skip   string
}

// Run is a run of six rounds under one condition.
type Run struct {
	Arms     []Arm
	Day      int
	CPU      string
	Scenario string
	// LostRounds were planned and not stored.
	LostRounds int
}

// Store writes the run into dir, and returns dir.
func (r Run) Store(t *testing.T, dir string) string {
	t.Helper()
	header := store.Header{
		Started: time.Date(2026, time.March, 1+r.Day, 12, 0, 0, 0, time.UTC),
		Machine: store.Machine{CPU: cmp.Or(r.CPU, "usual"), Cores: 4},
		Plan: plan.Plan{Name: "planted", Rounds: 6, Schedule: plan.Interleaved, Conditions: []plan.Condition{{
			Scenario: cmp.Or(r.Scenario, "short"), Mode: arms.Blocking, Rate: 20, Concurrency: 4,
			Connection: plan.Reuse, Payload: 11, Duration: time.Second, Group: len(r.Arms),
		}}},
	}
	for _, arm := range r.Arms {
		header.Plan.Arms = append(header.Plan.Arms, plan.Arm{
			Name: arm.Name, Protocol: cmp.Or(arm.Protocol, "http"), SDK: arm.SDK, Control: arm.Name == plan.ControlName,
		})
		header.Servers = append(header.Servers, store.Server{Arm: arm.Name, SDKVersion: arm.SDK, Revision: arm.Revision})
		header.Cells = append(header.Cells, store.Cell{Arm: arm.Name, Skip: arm.Skip})
	}
	run, err := store.Create(dir, header)
	for round := 1; err == nil && round <= header.Plan.Rounds-r.LostRounds; round++ {
		block := store.Block{Key: store.Key{Round: round}}
		for _, arm := range r.Arms {
			if arm.Skip == "" {
				block.Parts = append(block.Parts, arm.part(round, header.Started))
			}
		}
		err = run.Add(block)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func (a Arm) part(round int, started time.Time) store.Part {
	const operations = 20
	latency := 600 * time.Microsecond
	if len(a.Micros) > 0 {
		latency = time.Duration(1000 * a.Micros[(round-1)%len(a.Micros)])
	}
	part := store.Part{
		Arm: a.Name, Started: started, Elapsed: time.Second,
		Counts: measure.Counts{RoundTrips: operations, SentBytes: operations * 100, ReceivedBytes: operations * (cmp.Or(a.Bytes, 500) - 100)},
		Server: &measure.Usage{CPU: operations * latency / 2},
	}
	for seq := range operations {
		due := time.Duration(seq) * time.Second / operations
		sample := measure.Sample{Seq: seq, Due: due, Sent: due, Done: due + latency, Outcome: measure.OK}
		if seq < a.Failed {
			sample.Outcome = "timeout"
		}
		part.Samples = append(part.Samples, sample)
	}
	return part
}

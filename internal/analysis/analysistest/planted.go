package analysistest

import (
	"cmp"
	"slices"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// Arm is an arm and exactly what it costs. A zero field has a usual value.
type Arm struct {
	Name, Protocol, SDK, Revision string
	// Micros holds the latency in each round, and repeats if it is short.
	Micros []float64
	Bytes  int64
	// Failed is how many of a round's operations fail.
	Failed int
	Skip   string
}

// Planted describes a run without noise: six rounds of the Short condition.
type Planted struct {
	Arms     []Arm
	Day      int
	CPU      string
	Scenario string
	// LostRounds were planned and not stored.
	LostRounds int
}

// Make makes the run up.
func (p Planted) Make() *Run {
	header := Header(Short)
	header.Started, header.Machine.CPU = header.Started.AddDate(0, 0, p.Day), cmp.Or(p.CPU, "usual")
	header.Plan.Conditions[0].Scenario = cmp.Or(p.Scenario, Short.Scenario)
	header.Plan.Arms, header.Servers = nil, nil
	for _, arm := range p.Arms {
		header.Plan.Arms = append(header.Plan.Arms, plan.Arm{
			Name: arm.Name, Protocol: cmp.Or(arm.Protocol, "http"), SDK: arm.SDK, Control: arm.Name == plan.ControlName,
		})
		header.Servers = append(header.Servers,
			store.Server{Arm: arm.Name, SDKVersion: arm.SDK, Revision: arm.Revision})
	}
	run := Make(header, func(block *store.Block) {
		for i, arm := range slices.Backward(p.Arms) {
			if arm.plant(&block.Parts[i], block.Round); arm.Skip != "" {
				block.Parts = slices.Delete(block.Parts, i, i+1)
			}
		}
	})
	for i, arm := range p.Arms {
		run.Header.Cells[i].Skip = arm.Skip
	}
	run.Keys = run.Keys[:len(run.Keys)-p.LostRounds]
	return run
}

func (a Arm) plant(part *store.Part, round int) {
	latency, operations := 600*time.Microsecond, int64(len(part.Samples))
	if len(a.Micros) > 0 {
		latency = time.Duration(1000 * a.Micros[(round-1)%len(a.Micros)])
	}
	part.Counts.SentBytes, part.Counts.ReceivedBytes = 0, operations*cmp.Or(a.Bytes, 500)
	part.Server.CPU, part.Server.Allocs = time.Duration(operations)*latency/2, nil
	for i := range part.Samples {
		sample := &part.Samples[i]
		if sample.Done = sample.Sent + latency; i < a.Failed {
			sample.Outcome = "timeout"
		}
	}
}

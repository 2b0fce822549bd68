package analysis

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestASizingRestsOnTheRateThatAReplicaCarries(t *testing.T) {
	round := func(rate, cpu, memory float64) CapacityRound {
		return CapacityRound{CPUPerOp: new(1600.0), replicaRate: rate, replica: Probe{cpu: &cpu, memory: &memory}}
	}
	// The first round's share was far from the final one.
	cell := CapacityCell{Rate: 240, Rounds: []CapacityRound{round(40, 9000, 90<<20), round(170, 4000, 30<<20)}}
	want := &Sizing{
		Replicas: 12, Cores: new(10.668), Memory: new(int64(480 << 20)), Rate: 2000.0 / 12, CPUPerOp: new(4000.0),
		Held: true, Requests: Requests{CPU: "889m", Memory: "40Mi"},
	}
	if diff := cmp.Diff(want, cell.size(2000)); diff != "" {
		t.Error(diff)
	}
	if cell.Rounds[1].replica.growth = new(2e6); !cell.size(2000).Grows {
		t.Error("a server that grew by 2 MB in a window is sized without a word")
	}
	cell.Rounds[1].replica = Probe{Limit: FailuresLimit}
	if got := cell.size(2000); got.Held || got.Cores != nil || got.Memory != nil {
		t.Errorf("after failures at that rate: %+v", got)
	}
}

package pod

import (
	"errors"
	"maps"
	"slices"

	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// merge joins the drivers' shares of a block. Samples, traffic and the drivers'
// CPU add up. The servers' usage and a client's setup are the same for all, and
// count once. The throttled time is that of the driver who was held back most,
// and the machine is the one that lost most time. A stall of any driver counts.
func merge(shares []store.Block) (store.Block, error) {
	whole := shares[0]
	for _, block := range shares[1:] {
		alike := func(a, b store.Part) bool { return a.Arm == b.Arm && a.Window == b.Window }
		if block.Key != whole.Key || !slices.EqualFunc(whole.Parts, block.Parts, alike) {
			return whole, errors.New("the drivers did not measure the same cells: " +
				"a server told them different things about itself")
		}
		for i, other := range block.Parts {
			part := &whole.Parts[i]
			part.Samples = append(part.Samples, other.Samples...)
			part.Counts = part.Counts.Plus(other.Counts)
			for i := range min(len(part.Calls), len(other.Calls)) {
				part.Calls[i] = part.Calls[i].Plus(other.Calls[i])
			}
			part.Replies = part.Replies.Plus(other.Replies)
			part.Elapsed = max(part.Elapsed, other.Elapsed)
			part.DriverCPU += other.DriverCPU
			part.DriverThrottled = max(part.DriverThrottled, other.DriverThrottled)
			part.DriverStalls = append(part.DriverStalls, other.DriverStalls...)
			if stolenShare(other.Machine) > stolenShare(part.Machine) {
				part.Machine = other.Machine
			}
			part.Warnings = Union(part.Warnings, other.Warnings...)
			if part.Examples == nil {
				part.Examples = map[string]string{}
			}
			maps.Copy(part.Examples, other.Examples)
		}
	}
	for _, part := range whole.Parts {
		slices.SortFunc(part.Samples, func(a, b measure.Sample) int { return a.Seq - b.Seq })
		if part.Machine != nil {
			// A driver cannot tell which of the servers and other drivers share its node.
			part.Machine.Others, part.Machine.OthersIncludeServers = 0, true
		}
	}
	return whole, nil
}

func stolenShare(machine *measure.MachineLoad) float64 {
	if machine == nil {
		return -1
	}
	return machine.Share(machine.Stolen)
}

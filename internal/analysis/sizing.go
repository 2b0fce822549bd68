package analysis

import (
	"fmt"
	"math"
	"slices"
)

// Headroom is the share of a replica's highest rate, of its cores and of its memory that a Sizing leaves unused.
const Headroom = 0.25

// Sizing is what one arm needs for a target rate. It is worked out from one process, as if each replica had cores
// like this machine's and an even share of the load, and shared nothing with the others.
type Sizing struct {
	Replicas int `json:"replicas"`
	// Cores and Memory are for all replicas together. They are nil if the server's processes cannot be seen.
	Cores  *float64 `json:"cores"`
	Memory *int64   `json:"memory_bytes"`
	// Rate is what each replica carries. CPUPerOp was measured near it.
	Rate     float64  `json:"rate_per_replica"`
	CPUPerOp *float64 `json:"cpu_us_per_op"`
	// Held says that one process held a rate near Rate in most rounds.
	Held bool `json:"held"`
	// Grows says that its memory was still growing at that rate, so that no request may be enough.
	Grows bool `json:"memory_grows"`
	// Requests are for one replica, in Kubernetes quantities.
	Requests Requests `json:"requests"`
}

// Requests is the field of that name in a container's resources.
type Requests struct {
	CPU    string `json:"cpu,omitempty"`
	Memory string `json:"memory,omitempty"`
}

// Replicas is how many processes, of which each holds some rate, carry a target with the Headroom.
func Replicas(target, held float64) int { return int(math.Ceil(target / (held * (1 - Headroom)))) }

func (c CapacityCell) size(target float64) *Sizing {
	if c.Rate == 0 {
		return nil
	}
	s := &Sizing{Replicas: Replicas(target, c.Rate)}
	s.Rate = target / float64(s.Replicas)
	// Each round took its share from the rounds so far, so the last has the final one. A call costs less at a higher
	// rate, where fewer find the server asleep.
	near := Filter(c.Rounds, func(r CapacityRound) bool { return math.Abs(r.replicaRate/s.Rate-1) <= 0.25 })
	s.Held = 2*len(Filter(near, func(r CapacityRound) bool { return r.replica.Limit == "" })) > len(near)
	if s.CPUPerOp = medianOf(near, func(r CapacityRound) *float64 { return r.replica.cpu }); s.CPUPerOp != nil {
		millicores := math.Ceil(*s.CPUPerOp * s.Rate / 1e3 / (1 - Headroom))
		s.Cores, s.Requests.CPU = new(millicores*float64(s.Replicas)/1e3), fmt.Sprintf("%.0fm", millicores)
	}
	if peaks := collect(near, func(r CapacityRound) *float64 { return r.replica.memory }); len(peaks) > 0 {
		mebibytes := int64(math.Ceil(slices.Max(peaks) / (1 << 20) / (1 - Headroom)))
		s.Memory, s.Requests.Memory = new(mebibytes<<20*int64(s.Replicas)), fmt.Sprint(mebibytes, "Mi")
		// A warm heap moves by less than this within a window.
		growth := medianOf(near, func(r CapacityRound) *float64 { return r.replica.growth })
		s.Grows = growth != nil && *growth > max(512<<10, slices.Max(peaks)/100)
	}
	return s
}

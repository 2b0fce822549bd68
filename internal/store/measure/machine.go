package measure

import "time"

// MachineLoad says what else had the driver's cores during a window. Its times
// are sums over those cores, so they are shares of Cores × Span.
//
// Linux counts them in steps of 10 ms for each core. One short window therefore
// says little: add up several before judging.
type MachineLoad struct {
	// Cores is how many the driver may run on, which a CPU set can limit.
	Cores int           `json:"cores"`
	Span  time.Duration `json:"span_ns"`
	// Stolen is the time that a hypervisor gave to other guests.
	Stolen time.Duration `json:"stolen_ns"`
	// Others is the CPU time of everything but the driver and the servers that it started.
	Others time.Duration `json:"others_ns"`
	// OthersIncludeServers says that Others may hold the run's own work, and so
	// is no evidence of noise. That is so for a server at a URL on this machine,
	// for a server that was lost, and on a cluster.
	OthersIncludeServers bool `json:"others_include_servers,omitempty"`
}

// Share returns a time as a share of all that the cores had.
func (m MachineLoad) Share(used time.Duration) float64 {
	return float64(used) / float64(m.Span) / float64(m.Cores)
}

// Stall is a span in which the driver did not run although it was due to. It
// was stopped, throttled or starved of CPU. The times count from the start of the window.
type Stall struct {
	// From is when the driver was last seen to run, up to 50 ms before the stall began.
	From time.Duration `json:"from_ns"`
	To   time.Duration `json:"to_ns"`
}

// delayed reports whether an operation fell due in the stall, or was in flight and
// may have had its result waiting. The driver needs a while to read all that has
// piled up, and is allowed as long again as the stall lasted.
func (s Stall) delayed(sample Sample) bool {
	fellDue := s.From <= sample.Due && sample.Due <= s.To
	return fellDue || sample.Due < s.From && s.From <= sample.Done && sample.Done <= s.To+(s.To-s.From)
}

// Stalled tells for each of one arm's samples, given in due order, whether a
// stall of the driver shaped it. Its latency or failure is then not the server's.
//
// The operations that fell due in a stall are sent in a burst afterwards, so later
// ones wait for a slot. They count too, unless there was a queue before the stall.
func Stalled(samples []Sample, stalls []Stall) []bool {
	stalled := make([]bool, len(samples))
	queuedBefore := false
	for i, sample := range samples {
		for _, stall := range stalls {
			stalled[i] = stalled[i] || stall.delayed(sample)
		}
		behindBurst := i > 0 && stalled[i-1] && sample.Wait > 0 && !queuedBefore
		if stalled[i] = stalled[i] || behindBurst; !stalled[i] {
			queuedBefore = sample.Wait > 0
		}
	}
	return stalled
}

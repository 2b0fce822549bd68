package analysis

import (
	"fmt"
	"slices"
	"time"

	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

// Disturbed says how far down a cell's latencies the machine's other work reached.
type Disturbed string

// Noise only ever adds time, and it reaches the slow operations first. An arm
// that needs more CPU is interrupted more often, so pairing does not cancel it.
const (
	// MedianDisturbed leaves the floor to be trusted.
	MedianDisturbed Disturbed = "median"
	// FloorDisturbed says that hardly any operation went undisturbed.
	FloorDisturbed Disturbed = "floor"
)

// These are shares of the time of all cores. A quiet virtual machine loses up to 3% to its host and 8% in all.
const (
	noisyStolen  = 0.07
	noisyOutside = 0.15
	// At this share other work leaves no core free.
	fullOutside = 0.85
	// Under this share the run's own work does not keep the driver waiting.
	lightOwnLoad = 0.35
)

const (
	// accountingTick is the step in which Linux counts each core's time.
	accountingTick = 10 * time.Millisecond
	// A send is interrupted if it is this much later than three times a prompt one.
	interruption = 300 * time.Microsecond
	// A quiet machine interrupts under 1% of the sends.
	noisySends = 0.04
	// fewestInterrupted keeps a handful of sends from deciding.
	fewestInterrupted = 8
	// A larger request takes a varying time to make, before it counts as sent.
	largestPromptPayload = 64 << 10
	// steepFloor is the ratio of p10 to p2 past which even the fast operations were slowed.
	steepFloor = 1.5
)

// judgeNoise fills in Disturbed. A polled result waits for far longer than any interruption.
func (c *cellData) judgeNoise() {
	if c.polled() || c.Latency == nil || c.noiseEvidence() == "" {
		return
	}
	steep := func(p *part) bool {
		return p != nil && stats.Quantile(p.resultLag, 0.1) > steepFloor*stats.Quantile(p.resultLag, 0.02)
	}
	c.Disturbed = new(MedianDisturbed)
	if c.loads().share(outside) >= fullOutside ||
		c.inMostRounds(func(p *part) bool { return steep(p) || steep(p.baseline) }) {
		c.Disturbed = new(FloorDisturbed)
	}
	c.FloorHides = c.inMostRounds(floorHides)
}

// floorHides reports whether most of an arm's operations were slower than its fastest by more than noise explains.
// Noise that reaches a tenth of the baseline's operations shows its size there. Noise that does not can reach
// half of the arm's only if those are far longer, and then it is small beside their own length.
func floorHides(p *part) bool {
	if p.baseline == nil {
		return false
	}
	floor := stats.Quantile(p.resultLag, 0.02)
	noise := stats.Quantile(p.baseline.resultLag, 0.9) - stats.Quantile(p.baseline.resultLag, 0.1)
	return stats.Quantile(p.resultLag, 0.5)-floor > noise+floor
}

func (c *cellData) noisyMachine() []Finding {
	if c.Disturbed == nil {
		return nil
	}
	f := Finding{Message: c.noiseEvidence(), topic: string(*c.Disturbed)}
	switch {
	case c.FloorHides:
		f.Message += ", but that does not explain how much slower most of this arm's operations were than its fastest"
		f.Remedy, f.topic = "Quote the median, since the floor hides that cost, and run again on a quieter machine.",
			"hides"
	case *c.Disturbed == MedianDisturbed:
		f.Message += ", which can move medians and tails by more than their intervals say"
	default:
		f.Message += ", and even the fastest tenth of the operations were slowed, so there is no floor left"
		f.Remedy = "Quote none of these times; run again on a quieter machine."
	}
	return []Finding{f}
}

// noiseEvidence says what shows that the machine was busy with other work, or returns "".
func (c *cellData) noiseEvidence() string {
	if evidence := c.loads().evidence(); evidence != "" {
		return evidence
	}
	// The driver's own lateness tells the same on any system, and no server is in it.
	sends, interrupted := total(c.parts, func(p *part) int { return len(p.sendLag) }), total(c.parts, interruptedSends)
	ownLoad := c.shareOfTime(func(p *part) time.Duration { return p.windowCPU }) / float64(c.header.Machine.Cores)
	if ownLoad < lightOwnLoad && c.Payload <= largestPromptPayload && interrupted >= fewestInterrupted &&
		c.inMostRounds(func(p *part) bool { return ratio(interruptedSends(p), len(p.sendLag)) >= noisySends }) {
		return fmt.Sprintf("something else held the driver up before %.0f%% of its operations",
			100*ratio(interrupted, sends))
	}
	return ""
}

func interruptedSends(p *part) int {
	if len(p.sendLag) == 0 {
		return 0
	}
	prompt := max(time.Duration(stats.Quantile(p.sendLag, 0.25)), 0)
	inTime, _ := slices.BinarySearch(p.sendLag, 3*prompt+interruption)
	return len(p.sendLag) - inTime
}

func stolen(load measure.MachineLoad) time.Duration { return load.Stolen }

// outside is the time that went to anything but the run.
func outside(load measure.MachineLoad) time.Duration {
	if load.OthersIncludeServers {
		return load.Stolen
	}
	return load.Stolen + load.Others
}

// machineLoads are those of some windows. One is nil where the system did not tell.
type machineLoads []*measure.MachineLoad

func (c *cellData) loads() (loads machineLoads) {
	for _, p := range c.parts {
		loads = append(loads, p.Machine)
	}
	return loads
}

// share is a share of the cores' time over all windows, less what the system's coarse counting could add.
func (loads machineLoads) share(used func(measure.MachineLoad) time.Duration) float64 {
	var sum, available time.Duration
	for _, load := range loads {
		if load != nil {
			cores := time.Duration(load.Cores)
			sum, available = sum+used(*load)-cores*accountingTick, available+cores*load.Span
		}
	}
	return min(ratio(sum, available), 1)
}

// evidence says who else took too much of the machine's CPU, or returns "".
func (loads machineLoads) evidence() string {
	taken, byHost := loads.share(outside), loads.share(stolen)
	switch {
	case taken >= noisyOutside && 2*byHost < taken:
		return fmt.Sprintf("other programs took %.0f%% of the machine's CPU", 100*taken)
	case taken >= noisyOutside || byHost >= noisyStolen:
		return fmt.Sprintf("the host gave %.0f%% of this virtual machine's CPU to others", 100*byHost)
	}
	return ""
}

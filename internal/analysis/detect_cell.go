package analysis

import (
	"cmp"
	"fmt"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

func (c *cellData) count(holds func(*part) bool) int { return len(Filter(c.parts, holds)) }

func (c *cellData) inMostRounds(holds func(*part) bool) bool { return 2*c.count(holds) > len(c.parts) }

func total[I any, T ~int | ~int64](items []I, figure func(I) T) T {
	var sum T
	for _, p := range items {
		sum += figure(p)
	}
	return sum
}

// shareOfTime is how much of the cell's time a figure took.
func (c *cellData) shareOfTime(figure func(*part) time.Duration) float64 {
	return ratio(total(c.parts, figure), total(c.parts, func(p *part) time.Duration { return p.Elapsed }))
}

// timerNoise is how far the job's own timer may move a median.
func (c *cellData) timerNoise() time.Duration {
	if c.condition.Work > 0 {
		return time.Millisecond
	}
	return 0
}

func (c *cellData) controlDiffers() string {
	if !c.arm.Control || !c.Overhead.Distinct() {
		return ""
	}
	low, high := *c.Overhead.Low, *c.Overhead.High
	if max(low, -high) <= max(10, c.ResultLag.P50/20)+Micros(c.timerNoise()+c.condition.Poll/4) {
		return ""
	}
	return fmt.Sprintf("a copy of the baseline differs from it by %s (%s to %s), where the truth is zero",
		units.SignedMicros(c.Overhead.P50), units.SignedMicros(low), units.SignedMicros(high))
}

func (c *cellData) outOfCPU() string {
	cores, cluster := float64(c.header.Machine.Cores), c.header.Cluster
	who, used := "the driver", func(p *part) time.Duration { return p.DriverCPU }
	if cluster != nil {
		cores *= float64(max(cluster.Drivers, 1))
	} else if c.condition.Rate > 0 {
		// An unpaced cell is meant to fill the machine; a paced one is not.
		who, used = "the driver and the servers", func(p *part) time.Duration { return p.windowCPU }
	}
	if cores == 0 || !c.inMostRounds(func(p *part) bool { return ratio(used(p), p.Elapsed) > 0.85*cores }) {
		return ""
	}
	return fmt.Sprintf("%s ran out of CPU (%.1f of %.0f cores), so the times include waiting for one",
		who, c.shareOfTime(used), cores)
}

func (c *cellData) driverThrottled() string {
	return c.throttled("driver", func(p *part) time.Duration { return p.DriverThrottled })
}

func (c *cellData) serverThrottled() string { return c.throttled("server", serverThrottled) }

func serverThrottled(p *part) time.Duration { return cmp.Or(p.Server, &measure.Usage{}).Throttled }

func (c *cellData) throttled(who string, held func(*part) time.Duration) string {
	if share := c.shareOfTime(held); share >= 0.01 {
		// The share can pass one, since the kernel adds up all cores.
		return fmt.Sprintf("a CPU limit throttled the %s for %.0f%% of the time", who, 100*min(share, 1))
	}
	return ""
}

func (c *cellData) queued() string {
	share := ratio(total(c.parts, func(p *part) int { return p.evidence.queued }), c.Sent())
	if share < 0.05 || c.condition.Rate == 0 {
		return ""
	}
	var longest time.Duration
	for _, p := range c.parts {
		longest = max(longest, p.evidence.longestWait)
	}
	return fmt.Sprintf("%.0f%% of the operations queued for a free slot (concurrency %d), for up to %s",
		100*share, c.condition.Concurrency, units.Micros(Micros(longest)))
}

func (c *cellData) redialing() string {
	if !c.inMostRounds(func(p *part) bool {
		// At a low rate the dials are too few to tell, but the server's closes are direct evidence.
		closed := int(p.Counts.IdleCloses) - 2
		return p.OK > 0 && 10*max(p.evidence.extraDials, closed) > p.Sent()
	}) {
		return ""
	}
	return fmt.Sprintf("connections were to be reused, but the client kept dialling: %.2f times an operation",
		c.PerOp.Dials)
}

func (c *cellData) drift() string {
	factor := 1.5
	if len(c.parts) < stats.MinRounds {
		factor = 3 // So few rounds can agree by chance.
	}
	margin := 100*time.Microsecond + c.timerNoise() + c.condition.Poll
	exceeds := func(a, b time.Duration) bool { return a-b > margin && float64(a) > factor*float64(b) }
	rose := c.count(func(p *part) bool { return exceeds(p.evidence.late, p.evidence.early) })
	fell := c.count(func(p *part) bool { return exceeds(p.evidence.early, p.evidence.late) })
	if 3*max(rose, fell) <= 2*len(c.parts) {
		return ""
	}
	var early, late []time.Duration
	for _, p := range c.parts {
		early, late = append(early, p.evidence.early), append(late, p.evidence.late)
	}
	return fmt.Sprintf("latency drifted within %d of %d rounds, "+
		"from %s beyond the work time in the first third to %s in the last", max(rose, fell), len(c.parts),
		units.Micros(Micros(stats.Median(early))), units.Micros(Micros(stats.Median(late))))
}

func (c *cellData) nagle() string {
	// Polling, a slow link, a large payload and a busy server each explain 40 ms.
	explained := c.Mode == arms.Polling || c.arm.RTT > 5*time.Millisecond || c.Payload > 256<<10 ||
		c.Server != nil && c.Server.CPUPerOp-Micros(c.arm.Handicap) > Micros(besideFrom)
	piled := func(p *part) bool { return 4*p.evidence.piled > p.OK && p.evidence.piled > 5*p.evidence.beside }
	if explained || !c.inMostRounds(piled) {
		return ""
	}
	return fmt.Sprintf("%.0f%% of the latencies pile up near 40 ms beyond the work time, "+
		"the mark of Nagle's algorithm meeting delayed ACKs",
		100*ratio(total(c.parts, func(p *part) int { return p.evidence.piled }), c.OK))
}

func (c *cellData) bufferedStream() string {
	// A stream of one event has nothing to hold back.
	if !c.inMostRounds(func(p *part) bool { return 2*(p.evidence.buffered-c.inFirstReply(p)) > p.OK }) {
		return ""
	}
	return fmt.Sprintf("the stream looks buffered: its first event came only with the result, after %s",
		units.Micros(c.FirstEvent.P50))
}

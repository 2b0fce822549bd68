package analysis

import (
	"fmt"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

// A warning that healthy runs raise teaches people to ignore all of them. So
// each check wants a margin that matters, and evidence from more than a moment.
var checks = []struct {
	code   string
	level  Level
	remedy string
	// find returns what is wrong with the cell, or nothing.
	find func(*tally, *Cell) string
}{
	{"control_differs", Warning, "Trust no difference of that size; quieten the machine, or add rounds.", (*tally).controlDiffers},
	{"driver_late", Warning, "Lower the rate, or give the driver a quieter machine.", (*tally).driverLate},
	{"driver_cpu", Warning, "Lower the rate or the number of arms, or use more cores.", (*tally).outOfCPU},
	{"driver_throttled", Warning, "Raise the driver's CPU limit, or lower the rate.", (*tally).driverThrottled},
	{"server_throttled", Warning, "Raise the server's CPU limit, or lower the rate.", (*tally).serverThrottled},
	{"queued", Warning, "Raise concurrency or lower the rate; service_us leaves the wait out.", (*tally).queued},
	{"redialing", Warning, "Turn keep-alive on in the server and in any proxy before it.", (*tally).redialing},
	{"drift", Warning, "If it falls, lengthen warmup; if it rises, lower the rate or look for state that piles up.", (*tally).drift},
	{"nagle", Warning, "Unless the server really takes that long, set TCP_NODELAY in it, or write headers and body at once.", (*tally).nagle},
	{"buffered_stream", Warning, "Flush after each event, and turn buffering off in any proxy (nginx: proxy_buffering off).", (*tally).bufferedStream},
	{"memory_growth", Note, "A store that keeps finished jobs does this, as does a leak; a longer duration shows whether it levels off.", (*tally).memoryGrowth},
}

func (t *tally) doubts(cell *Cell) []Finding {
	findings := t.failures()
	for _, check := range checks {
		if message := check.find(t, cell); message != "" {
			findings = append(findings, t.finding(check.level, check.code, "", message, check.remedy))
		}
	}
	return findings
}

func (t *tally) finding(level Level, code, topic, message, remedy string) Finding {
	return Finding{
		Code: code, Level: level, Arm: new(t.arm.Name), Condition: new(t.place.Condition), Message: message, Remedy: remedy,
		where: t.arm.Name + " in " + t.place.Label, topic: topic,
	}
}

func (t *tally) count(holds func(*part) bool) int {
	return total(t.rounds, func(p *part) int {
		if holds(p) {
			return 1
		}
		return 0
	})
}

func (t *tally) inMostRounds(holds func(*part) bool) bool { return 2*t.count(holds) > len(t.rounds) }

func total[T ~int | ~int64](parts []*part, figure func(*part) T) T {
	var sum T
	for _, p := range parts {
		sum += figure(p)
	}
	return sum
}

// shareOfTime is how much of the cell's time a figure took.
func (t *tally) shareOfTime(figure func(*part) time.Duration) float64 {
	return ratio(total(t.rounds, figure), total(t.rounds, func(p *part) time.Duration { return p.Elapsed }))
}

// timerNoise is how far the job's own timer may move a median.
func (t *tally) timerNoise() time.Duration {
	if t.condition.Work > 0 {
		return time.Millisecond
	}
	return 0
}

func (t *tally) controlDiffers(cell *Cell) string {
	if !t.arm.Control || !cell.Overhead.Distinct() {
		return ""
	}
	low, high := *cell.Overhead.Low, *cell.Overhead.High
	if max(low, -high) <= max(10, cell.ResultLag.P50/20)+Micros(t.timerNoise()+t.condition.Poll/4) {
		return ""
	}
	return fmt.Sprintf("a copy of the baseline differs from it by %s (%s to %s), where the truth is zero",
		units.SignedMicros(cell.Overhead.P50), units.SignedMicros(low), units.SignedMicros(high))
}

func (t *tally) driverLate(cell *Cell) string {
	encoding := 0.02 * float64(t.condition.Payload) // a large request takes a while to make, before it counts as sent
	if !t.inMostRounds(func(p *part) bool {
		return Micros(stats.Quantile(p.sendLag, 0.5)) > 2000+encoding || Micros(stats.Quantile(p.sendLag, 0.9)) > 20_000+encoding
	}) {
		return ""
	}
	return fmt.Sprintf("the driver ran late, by %s at p50 and %s at p90, so the load came in bursts",
		units.Micros(cell.SendLag.P50), units.Micros(cell.SendLag.P90))
}

func (t *tally) outOfCPU(*Cell) string {
	cores, cluster := float64(t.header.Machine.Cores), t.header.Cluster
	who, used := "the driver", func(p *part) time.Duration { return p.DriverCPU }
	if cluster != nil {
		cores *= float64(max(cluster.Drivers, 1))
	} else if t.condition.Rate > 0 {
		// An unpaced cell is meant to fill the machine; a paced one is not.
		who, used = "the driver and the servers", func(p *part) time.Duration { return p.windowCPU }
	}
	if cores == 0 || !t.inMostRounds(func(p *part) bool { return ratio(used(p), p.Elapsed) > 0.85*cores }) {
		return ""
	}
	return fmt.Sprintf("%s ran out of CPU (%.1f of %.0f cores), so the times include waiting for one", who, t.shareOfTime(used), cores)
}

func (t *tally) driverThrottled(*Cell) string {
	return t.throttled("driver", func(p *part) time.Duration { return p.DriverThrottled })
}

func (t *tally) serverThrottled(*Cell) string {
	return t.throttled("server", func(p *part) time.Duration {
		if p.Server == nil {
			return 0
		}
		return p.Server.Throttled
	})
}

func (t *tally) throttled(who string, held func(*part) time.Duration) string {
	if share := t.shareOfTime(held); share >= 0.01 {
		return fmt.Sprintf("a CPU limit throttled the %s for %.0f%% of the time", who, 100*min(share, 1)) // the kernel adds up all cores
	}
	return ""
}

func (t *tally) queued(cell *Cell) string {
	share := ratio(total(t.rounds, func(p *part) int { return p.signs.queued }), cell.Sent())
	if share < 0.05 || t.condition.Rate == 0 {
		return ""
	}
	var longest time.Duration
	for _, p := range t.rounds {
		longest = max(longest, p.signs.longestWait)
	}
	return fmt.Sprintf("%.0f%% of the operations queued for a free slot (concurrency %d), for up to %s",
		100*share, t.condition.Concurrency, units.Micros(Micros(longest)))
}

func (t *tally) redialing(cell *Cell) string {
	if t.condition.Connection != plan.Reuse || !t.inMostRounds(func(p *part) bool { return p.OK > 0 && 10*p.signs.extraDials > p.Sent() }) {
		return ""
	}
	return fmt.Sprintf("connections were to be reused, but the client kept dialling: %.2f times an operation", cell.PerOp.Dials)
}

func (t *tally) drift(*Cell) string {
	factor := 1.5
	if len(t.rounds) < stats.MinRounds {
		factor = 3 // so few rounds agree by chance
	}
	margin := 100*time.Microsecond + t.timerNoise() + t.condition.Poll
	exceeds := func(a, b time.Duration) bool { return a-b > margin && float64(a) > factor*float64(b) }
	rose := t.count(func(p *part) bool { return exceeds(p.signs.late, p.signs.early) })
	fell := t.count(func(p *part) bool { return exceeds(p.signs.early, p.signs.late) })
	if 3*max(rose, fell) <= 2*len(t.rounds) {
		return ""
	}
	var early, late []time.Duration
	for _, p := range t.rounds {
		early, late = append(early, p.signs.early), append(late, p.signs.late)
	}
	return fmt.Sprintf("latency drifted within %d of %d rounds, from %s beyond the work time in the first third to %s in the last",
		max(rose, fell), len(t.rounds), units.Micros(Micros(stats.Median(early))), units.Micros(Micros(stats.Median(late))))
}

func (t *tally) nagle(cell *Cell) string {
	// Polling, a slow link, a large payload and a busy server each explain 40 ms.
	explained := t.condition.Mode == arms.Polling || t.arm.RTT > 5*time.Millisecond || t.condition.Payload > 256<<10 ||
		cell.Server != nil && cell.Server.CPUPerOp-Micros(t.arm.Handicap) > Micros(besideFrom)
	if explained || !t.inMostRounds(func(p *part) bool { return 4*p.signs.piled > p.OK && p.signs.piled > 5*p.signs.beside }) {
		return ""
	}
	return fmt.Sprintf("%.0f%% of the latencies pile up near 40 ms beyond the work time, the mark of Nagle's algorithm meeting delayed ACKs",
		100*ratio(total(t.rounds, func(p *part) int { return p.signs.piled }), cell.OK))
}

func (t *tally) bufferedStream(cell *Cell) string {
	if !t.inMostRounds(func(p *part) bool { return 2*p.signs.buffered > p.OK }) {
		return ""
	}
	return fmt.Sprintf("the stream looks buffered: its first event came only with the result, after %s", units.Micros(cell.FirstEvent.P50))
}

func (t *tally) memoryGrowth(cell *Cell) string {
	// A heap grows this much just to hold what is in flight.
	settling := 4<<20 + 16*int64(t.condition.Payload)*int64(t.condition.Concurrency)
	if !t.inMostRounds(func(p *part) bool {
		return p.Sent() > 0 && p.Server != nil && p.Server.RSSGrowth != nil && *p.Server.RSSGrowth > settling
	}) {
		return ""
	}
	growth := *cell.Server.RSSGrowth
	return fmt.Sprintf("the server's memory grew by %s a round, or %s an operation",
		units.Bytes(growth), units.Bytes(growth*ratio(cell.Rounds, cell.Sent())))
}

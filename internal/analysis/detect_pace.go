package analysis

import (
	"fmt"
	"time"

	"wirecost/internal/analysis/units"
	"wirecost/internal/stats"
	"wirecost/internal/store/measure"
)

// longStall is the least stall of the driver whose operations are kept out of the figures. A shorter one is the
// machine's ordinary noise.
const longStall = 150 * time.Millisecond

// stallEvidence says what the driver's long stalls did to a part.
type stallEvidence struct {
	longest time.Duration
	// setAside counts the results whose times a long stall shaped, and lost the operations that failed or were shed.
	setAside, lost int
}

// withoutStalls returns the samples whose times are the server's doing: all but those that a long stall of the driver
// shaped. It counts those in p.stalls. If no result would be left it returns all, since a cell with results has times.
func (p *part) withoutStalls(samples []measure.Sample) []measure.Sample {
	var stalls []measure.Stall
	for _, stall := range p.DriverStalls {
		if length := stall.To - stall.From; length >= longStall {
			stalls, p.stalls.longest = append(stalls, stall), max(p.stalls.longest, length)
		}
	}
	if len(stalls) == 0 {
		return samples
	}
	var kept []measure.Sample
	for i, stalled := range measure.Stalled(samples, stalls) {
		switch {
		case !stalled:
			kept = append(kept, samples[i])
		case succeeded(samples[i]):
			p.stalls.setAside++
		default:
			p.stalls.lost++
		}
	}
	if p.stalls.setAside == p.OK {
		return samples
	}
	return kept
}

// backlogOf returns how much later the results of the last third came, counted from their due times, than those of
// the first. It compares lower quartiles, so that slow operations alone do not make a backlog.
func backlogOf(samples []measure.Sample) time.Duration {
	lateness := func(some []measure.Sample) float64 {
		late := func(s measure.Sample) time.Duration { return s.Done - s.Due - s.Untimed() - s.Work }
		times := sortedTimes(some, succeeded, late)
		return stats.Quantile(times, 0.25)
	}
	third := len(samples) / 3
	if backlog := lateness(samples[len(samples)-third:]) - lateness(samples[:third]); backlog > 0 {
		return time.Duration(backlog)
	}
	return 0
}

// driverLate tells of a driver that stalled, or else of one that was late throughout.
func (c *cellData) driverLate() []Finding {
	if message := c.recordedStall(); message != "" {
		return []Finding{{Message: message, topic: "stall",
			Remedy: "Run again on a machine that is not suspended, paused or short of CPU."}}
	}
	// A large request takes a while to make, before it counts as sent.
	encoding := 0.02 * float64(c.Payload)
	switch {
	case c.inMostRounds(func(p *part) bool {
		return Micros(stats.Quantile(p.sendLag, 0.5)) > 2000+encoding ||
			Micros(stats.Quantile(p.sendLag, 0.9)) > 20_000+encoding
	}):
		return []Finding{{Message: fmt.Sprintf("the driver ran late, by %s at p50 and %s at p90, "+
			"so the load came in bursts", units.Micros(c.SendLag.P50), units.Micros(c.SendLag.P90))}}
	case c.unrecordedStall():
		return []Finding{{Message: fmt.Sprintf("the driver sent operations up to %s late, "+
			"so the tail of the latency may be its doing and not the server's", units.Micros(c.SendLag.Max))}}
	}
	return nil
}

func (c *cellData) recordedStall() string {
	var worst *part
	for _, p := range c.parts {
		if p.stalls.setAside+p.stalls.lost > 0 && (worst == nil || p.stalls.longest > worst.stalls.longest) {
			worst = p
		}
	}
	if worst == nil {
		return ""
	}
	text := fmt.Sprintf("the driver did not run for %s in round %d, which is not the server's doing; "+
		"its stalls delayed %d of %d results", units.Micros(Micros(worst.stalls.longest)), worst.round,
		total(c.parts, func(p *part) int { return p.stalls.setAside }), c.OK)
	if c.count(func(p *part) bool { return p.OK > 0 && p.stalls.setAside == p.OK }) == 0 {
		text += ", which are left out of the times"
	} else {
		text += ", which are left out of the times except in a round that has no others"
	}
	if lost := total(c.parts, func(p *part) int { return p.stalls.lost }); lost > 0 {
		text += fmt.Sprintf(", and may have caused %d of the failed or shed operations", lost)
	}
	return text
}

// unrecordedStall finds a stall by its send lag, as it must in a run that is older than the record of stalls.
func (c *cellData) unrecordedStall() bool {
	return c.SendLag != nil && c.SendLag.Max > Micros(2*longStall)+0.1*float64(c.Payload) && c.recordedStall() == ""
}

// rateMissed tells of results that fell further and further behind their schedule. Failures have a finding of their
// own, and the slow end of a short window is no missed rate.
func (c *cellData) rateMissed() []Finding {
	const tolerance = 0.05
	duration := c.condition.Duration
	behind := func(p *part) bool {
		return p.evidence.backlog > max(duration/40, 10*time.Millisecond)+c.condition.Poll ||
			ratio(p.Shed-p.stalls.lost, p.Offered) > tolerance
	}
	due := float64(c.Offered-c.Failed) / float64(c.Rounds) / duration.Seconds()
	if c.Rate == 0 || c.AchievedRate >= (1-tolerance)*due || 2*c.count(behind) < c.Rounds {
		return nil
	}
	offered, achieved := units.Count(c.Rate), units.Count(c.AchievedRate)
	return []Finding{{
		Message: fmt.Sprintf("%s operations a second were offered and only %s achieved, "+
			"so the latency includes a backlog and is not that of this rate", offered, achieved),
		caveat: fmt.Sprintf("%s achieved only %s of %s operations a second", c.Arm, achieved, offered),
	}}
}

package analysis

import (
	"fmt"

	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
)

// notSettled tells of a server that was still getting faster when it was measured.
func (c *cellData) notSettled() []Finding {
	cut := Filter(c.parts, func(p *part) bool { return p.Settling != nil && !p.Settling.Settled })
	if len(cut) == 0 {
		return one((*cellData).speedsUp)(c)
	}
	first := cut[0].Settling
	evidence := fmt.Sprintf("%d calls were too few to tell", first.Calls)
	if first.Before > first.After {
		evidence = fmt.Sprintf("it fell from %s to %s in the last third of %d calls",
			units.Micros(first.Before.Seconds()*1e6), units.Micros(first.After.Seconds()*1e6), first.Calls)
	}
	finding := Finding{Message: fmt.Sprintf(
		"in %d of %d rounds the warm-up reached its limit before the latency had settled (%s), "+
			"so a server that has run for longer may be faster", len(cut), len(c.parts), evidence)}
	if 2*len(cut) <= len(c.parts) {
		finding.Level = Note
	}
	return []Finding{finding}
}

// speedsUp looks at the measured operations. A server that lives through the run gets faster from round to
// round, and a fresh one within each. The fall may be slow, so it is its steadiness that tells it from chance.
func (c *cellData) speedsUp() string {
	const smallest = 30 // µs
	margin := smallest + c.planNoise()
	lags := collect(roundLags(c.parts), func(lag roundLag) *float64 { return &lag.median })
	t := trendOf(lags)
	first, last, where := t.first, t.last, "over the rounds"
	falls := first-last > margin && t.exceeds(len(lags), 1.5, 1.15, 1.03)
	if c.arm.Server().Origin != plan.AtURL {
		fell := func(p *part) bool {
			return Micros(p.evidence.early-p.evidence.late) > max(margin, 0.03*Micros(p.evidence.early))
		}
		first, last = Micros(c.parts[0].evidence.early), Micros(c.parts[0].evidence.late)
		where, falls = "in the first round, and fell in each", len(c.parts) >= manyRounds &&
			c.count(fell) == len(c.parts)
	}
	if !falls {
		return ""
	}
	return fmt.Sprintf("the server was still getting faster: its median %s went from %s to %s %s",
		c.lagName(), units.Micros(first), units.Micros(last), where)
}

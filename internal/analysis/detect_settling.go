package analysis

import (
	"fmt"

	"wirecost/internal/analysis/units"
)

// notSettled tells of the rounds in which the time for warming the server ran out.
func (c *cellData) notSettled() []Finding {
	cut := Filter(c.parts, func(p *part) bool { return p.Settling != nil && !p.Settling.Settled })
	if len(cut) == 0 {
		return nil
	}
	first := cut[0].Settling
	evidence := fmt.Sprintf("%d calls were too few to tell", first.Calls)
	if first.Before > first.After {
		evidence = fmt.Sprintf("it fell from %s to %s in the last third of %d calls",
			units.Micros(first.Before.Seconds()*1e6), units.Micros(first.After.Seconds()*1e6), first.Calls)
	}
	finding := Finding{Message: fmt.Sprintf(
		"in %d of %d rounds the warm-up reached its time limit before the latency had settled (%s), "+
			"so a server that has run for longer may be faster", len(cut), len(c.parts), evidence)}
	if 2*len(cut) <= len(c.parts) {
		finding.Level = Note
	}
	return []Finding{finding}
}

package plan

import (
	"math"
	"time"
)

// QuickCall is the longest call for which the default concurrency has room.
const QuickCall = 25 * time.Millisecond

// AsPlanned returns the condition without what a run has learnt about its
// concurrency, so that it equals the same condition in another run.
func (c Condition) AsPlanned() Condition {
	if c.DefaultConcurrency > 0 {
		c.Concurrency, c.DefaultConcurrency = c.DefaultConcurrency, 0
	}
	return c
}

// SlotsFor returns ample slots for each of some arms, as far as memory allows. Their calls
// take a time of their own, beyond the job's length and the link's round trips.
func (c Condition) SlotsFor(arms int, rtt, call time.Duration) int {
	if call > QuickCall {
		// A power of two milliseconds gives most runs the same number.
		c.Work += time.Millisecond << int(math.Ceil(math.Log2(float64(call.Milliseconds()))))
	}
	return min(c.AmpleConcurrency(rtt), thisMachine().slotsThatFit(c.Payload, arms))
}

// AsPlanned returns the plan with each of its conditions as planned.
func (p Plan) AsPlanned() Plan {
	conditions := make([]Condition, len(p.Conditions))
	for i, c := range p.Conditions {
		conditions[i] = c.AsPlanned()
	}
	p.Conditions = conditions
	return p
}

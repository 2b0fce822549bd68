package plan

import (
	"math"
	"time"
)

// QuickCall is the longest call for which the default concurrency has room.
const QuickCall = 25 * time.Millisecond

// SlotsFor returns ample slots for each of some arms, as far as memory allows. Their calls
// take a time of their own, beyond the job's length and the link's round trips.
func (c Condition) SlotsFor(arms int, rtt, call time.Duration) int {
	if call > QuickCall {
		// A power of two milliseconds gives most runs the same number.
		c.Work += time.Millisecond << int(math.Ceil(math.Log2(float64(call.Milliseconds()))))
	}
	return min(c.AmpleConcurrency(rtt), thisMachine().slotsThatFit(c, arms))
}

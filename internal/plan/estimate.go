package plan

import (
	"math"
	"time"

	"wirecost/arms"
)

// What the harness itself takes, roughly.
const (
	betweenWindows = 15 * time.Millisecond
	serverStart    = 60 * time.Millisecond
	// interpreterStart is what a server in Python or Node takes beyond that, to load its SDK.
	interpreterStart = 300 * time.Millisecond
)

// WindowTime is about how long one window of the condition lasts: the warm-up
// and the measured time, each followed by the wait for its last job.
func (c Condition) WindowTime() time.Duration {
	total := c.Duration + c.Traffic.passTime(c.Work+c.Jitter+c.Poll) + betweenWindows + c.Soak + c.Idle
	if c.Warmup > 0 {
		total += c.Warmup + c.Traffic.passTime(min(c.Work+c.Jitter, WarmupWork)+c.Poll)
	}
	return total
}

// Able returns the arms that can do a condition, as indexes into Arms.
func (p *Plan) Able(protocols arms.Set, c Condition) []int {
	var able []int
	for i, arm := range p.Arms {
		if arm.Offer(protocols, c).Skip == "" {
			able = append(able, i)
		}
	}
	return able
}

// StartTime is about how long one round takes to start and warm its servers.
func (p *Plan) StartTime() time.Duration {
	total := serverStart * time.Duration(len(p.Arms))
	for _, arm := range p.Arms {
		total += p.settleTime(arm)
		if runtime := arm.Language(); runtime != nil && runtime.Interpreter != "" {
			total += interpreterStart
		}
	}
	return total
}

// Estimate is about how long the whole plan runs, once its servers are built.
func (p *Plan) Estimate(protocols arms.Set) time.Duration {
	round, rest := float64(p.StartTime()), 0.0
	if p.Schedule == Sequential {
		rest = float64(p.Cooldown)
	}
	for _, c := range p.Conditions {
		for _, window := range p.Windows(c, p.Able(protocols, c)) {
			slowest := time.Duration(0)
			for _, arm := range window {
				slowest = max(slowest, c.linkTime(p.Arms[arm].RTT))
			}
			round += float64(c.WindowTime()+slowest) + rest
		}
	}
	// Half the range of a Duration is over a century, and converts exactly.
	return time.Duration(min(max(round*float64(p.Rounds)-rest, 0), math.MaxInt64/2))
}

// linkTime is the most that a round-trip time adds to an operation: a request
// on a new TLS connection takes three, and polling and push make a second one.
func (c Condition) linkTime(rtt time.Duration) time.Duration {
	if c.Mode == arms.Polling || c.Mode == arms.Push {
		return 6 * rtt
	}
	return 3 * rtt
}

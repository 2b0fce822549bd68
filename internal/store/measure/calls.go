package measure

import (
	"cmp"
	"time"
)

// Detail is what a sample of a script or a mix has beyond that of a single call.
type Detail struct {
	// Call names a call of a mix, or a step of a script. A whole pass over a script has no name.
	Call string `json:",omitempty"`
	// Untimed is the part of a pass that lies outside its steps: its pauses, and the driver's own work.
	Untimed time.Duration `json:",omitempty"`
	// Steps are those that a pass began, in order and without the pauses.
	Steps []Sample `json:",omitempty"`
}

// Call returns the name of the sample's call or step, or "".
func (s Sample) Call() string { return s.detail().Call }

// Untimed returns the time between Sent and Done that is not part of the latency.
func (s Sample) Untimed() time.Duration { return s.detail().Untimed }

// Steps returns the steps of a pass over a script.
func (s Sample) Steps() []Sample { return s.detail().Steps }

func (s Sample) detail() Detail {
	if s.Detail == nil {
		return Detail{}
	}
	return *s.Detail
}

// Call holds the counters of one call of a mix, or one step of a script, in one window.
type Call struct {
	Name string `json:"name"`
	// Counts is the traffic of Counted such calls. Those are the window's own, unless
	// the link cannot tell overlapping calls apart. Then they were made alone, after the window.
	Counts  Counts  `json:"counts"`
	Counted int     `json:"counted"`
	Replies Replies `json:"replies,omitzero"`
}

// Plus joins what two drivers counted of the same call in the same window.
func (c Call) Plus(other Call) Call {
	c.Counts, c.Replies = c.Counts.Plus(other.Counts), c.Replies.Plus(other.Replies)
	c.Counted += other.Counted
	return c
}

// SessionMemory is what opening some sessions added to the resident memory of a fresh server.
type SessionMemory struct {
	Opened    int   `json:"opened"`
	RSSGrowth int64 `json:"rss_growth_bytes"`
}

// Then adds the usage of a server that ran after those in u. Either may be nil.
func (u *Usage) Then(next *Usage) *Usage {
	if u == nil || next == nil {
		return cmp.Or(u, next)
	}
	sum := *u
	sum.CPU, sum.Throttled = u.CPU+next.CPU, u.Throttled+next.Throttled
	if u.Allocs != nil && next.Allocs != nil {
		sum.Allocs = new(*u.Allocs + *next.Allocs)
	}
	if u.AllocBytes != nil && next.AllocBytes != nil {
		sum.AllocBytes = new(*u.AllocBytes + *next.AllocBytes)
	}
	if u.PeakRSS != nil && next.PeakRSS != nil {
		sum.PeakRSS = new(max(*u.PeakRSS, *next.PeakRSS))
	}
	return &sum
}

// Package measure defines the raw measurements: what the driver, the link and
// the servers produce, and what the store keeps.
package measure

import "time"

// Outcomes of an operation. Any other outcome is the kind of its failure.
const (
	OK   = "ok"
	Shed = "shed"
)

// Sample is one operation. Its times count from the start of its window.
type Sample struct {
	// Seq numbers a cell's operations within a round, from zero, in due order.
	Seq             int
	Due, Sent, Done time.Duration
	// Wait is the time spent waiting for a free slot.
	Wait time.Duration
	// FirstEvent is when the first event or callback arrived, or zero.
	FirstEvent time.Duration
	// Work is how long the job was told to take. Older runs have zero where the server clearly did not wait.
	Work    time.Duration
	Outcome string
	// Detail is nil for one call of the arm's own. Samples may share one.
	Detail *Detail `json:",omitempty"`
}

// Service is the time from sending to the arrival of the result. For a script it is the sum of the steps' times.
func (s Sample) Service() time.Duration { return s.Done - s.Sent - s.Untimed() }

// Latency adds the wait for a slot, which a stalled server causes.
func (s Sample) Latency() time.Duration { return s.Service() + s.Wait }

// SendLag is the lateness that the driver alone is to blame for.
func (s Sample) SendLag() time.Duration { return s.Sent - s.Due - s.Wait }

// ResultLag is the latency beyond the job's own length.
func (s Sample) ResultLag() time.Duration { return s.Latency() - s.Work }

// Counts holds the traffic of a link, webhooks included. Sent and received are
// from the driver's side and counted on the socket.
type Counts struct {
	RoundTrips        int64 `json:"round_trips"`
	Events            int64 `json:"events"`
	Callbacks         int64 `json:"callbacks"`
	Dials             int64 `json:"dials"`
	RequestBodyBytes  int64 `json:"request_body_bytes"`
	ResponseBodyBytes int64 `json:"response_body_bytes"`
	SentBytes         int64 `json:"sent_bytes"`
	ReceivedBytes     int64 `json:"received_bytes"`

	// SideBytes went either way for no operation, as on a standing stream.
	// StrayBytes came on pipes and were no messages. Neither is in the counts above.
	SideBytes  int64 `json:"side_bytes,omitempty"`
	StrayBytes int64 `json:"stray_bytes,omitempty"`
	// Renewals counts lost sessions that were opened again.
	Renewals int64 `json:"renewals,omitempty"`
	// IdleCloses counts kept connections that the server closed while they were
	// idle, and OpenStreams the streams that it left open after their result.
	IdleCloses  int64 `json:"idle_closes,omitempty"`
	OpenStreams int64 `json:"open_streams,omitempty"`
}

// Plus returns the sum of two counts.
func (c Counts) Plus(other Counts) Counts { return c.combine(other, 1) }

// Minus returns what was counted since an earlier reading.
func (c Counts) Minus(earlier Counts) Counts { return c.combine(earlier, -1) }

func (c Counts) combine(other Counts, sign int64) Counts {
	c.RoundTrips += sign * other.RoundTrips
	c.Events += sign * other.Events
	c.Callbacks += sign * other.Callbacks
	c.Dials += sign * other.Dials
	c.RequestBodyBytes += sign * other.RequestBodyBytes
	c.ResponseBodyBytes += sign * other.ResponseBodyBytes
	c.SentBytes += sign * other.SentBytes
	c.ReceivedBytes += sign * other.ReceivedBytes
	c.SideBytes += sign * other.SideBytes
	c.StrayBytes += sign * other.StrayBytes
	c.Renewals += sign * other.Renewals
	c.IdleCloses += sign * other.IdleCloses
	c.OpenStreams += sign * other.OpenStreams
	return c
}

// Setup is the one-time traffic of a client, in one round.
type Setup struct {
	// Total leaves out the extra steps.
	Total Counts      `json:"total"`
	Steps []SetupStep `json:"steps,omitempty"`
}

// SetupStep is one named part of a Setup.
type SetupStep struct {
	Name string `json:"name"`
	// Extra marks a step that a first contact does not need.
	Extra  bool   `json:"extra,omitempty"`
	Counts Counts `json:"counts"`
}

// Usage is what a server's processes used over a span of time.
type Usage struct {
	CPU time.Duration `json:"cpu_ns"`
	// Allocs is nil for a server that is not built in.
	Allocs *int64 `json:"allocs"`
	// AllocBytes is the size of those allocations. It is nil where the runtime does not tell.
	AllocBytes *int64 `json:"alloc_bytes,omitempty"`
	// PeakRSS is the most resident memory, and RSSGrowth its change over the
	// span. Each is nil where the system does not tell.
	PeakRSS   *int64 `json:"peak_rss_bytes"`
	RSSGrowth *int64 `json:"rss_growth_bytes"`
	// Throttled is the time for which a CPU limit held the server back.
	Throttled time.Duration `json:"throttled_ns,omitempty"`
	// UpstreamCPU is that of the servers behind a gateway, and no part of CPU. Tapped is the bytes that went
	// between the two, if they were being counted.
	UpstreamCPU time.Duration `json:"upstream_cpu_ns,omitempty"`
	Tapped      int64         `json:"-"`
}

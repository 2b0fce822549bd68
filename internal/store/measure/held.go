package measure

import "time"

// Held is what a server held at one point of a soak, while no operation was in flight.
type Held struct {
	// Operations counts from the soak's first reading.
	Operations int `json:"operations"`
	// Bytes is the live heap where the server tells it, and otherwise the resident memory. Zero is unknown.
	Bytes int64 `json:"bytes"`
	Handles
}

// Handles counts what a process tree holds besides memory. Threads are those beyond the first of each process.
type Handles struct {
	Files     int64 `json:"files"`
	Sockets   int64 `json:"sockets"`
	Threads   int64 `json:"threads"`
	Processes int64 `json:"processes"`
}

// Rest is a span with open sessions and no call.
type Rest struct {
	CPU     time.Duration `json:"cpu_ns"`
	Elapsed time.Duration `json:"elapsed_ns"`
}

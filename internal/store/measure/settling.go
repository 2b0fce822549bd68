package measure

import "time"

// Settling tells how the calls went that warmed a server until its latency had stopped falling.
type Settling struct {
	Calls int `json:"calls"`
	// Before and After are the latency before and after the last third of the calls.
	// Before is zero if there were too few calls to tell.
	Before time.Duration `json:"before_ns"`
	After  time.Duration `json:"after_ns"`
	// Settled is false if the time ran out first.
	Settled bool `json:"settled"`
}

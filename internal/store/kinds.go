package store

import "time"

// Search holds the settings of a capacity search. In such a run a block has
// one part for each rate that was tried on each arm, in the order of trying.
type Search struct {
	// P99 limits the latency beyond the job's own length and polling interval.
	P99     time.Duration `json:"p99_limit_ns"`
	MaxRate float64       `json:"max_rate"`
	// Target, if not zero, is the rate for which a deployment is sized.
	Target float64 `json:"target,omitempty"`
	// Cores is how many the driver was allowed to use.
	Cores int `json:"cores"`
	// FixedSlots lists the conditions whose concurrency the plan chose. In the others it follows the rate.
	FixedSlots []int `json:"fixed_slots"`
}

// Calibration holds what a calibration measures besides its rounds. Times are in microseconds.
type Calibration struct {
	// SleepLateness is how late time.Sleep wakes, at the median.
	SleepLateness float64 `json:"sleep_lateness_us"`
	// TopRate is unpaced, with TopConcurrency operations in flight on one server.
	TopRate        float64 `json:"top_rate"`
	TopConcurrency int     `json:"top_concurrency"`
	DriverCPUPerOp float64 `json:"driver_cpu_us_per_op"`
	// SendLag is the driver's lateness at p50, and DriverCores its CPU use, while it paced all the servers.
	SendLag     float64 `json:"send_lag_us"`
	DriverCores float64 `json:"driver_cores"`
}

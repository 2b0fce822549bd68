package analysis

import (
	"cmp"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// Place names a cell: an arm and a condition.
type Place struct {
	Scenario string    `json:"scenario"`
	Arm      string    `json:"arm"`
	Mode     arms.Mode `json:"mode"`
	// Rate is zero when unpaced or serial.
	Rate        float64         `json:"rate"`
	Serial      bool            `json:"serial"`
	Concurrency int             `json:"concurrency"`
	Connection  plan.Connection `json:"connection"`
	Payload     int             `json:"payload"`
	Work        float64         `json:"work_us"`
	Jitter      float64         `json:"jitter_us"`
	Steps       int             `json:"steps"`
	Poll        float64         `json:"poll_us"`
	// Sessions is how many open sessions the operations were spread over.
	Sessions int `json:"sessions"`
	// Burst is how many operations were sent at once in a turn, and Options those that servers had here alone.
	Burst   int    `json:"burst,omitempty"`
	Options string `json:"options,omitempty"`
	// Condition is an index into the plan's conditions, Label its name for programs, and Title that for people.
	Condition int    `json:"condition"`
	Label     string `json:"label"`
	Title     string `json:"title"`
}

func placeOf(header *store.Header, index int, arm string) Place {
	p, c := &header.Plan, header.Condition(index)
	return Place{
		Scenario: c.Scenario, Arm: arm, Mode: c.Mode, Rate: c.Rate, Serial: c.Serial, Concurrency: c.Concurrency,
		Connection: c.Connection, Payload: c.Payload, Work: Micros(c.Work), Jitter: Micros(c.Jitter), Steps: c.Steps,
		Poll: Micros(c.Poll), Sessions: max(c.Sessions, 1), Condition: index, Label: p.Label(index),
		Title: p.Title(index), Burst: c.Burst, Options: c.Variant.String(),
	}
}

// Cell is one arm under one condition, over all rounds.
type Cell struct {
	Place
	Contract arms.Contract `json:"contract"`
	Protocol string        `json:"protocol"`
	Control  bool          `json:"control"`
	Revision *string       `json:"revision"`
	// Baseline is the arm that this one is paired with, or nil if it is paired with none.
	Baseline *string `json:"baseline"`
	// Runtime is nil for someone else's server.
	Runtime *plan.Runtime `json:"runtime"`

	Rounds int `json:"rounds"`
	Outcomes
	// Errors counts the failures by kind, and Examples has one message for each kind.
	Errors   map[string]int    `json:"errors"`
	Examples map[string]string `json:"error_examples"`
	// Reference counts what the baseline did in further windows, for pairing alone.
	Reference *Outcomes `json:"reference"`
	// AchievedRate is in right results a second.
	AchievedRate float64 `json:"achieved_rate"`

	Latency    *Quantiles `json:"latency_us"`
	Service    *Quantiles `json:"service_us"`
	SendLag    *Quantiles `json:"send_lag_us"`
	FirstEvent *Quantiles `json:"first_event_us"`
	ResultLag  *Quantiles `json:"result_lag_us"`
	// These three are nil for a baseline, and when no round could be paired. A polled job has no Floor.
	Overhead *Overhead `json:"overhead_us"`
	Floor    *Floor    `json:"floor_us"`
	Ratio    *Ratio    `json:"ratio"`
	// Disturbed is nil unless the machine was busy with other work.
	Disturbed *Disturbed `json:"disturbed"`
	// FloorHides says that a disturbed cell's floor leaves out a cost of the server's own, so its median must be
	// quoted.
	FloorHides bool `json:"floor_hides_cost"`
	// OneCore says that the driver and the server shared one core.
	OneCore bool `json:"one_core"`
	// WorkSkipped counts the results that came sooner than their job could end.
	// OverheadBarred says that this cell or its baseline has any.
	WorkSkipped    int  `json:"work_skipped"`
	OverheadBarred bool `json:"-"`
	// pollMargin is the least uncertainty of a polled job's overhead.
	pollMargin float64

	// Figures has every metric. The fields around it repeat some, and break others down.
	Figures
	PerOp *PerOp `json:"per_op"`
	// Calls is empty unless the condition has a script or a mix.
	Calls    []Call      `json:"calls"`
	Setup    Setup       `json:"setup"`
	Server   *ServerCost `json:"server"`
	Warnings []string    `json:"warnings"`
	// Caveats are clauses that tell what the cell's median leaves out, such as an odd round. No interval bounds that.
	Caveats []string `json:"-"`

	PerRound Rounds       `json:"per_round"`
	Curve    []Percentile `json:"latency_curve"`
	// LagCurve is the Curve of the result lag. It is the same for a job that ends at once.
	LagCurve []Percentile `json:"-"`
}

// Clean reports whether every operation gave the right result. The figures of
// any other cell describe only the survivors. A clean cell has a Latency, a
// ResultLag and a PerOp. A nil cell is not clean.
func (c *Cell) Clean() bool {
	return c != nil && c.OK > 0 && c.OK == c.Offered && (c.Reference == nil || c.Reference.OK == c.Reference.Offered)
}

// Quotable reports whether the cell is clean, did its work and is not the control.
func (c *Cell) Quotable() bool { return c.Clean() && c.WorkSkipped == 0 && !c.Control }

// Family names the baseline that the cell is measured against, which for a baseline is itself.
func (c *Cell) Family() string { return *cmp.Or(c.Baseline, &c.Arm) }

// Overheads returns the cell's overhead in each round that could be paired.
func (c *Cell) Overheads() []float64 {
	return collect(c.PerRound, func(r Round) *float64 { return r.Overhead })
}

// Outcomes counts operations: Offered = OK + Failed + Shed.
type Outcomes struct {
	Offered int `json:"offered"`
	OK      int `json:"ok"`
	Failed  int `json:"failed"`
	Shed    int `json:"shed"`
}

func (o *Outcomes) add(other Outcomes) {
	*o = Outcomes{o.Offered + other.Offered, o.OK + other.OK, o.Failed + other.Failed, o.Shed + other.Shed}
}

// Sent is the number of operations that reached the wire.
func (o Outcomes) Sent() int { return o.OK + o.Failed }

// PerOp is traffic divided by the operations sent.
type PerOp struct {
	RoundTrips        float64 `json:"round_trips"`
	Events            float64 `json:"events"`
	Callbacks         float64 `json:"callbacks"`
	Dials             float64 `json:"dials"`
	RequestBodyBytes  float64 `json:"request_body_bytes"`
	ResponseBodyBytes float64 `json:"response_body_bytes"`
	SentBytes         float64 `json:"sent_bytes"`
	ReceivedBytes     float64 `json:"received_bytes"`
	// Tokens estimates what the results take of a model's context. It is nil for a run that did not count them.
	Tokens *float64 `json:"tokens"`
}

// WireBytes is what crossed the socket, both ways.
func (p PerOp) WireBytes() float64 { return p.SentBytes + p.ReceivedBytes }

// BodyBytes is what the bodies held, both ways.
func (p PerOp) BodyBytes() float64 { return p.RequestBodyBytes + p.ResponseBodyBytes }

// Setup is a client's one-time traffic, in the round where its size was the median.
type Setup struct {
	measure.Counts
	Steps []measure.SetupStep `json:"steps"`
}

// ServerCost is what the server's processes used.
type ServerCost struct {
	CPUPerOp    float64  `json:"cpu_us_per_op"`
	AllocsPerOp *float64 `json:"allocs_per_op"`
	// AllocBytesPerOp is the median of the rounds, and nil where the runtime does not tell.
	AllocBytesPerOp *float64 `json:"alloc_bytes_per_op"`
	PeakRSS         *int64   `json:"peak_rss_bytes"`
	// FreshRSS is the median resident memory before any call. It is nil unless the program holds one SDK alone.
	FreshRSS *float64 `json:"fresh_rss_bytes"`
	// RSSGrowth is the median of the rounds' changes in resident memory.
	RSSGrowth *float64 `json:"rss_growth_bytes"`
	Throttled float64  `json:"throttled_us"`
	// RSSPerSession is what one more open session adds to its resident memory. It is nil without many sessions.
	RSSPerSession *float64 `json:"rss_bytes_per_session"`
}

// Round is a cell's figures in one round.
type Round struct {
	Round int `json:"round"`
	Outcomes
	AchievedRate float64 `json:"achieved_rate"`
	// Own has every metric of the cell, and Baseline those of the part that it
	// is paired with. An arm that has no baseline is paired with itself.
	Own      Figures `json:"-"`
	Baseline Figures `json:"-"`
	// paired has the times that are compared operation by operation: the median of how much longer each took than on
	// the baseline.
	paired Values

	// The JSON report repeats some of them. P50 and P99 are of latency.
	// The baseline's are nil in the baseline's own cell.
	P50         *float64 `json:"p50_us"`
	P99         *float64 `json:"p99_us"`
	BaselineP50 *float64 `json:"baseline_p50_us"`
	BaselineP99 *float64 `json:"baseline_p99_us"`
	// These four are for each operation sent.
	WireBytes  *float64 `json:"wire_bytes_per_op"`
	RoundTrips *float64 `json:"round_trips_per_op"`
	Tokens     *float64 `json:"tokens_per_op"`
	CPU        *float64 `json:"cpu_us_per_op"`
	Allocs     *float64 `json:"allocs_per_op"`
	// DriverCores is how many cores the driver kept busy, for all arms of the window.
	DriverCores float64 `json:"driver_cores"`
	// Overhead is what the arm added to its baseline's latency, or nil if the round could not be paired.
	Overhead *float64 `json:"overhead_us"`
	// P10 is of latency, and nil without the samples for it. ResultLag is at p50.
	P10       *float64 `json:"p10_us"`
	ResultLag *float64 `json:"result_lag_us"`
}

// Micros returns a duration in the unit of a Summary.
func Micros[T time.Duration | float64](nanoseconds T) float64 { return float64(nanoseconds) / 1e3 }

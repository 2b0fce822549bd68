// Package store keeps a run in a folder.
//
// The folder has a Header in run.json, which says what was planned and where it
// ran, and one Block for each condition in each round. A block is two files: its
// samples as CSV, and its counters as JSON. Everything stored is raw; figures are
// computed from it each time they are shown.
//
// Every file appears whole or not at all, so whatever stops a run, the work that
// it finished can be opened. A run of any earlier Format opens too.
package store

import (
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

// Format is the version of the folder's layout that this program writes. Format 2 added the columns that name a
// sample's call, and the rows of a script's steps. Format 3 keeps what a run learns beside its plan, and not in it.
const Format = 3

// Header is the content of run.json.
type Header struct {
	Format int `json:"format"`
	// Tool is the version of bench.
	Tool    string    `json:"tool"`
	Started time.Time `json:"started"`
	// Command holds the arguments that repeat the run, "bench" first, without secrets.
	Command []string `json:"command"`
	Seed    uint64   `json:"seed"`
	// Plan is as it was read, without its secrets. See Condition and Rounds for what was measured.
	Plan    plan.Plan `json:"plan"`
	Machine Machine   `json:"machine"`
	Cluster *Cluster  `json:"cluster,omitempty"`
	// Servers has one entry for each of Plan.Arms, in that order.
	Servers []Server `json:"servers"`
	// UnusualOptions has, for each arm with any, the options that are not at their defaults, as key=value.
	UnusualOptions map[string][]string `json:"unusual_options,omitempty"`
	// Cells has one entry for each condition and arm, in that order.
	Cells []Cell `json:"cells"`
	Learnt
	// Fingerprints are those of plan.Plan.Fingerprints.
	Fingerprints map[string]string `json:"fingerprints,omitempty"`
	// Warnings were known before the load, or came up outside any one cell.
	Warnings []string `json:"warnings"`
	// Notes are what the setup found out about a server that needs no remedy.
	Notes []string `json:"notes,omitempty"`

	// Budgets are the fixed limits that the run is held to, as they were typed.
	Budgets []string `json:"budgets,omitempty"`

	// Search is set in a run of bench capacity, and Calibration in one of bench calibrate.
	Search      *Search      `json:"search,omitempty"`
	Calibration *Calibration `json:"calibration,omitempty"`
	// Survey is set in a run of bench survey.
	Survey *Survey `json:"survey,omitempty"`
	// Gate is set in a run of bench gate.
	Gate *Gate `json:"gate,omitempty"`
	// Releases is set beside Gate in a run of bench releases, the oldest first.
	Releases []Release `json:"releases,omitempty"`
}

// Learnt is what a run has found out or decided as it went.
type Learnt struct {
	// LastRounds has, for each condition, the number of rounds that it is to have. It is nil if all have Plan.Rounds.
	LastRounds []int `json:"last_rounds,omitempty"`
	// Slots has the concurrency of each condition whose default was too low for a slow tool.
	Slots map[int]int `json:"slots,omitempty"`
	// Payloads has, for each condition that may shrink, the payload that its servers were found to take.
	Payloads map[int]int `json:"payloads,omitempty"`
	// Used has, for each scenario with a script or a mix, how far it has come in its inputs.
	Used map[string]measure.Used `json:"used,omitempty"`
}

// Machine describes where the driver ran.
type Machine struct {
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	Kernel string `json:"kernel"`
	CPU    string `json:"cpu"`
	Cores  int    `json:"cores"`
	Memory uint64 `json:"memory_bytes"`
	Go     string `json:"go"`
}

// Cluster describes a run on Kubernetes.
type Cluster struct {
	Version  string `json:"version"`
	Image    string `json:"image"`
	Drivers  int    `json:"drivers"`
	Replicas int    `json:"replicas"`
	// Server and Driver are the limits of each pod. Older runs lack them.
	Server      PodSize  `json:"server_limits,omitzero"`
	Driver      PodSize  `json:"driver_limits,omitzero"`
	DriverNodes []string `json:"driver_nodes"`
	// ServerNodes is by arm name.
	ServerNodes map[string][]string `json:"server_nodes"`
}

// PodSize is what a pod gets, in Kubernetes quantities.
type PodSize struct {
	CPU    string `json:"cpu"`
	Memory string `json:"memory"`
}

// Server describes an arm's server. What is not known is empty.
type Server struct {
	Arm string `json:"arm"`
	Go  string `json:"go"`
	// SDK is a module path or a package's name; SDKVersion was read from the running server.
	SDK        string `json:"sdk"`
	SDKVersion string `json:"sdk_version"`
	// SDKCommit is set if the SDK came from a git checkout, and SDKDirty if that had uncommitted changes. For an arm
	// with a source, these two and SDKVersion tell of that.
	SDKCommit string `json:"sdk_commit,omitempty"`
	SDKDirty  bool   `json:"sdk_dirty,omitempty"`
	// Content is a hash of a checkout's files.
	Content string `json:"content,omitempty"`
	// RuntimeVersion and Packages are for a built-in server that is not in Go: its
	// interpreter with the version, and its main packages other than the SDK.
	RuntimeVersion string `json:"runtime_version,omitempty"`
	Packages       string `json:"packages,omitempty"`
	// Revision is the protocol version that was negotiated.
	Revision string `json:"revision"`
	// Transport is what carried the operations.
	Transport Transport `json:"transport"`
}

// Transport is the layer under a protocol.
type Transport string

// The transports.
const (
	HTTP1 Transport = "HTTP/1.1"
	HTTP2 Transport = "HTTP/2"
	Pipes Transport = "pipes"
)

// Cell says whether an arm takes part in a condition.
type Cell struct {
	// Condition is an index into Plan.Conditions.
	Condition int           `json:"condition"`
	Arm       string        `json:"arm"`
	Contract  arms.Contract `json:"contract,omitempty"`
	// Skip is the reason why the arm cannot do the condition.
	Skip string `json:"skip,omitempty"`
}

// Key names a block. Rounds count from one, conditions from zero.
type Key struct {
	Round     int `json:"round"`
	Condition int `json:"condition"`
}

// Block is one condition in one round: the unit that is stored and resumed.
type Block struct {
	Key
	Parts []Part `json:"parts"`
}

// Part is one arm in one window.
type Part struct {
	Arm string `json:"arm"`
	// Window numbers the block's windows from zero. An arm is paired with the
	// baseline's part in its own window or, if that has none, with the only one.
	Window int `json:"window"`
	// Reference marks the baseline's parts after its first. They serve for
	// pairing and stay out of the baseline's own figures.
	Reference bool `json:"reference,omitempty"`
	// Rate and Concurrency are what a capacity search tried in this window. They are zero in any other run.
	Rate        float64 `json:"rate,omitempty"`
	Concurrency int     `json:"concurrency,omitempty"`
	// Replica marks a window after the search, at the rate that each replica would carry.
	Replica bool `json:"replica,omitempty"`

	// Started is the zero of the samples' times. Elapsed includes the drain.
	Started time.Time     `json:"started"`
	Elapsed time.Duration `json:"elapsed_ns"`
	// DriverCPU is what the driver used in the window, for all arms together.
	DriverCPU time.Duration `json:"driver_cpu_ns"`
	// DriverThrottled is the time for which a CPU limit held the driver back.
	DriverThrottled time.Duration `json:"driver_throttled_ns,omitempty"`
	// OneCore says that the driver and the servers shared one core.
	OneCore bool `json:"one_core,omitempty"`
	// DriverStalls are the spans in which the driver did not run. measure.Stalled finds the samples that they shaped.
	DriverStalls []measure.Stall `json:"driver_stalls,omitempty"`
	// Machine is the same for all parts of a window. It is nil where the system does not tell, and in older runs.
	Machine *measure.MachineLoad `json:"machine,omitempty"`

	Counts measure.Counts `json:"counts"`
	Setup  measure.Setup  `json:"setup"`
	// Server is nil when the server's processes cannot be seen. Unmetered says why, for a command that only
	// launches a server or relays to one.
	Server    *measure.Usage `json:"server"`
	Unmetered string         `json:"unmetered,omitempty"`
	// UpstreamBytes is what passed between a gateway and its upstream for one operation, when that was counted.
	UpstreamBytes *float64 `json:"upstream_bytes_per_op,omitempty"`
	// Examples holds one message for each kind of failure, without secrets.
	Examples map[string]string `json:"examples,omitempty"`
	Replies  measure.Replies   `json:"replies,omitzero"`
	// Inventory is set in a survey, if the pass succeeded.
	Inventory *Inventory `json:"inventory,omitempty"`
	// Warnings are about this part alone, such as a server that was lost.
	Warnings []string `json:"warnings,omitempty"`

	// FreshRSS is the resident memory of a built-in server once it was connected, before any call.
	FreshRSS int64 `json:"fresh_rss_bytes,omitempty"`
	// Settling is nil unless the server was warmed until its latency had settled.
	Settling *measure.Settling `json:"settling,omitempty"`

	// Held has the readings of the soak, and Rest the time without calls, if the condition has those.
	Held []measure.Held `json:"held,omitempty"`
	Rest *measure.Rest  `json:"rest,omitempty"`

	// Calls has an entry for each call of a mix, or each step of a script but its pauses.
	Calls []measure.Call `json:"calls,omitempty"`
	// SessionMemory is nil unless many sessions were opened on a fresh server whose memory can be seen.
	SessionMemory *measure.SessionMemory `json:"session_memory,omitempty"`

	// Samples are in the order of Seq. A folder has them apart, as CSV.
	Samples []measure.Sample `json:"samples,omitempty"`
}

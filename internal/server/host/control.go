// Package host is the process around a built-in server: its listener, TLS and
// token check, and the control socket on which the driver asks what it has used.
// Every protocol gets the same host. It imports only the standard library, arms
// and workloads, since it is also built alone with a server and another SDK version.
package host

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"strings"
	"time"

	"wirecost/arms"
)

// ControlVariable names the environment variable that makes a process a child
// of the driver. It holds the address to call back and a password, with a space between.
const ControlVariable = "WIRECOST_CONTROL"

// Config is the driver's first message to a child.
type Config struct {
	Protocol     string        `json:"protocol"`
	Options      arms.Options  `json:"options"`
	Listen       string        `json:"listen"`
	Handicap     time.Duration `json:"handicap_ns"`
	Dir          string        `json:"dir"`
	Backend      string        `json:"backend"`
	Token        string        `json:"token"`
	RequireToken bool          `json:"require_token"`
	TLS          *Credentials  `json:"tls"`
	// HTTP2 says that clients will speak HTTP/2, for a runtime that must know beforehand.
	HTTP2 bool `json:"http2"`
	// Content is from Protocol.Content, for a runtime other than Go.
	Content json.RawMessage `json:"content,omitempty"`
	// Cold says that the start is being timed, so the server must not warm itself first.
	Cold bool `json:"cold,omitempty"`
}

// Hello is a child's answer to its Config.
type Hello struct {
	// Address is HOST:PORT, or empty for a server on pipes.
	Address string `json:"address"`
	// GRPCAddress is set if gRPC has a port of its own.
	GRPCAddress string `json:"grpc_address"`
	// Go is the version of a Go server's compiler. Runtime is the name and version of any other's interpreter.
	Go      string `json:"go"`
	Runtime string `json:"runtime"`
	// Modules maps each module or package in the program to its version.
	Modules map[string]string `json:"modules"`
	// SDKPath is the folder from which an interpreter loaded the protocol's SDK.
	SDKPath string `json:"sdk_path"`
	// RelayCounts says that a client cannot see its own HTTP messages, so the relay must count them.
	RelayCounts bool `json:"relay_counts,omitempty"`
}

// Query asks a child for a Reading.
type Query struct {
	// ResetPeak starts a new span for Reading.PeakRSS.
	ResetPeak bool `json:"reset_peak"`
	// Collect asks for Reading.RSS without garbage and spare heap. A server need not heed it.
	Collect bool `json:"collect"`
	// Held asks for Reading.LiveBytes, which a server need not tell, and for Reading.Handles.
	Held bool `json:"held,omitempty"`
	// CoresChanged says that the process has been given other cores. A server need not heed it.
	CoresChanged bool `json:"cores_changed,omitempty"`
	// Profile, if set, starts or ends a profile first.
	Profile *ProfileQuery `json:"profile,omitempty"`
}

// Reading holds a server's totals since its start. Unknown sizes are zero.
type Reading struct {
	CPU     time.Duration `json:"cpu_ns"`
	Allocs  int64         `json:"allocs"`
	RSS     int64         `json:"rss_bytes"`
	PeakRSS int64         `json:"peak_rss_bytes"`
	// AllocBytes is the size of all allocations, freed or not.
	AllocBytes int64 `json:"alloc_bytes"`
	// Throttled is the time for which a CPU limit has held the server back.
	Throttled time.Duration `json:"throttled_ns"`
	// JobsStarted and JobsRunning are the work function's own counts.
	JobsStarted int64 `json:"jobs_started"`
	JobsRunning int64 `json:"jobs_running"`
	// LiveBytes is the memory in use after a full collection. Handles are counted from outside the server.
	LiveBytes int64   `json:"live_bytes,omitempty"`
	Handles   Handles `json:"handles,omitzero"`
}

// Handles counts what a process tree holds besides memory. Threads are those beyond the first of each process.
type Handles struct {
	Files     int64 `json:"files"`
	Sockets   int64 `json:"sockets"`
	Threads   int64 `json:"threads"`
	Processes int64 `json:"processes"`
}

// Plus returns the totals of two processes together.
func (r Reading) Plus(other Reading) Reading {
	return Reading{
		CPU:         r.CPU + other.CPU,
		Allocs:      r.Allocs + other.Allocs,
		AllocBytes:  r.AllocBytes + other.AllocBytes,
		RSS:         r.RSS + other.RSS,
		PeakRSS:     r.PeakRSS + other.PeakRSS,
		Throttled:   r.Throttled + other.Throttled,
		JobsStarted: r.JobsStarted + other.JobsStarted,
		JobsRunning: r.JobsRunning + other.JobsRunning,
		LiveBytes:   r.LiveBytes + other.LiveBytes,
		Handles: Handles{
			Files: r.Handles.Files + other.Handles.Files, Sockets: r.Handles.Sockets + other.Handles.Sockets,
			Threads:   r.Handles.Threads + other.Handles.Threads,
			Processes: r.Handles.Processes + other.Handles.Processes,
		},
	}
}

// Control is a child's end of the control socket. The socket closes when the
// driver ends, however it ends, and that tells the child to exit.
type Control struct {
	*json.Decoder
	*json.Encoder
}

// CallDriver opens the socket that ControlVariable describes.
func CallDriver() (Control, error) {
	address, password, ok := strings.Cut(os.Getenv(ControlVariable), " ")
	if !ok {
		return Control{}, errors.New("this program is started by bench")
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return Control{}, err
	}
	control := Control{json.NewDecoder(conn), json.NewEncoder(conn)}
	return control, errors.Join(os.Unsetenv(ControlVariable), control.Encode(password))
}

// Answer replies to every Query. The channel closes when the socket does.
func Answer[Reply any](c Control, read func(Query) Reply) <-chan struct{} {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		var query Query
		for c.Decode(&query) == nil && c.Encode(read(query)) == nil {
			query = Query{}
		}
	}()
	return closed
}

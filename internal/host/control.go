// Package host is the process around a built-in server: its listener, TLS and
// token check, and the line on which the driver asks what it has used. Every
// protocol gets the same one. It imports only the standard library and the
// contract, since it is also built alone with a server and another SDK version.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"runtime/debug"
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
}

// Hello is a child's answer to its Config.
type Hello struct {
	// Address is HOST:PORT, or empty for a server on pipes.
	Address string `json:"address"`
	Go      string `json:"go"`
	// Modules maps each module in the binary to its version.
	Modules map[string]string `json:"modules"`
}

// Query asks a child for a Reading.
type Query struct {
	// ResetPeak starts a new span for Reading.PeakRSS.
	ResetPeak bool `json:"reset_peak"`
}

// Reading holds a server's totals since its start. Unknown sizes are zero.
type Reading struct {
	CPU     time.Duration `json:"cpu_ns"`
	Allocs  int64         `json:"allocs"`
	RSS     int64         `json:"rss_bytes"`
	PeakRSS int64         `json:"peak_rss_bytes"`
	// JobsStarted and JobsRunning are the work function's own counts.
	JobsStarted int64 `json:"jobs_started"`
	JobsRunning int64 `json:"jobs_running"`
}

// Control is a child's end of the line to the driver. The line closes when the
// driver ends, however it ends, and that is how a child knows to follow.
type Control struct {
	*json.Decoder
	*json.Encoder
}

// CallDriver opens the line that ControlVariable describes.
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

// Main is the whole of a program that holds one server.
func Main(serve func(arms.Host) (*arms.Server, error)) {
	if err := serveDriver(serve); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveDriver(serve func(arms.Host) (*arms.Server, error)) error {
	control, err := CallDriver()
	if err != nil {
		return err
	}
	var config Config
	if err := control.Decode(&config); err != nil {
		return err
	}
	server, err := Start(serve, config, os.Stdin, os.Stdout)
	if err != nil {
		return err
	}
	settleHeap()
	if err := control.Encode(Hello{Address: server.Address, Go: runtime.Version(), Modules: modules()}); err != nil {
		return err
	}

	ctx, driverGone := context.WithCancel(context.Background())
	go func() {
		defer driverGone()
		var query Query
		for control.Decode(&query) == nil && control.Encode(server.read(query)) == nil {
			continue
		}
	}()
	select {
	case err := <-server.ended:
		return err
	case <-ctx.Done():
		// A driver that stops a child kills it, so this one was killed itself and cannot clean up.
		return errors.Join(server.Close(), os.RemoveAll(config.Dir))
	}
}

func (s *Server) read(query Query) Reading {
	if query.ResetPeak {
		ResetPeakMemory(os.Getpid())
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	reading := Reading{CPU: ProcessCPU(), Allocs: int64(memory.Mallocs)}
	reading.RSS, reading.PeakRSS = Memory(os.Getpid())
	reading.JobsStarted, reading.JobsRunning = s.worker.Activity()
	return reading
}

func modules() map[string]string {
	versions := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			versions[module.Path] = module.Version
			if module.Replace != nil {
				versions[module.Path] = module.Replace.Version
			}
		}
	}
	return versions
}

var garbage []byte

// settleHeap takes the heap through a few collections. Until its first one, a
// Go process pays a page fault for every page that it allocates, and a server
// that allocates little would pay so for seconds: a cost no running service has.
func settleHeap() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	for range 2 * memory.NextGC / 1024 {
		garbage = make([]byte, 1024)
		garbage[0] = 1
	}
	garbage = nil
	runtime.GC()
}

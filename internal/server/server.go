// Package server starts, watches and stops servers. Each is a process of its
// own, and none outlives the driver.
//
// A built-in server is a child: this program started again, or one that package
// install has put into the cache. The child connects
// back to the driver on a loopback socket, the control socket. There it gets its
// configuration and answers queries about its CPU and memory. That socket closes
// when the driver ends, however it ends, and the child then exits.
//
// A user's command knows nothing of the control socket, so it runs under a
// supervisor: a child that answers for the command's whole process tree and ends
// that tree. So do the tools that install a server. A server at a URL is neither started nor watched.
package server

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/server/host"
	"wirecost/internal/store/measure"
)

// Launcher gives an arm a fresh server. Start may run for several arms at once.
type Launcher interface {
	Start(ctx context.Context, arm plan.Arm) (*Server, error)
}

// Replacer is a Launcher whose servers can be taken away and replaced, as a cluster's pods are.
type Replacer interface {
	// Lost is called after the first attempt to start and set up an arm's server, even if that worked. It reports
	// whether the attempt failed, here or in another driver, because the server was taken away.
	Lost(ctx context.Context, arm plan.Arm, failed bool) (bool, error)
}

// Server is a server that is ready for requests, at a URL or on Pipes.
type Server struct {
	URL   *url.URL
	Pipes io.ReadWriteCloser
	// Token and Credentials were made for a built-in server.
	Token       string
	Credentials *host.Credentials
	// GRPCAddress is HOST:PORT, if a built-in server has a second port for gRPC.
	GRPCAddress string
	// Identity is empty for someone else's server.
	Identity
	// Process is nil for a server that someone else runs.
	Process Process
	// Upstream is set for a gateway. It ends with it, and its use is not the gateway's.
	Upstream *Upstream
	// Began is when the program was started, and Ready when it was seen to listen or, on pipes, to run. See ReadyAt.
	Began, Ready time.Time
}

// Process is a running server with all its children. One goroutine uses it at a time.
type Process interface {
	// Read returns its totals so far.
	Read(host.Query) (host.Reading, error)
	// Err says how it ended, with its last output; nil while it runs.
	Err() error
	// Output returns the end of what it has printed.
	Output() string
	// Stop ends it and waits for that.
	Stop()
}

// Stop ends the server if it is ours.
func (s *Server) Stop() {
	if s.Process != nil {
		s.Process.Stop()
	}
	s.Upstream.Stop()
}

// Err says how the server ended, if it is ours and has.
func (s *Server) Err() error {
	if s.Process == nil {
		return nil
	}
	return cmp.Or(s.Upstream.err(), s.Process.Err())
}

// Watch starts to measure the server. The function that it returns gives
// what the server has used since then, or nil if that cannot be known.
func (s *Server) Watch() func() *measure.Usage {
	unknown := func() *measure.Usage { return nil }
	if s.Process == nil {
		return unknown
	}
	before, err := s.Process.Read(host.Query{ResetPeak: true})
	if err != nil {
		return unknown
	}
	addUpstream := s.Upstream.watch()
	return func() *measure.Usage { return addUpstream(s.usedSince(before)) }
}

// Resident returns the server's resident memory, or zero if that cannot be known.
// A built-in Go server first gives back what it does not use.
func (s *Server) Resident() int64 {
	if s.Process == nil {
		return 0
	}
	reading, _ := s.Process.Read(host.Query{Collect: true}) // a failed reading is empty
	return reading.RSS
}

// Held returns what a server of ours holds now, and false if that cannot be known.
func (s *Server) Held() (measure.Held, bool) {
	// A reading that starts a span does not ask who did the work, which a span without any would not tell.
	reading, err := s.Process.Read(host.Query{Held: true, ResetPeak: true})
	held := measure.Held{Bytes: cmp.Or(reading.LiveBytes, reading.RSS), Handles: measure.Handles(reading.Handles)}
	return held, err == nil
}

// Rest waits, and returns what a server of ours has used meanwhile, or nil if that cannot be known.
func (s *Server) Rest(wait func()) *measure.Rest {
	before, beforeErr := s.Process.Read(host.Query{ResetPeak: true})
	began := time.Now()
	wait()
	after, err := s.Process.Read(host.Query{ResetPeak: true})
	if beforeErr != nil || err != nil || after.CPU < before.CPU {
		return nil
	}
	return &measure.Rest{CPU: after.CPU - before.CPU, Elapsed: time.Since(began)}
}

// Used returns what a server of ours has used since it started, or nil if that cannot be known.
func (s *Server) Used() *measure.Usage {
	usage := s.usedSince(host.Reading{})
	if usage != nil {
		usage.RSSGrowth = nil
	}
	return usage
}

func (s *Server) usedSince(before host.Reading) *measure.Usage {
	after, err := s.Process.Read(host.Query{})
	if err != nil || after.CPU < before.CPU { // a process left the tree and took its time with it
		return nil
	}
	usage := &measure.Usage{CPU: after.CPU - before.CPU, Throttled: after.Throttled - before.Throttled}
	if after.Allocs > 0 {
		usage.Allocs = new(after.Allocs - before.Allocs)
	}
	if after.AllocBytes > 0 {
		usage.AllocBytes = new(after.AllocBytes - before.AllocBytes)
	}
	if after.PeakRSS > 0 {
		usage.PeakRSS = &after.PeakRSS
	}
	if after.RSS > 0 {
		usage.RSSGrowth = new(after.RSS - before.RSS)
	}
	return usage
}

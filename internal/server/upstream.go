package server

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"wirecost/internal/store/measure"
)

// Upstream is the server behind a gateway. Its own methods take nil as none.
type Upstream struct {
	*Server
	Name string
	// Tap is nil unless the bytes between the two are being counted.
	Tap *Tap
}

// Stop ends the server if it is ours, and the tap.
func (u *Upstream) Stop() {
	if u == nil {
		return
	}
	if u.Server.Stop(); u.Tap != nil {
		_ = u.Tap.Close()
	}
}

func (u *Upstream) err() error {
	if u == nil || u.Err() == nil {
		return nil
	}
	return fmt.Errorf("its upstream %s: %w", u.Name, u.Err())
}

// watch starts to measure. The function that it returns notes the result in the gateway's usage.
func (u *Upstream) watch() func(*measure.Usage) *measure.Usage {
	if u == nil {
		return func(gateway *measure.Usage) *measure.Usage { return gateway }
	}
	read, before := u.Watch(), u.Tap.count()
	return func(gateway *measure.Usage) *measure.Usage {
		if behind := read(); gateway != nil {
			if gateway.Tapped = u.Tap.count() - before; behind != nil {
				gateway.UpstreamCPU = behind.CPU + behind.UpstreamCPU
			}
		}
		return gateway
	}
}

// Processes returns the server's own and those of the servers behind it, as far as they are ours.
func (s *Server) Processes() (all []Process) {
	if s.Process != nil {
		all = append(all, s.Process)
	}
	if s.Upstream != nil {
		all = append(all, s.Upstream.Processes()...)
	}
	return all
}

// Tap is a relay that counts the bytes between a gateway and the server behind it. It takes time, so no operation
// that is timed passes through one.
type Tap struct {
	net.Listener
	passed atomic.Int64
}

// NewTap listens on one HOST:PORT and leads to another. Its connections end with the servers at their ends.
func NewTap(listen, target string) (*Tap, error) {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return nil, err
	}
	t := &Tap{Listener: listener}
	go func() {
		for near, err := t.Accept(); err == nil; near, err = t.Accept() {
			go t.relay(near, target)
		}
	}()
	return t, nil
}

func (t *Tap) relay(near net.Conn, target string) {
	defer near.Close()
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	var both sync.WaitGroup
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		both.Go(func() {
			_, _ = io.Copy(ends[0], io.TeeReader(ends[1], t)) // the gateway learns of a fault from its own end
			_ = ends[0].(*net.TCPConn).CloseWrite()
		})
	}
	both.Wait()
}

// Write counts.
func (t *Tap) Write(p []byte) (int, error) {
	t.passed.Add(int64(len(p)))
	return len(p), nil
}

// count returns the bytes so far, both ways. A nil Tap has none.
func (t *Tap) count() int64 {
	if t == nil {
		return 0
	}
	return t.passed.Load()
}

package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
)

type originKey struct {
	host          string // as in a URL, with or without a port
	secure, http2 bool
}

// origin makes and keeps the connections to one host and port.
type origin struct {
	originKey
	link *Link
	tls  *tls.Config
	// address is where to dial: the server, or the relay that delays it.
	address func() (string, error)
	open    atomic.Int64

	mu   sync.Mutex
	idle []*conn // a stack, so that the most recently used comes first
}

func (l *Link) origin(target *url.URL, http2 bool) *origin {
	key := originKey{target.Host, target.Scheme == "https", http2}
	if latest := l.latest.Load(); latest != nil && latest.originKey == key {
		return latest
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.origins[key] == nil {
		l.origins[key] = l.newOrigin(key, target)
	}
	l.latest.Store(l.origins[key])
	return l.origins[key]
}

func (l *Link) newOrigin(key originKey, target *url.URL) *origin {
	o := &origin{originKey: key, link: l}
	if key.secure {
		o.tls = &tls.Config{}
		if l.config.TLS != nil {
			o.tls = l.config.TLS.Clone()
		}
		o.tls.ServerName = cmp.Or(o.tls.ServerName, target.Hostname())
		o.tls.NextProtos = []string{"http/1.1"}
		if key.http2 {
			o.tls.NextProtos = []string{"h2"}
		}
	}
	server := hostPort(target)
	o.address = sync.OnceValues(func() (string, error) {
		if l.config.RTT == 0 {
			return server, nil
		}
		// The relay accepts whatever the server does, so an absent server is looked for first.
		probe, err := (&net.Dialer{Timeout: relayDialTimeout}).DialContext(l.ctx, "tcp", server)
		if err != nil {
			return "", err
		}
		_ = probe.Close()
		return l.startDelayRelay("127.0.0.1:0", server)
	})
	return o
}

func hostPort(target *url.URL) string {
	port := "80"
	if target.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port))
}

// conn is a connection that is ready for HTTP, and is kept between requests.
type conn struct {
	net.Conn
	tcp       net.Conn
	socket    *socket
	idleSince time.Time
	// rested is how long the connection had been idle when it was last taken.
	rested time.Duration

	// What follows belongs to the HTTP/1 client.
	reader  *bufio.Reader
	readErr error
	buffer  []byte
}

// Read remembers its error, because the parsers above it replace errors with their own.
func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.readErr = err
	return n, err
}

func (o *origin) connect(ctx context.Context, deadline time.Time) (*conn, error) {
	address, err := o.address()
	err = cmp.Or(err, o.link.ctx.Err()) // a closed link must not reach the server again
	if err != nil {
		return nil, dialFailure(err)
	}
	// No keep-alive probes: setting them up is four system calls on the clock.
	tcp, err := (&net.Dialer{Deadline: deadline, KeepAlive: -1}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, dialFailure(err)
	}
	o.link.meter.dials.Add(1)
	o.open.Add(1)
	socket := o.link.track(tcp, func() { o.open.Add(-1) })
	var top net.Conn = socket
	if o.secure {
		if top, err = o.handshake(ctx, top, deadline); err != nil {
			return nil, err
		}
	}
	return &conn{Conn: o.link.tapConn(top, false), tcp: tcp, socket: socket}, nil
}

func (o *origin) handshake(ctx context.Context, plain net.Conn, deadline time.Time) (net.Conn, error) {
	secure := tls.Client(plain, o.tls)
	err := cmp.Or(plain.SetDeadline(deadline), secure.HandshakeContext(ctx), plain.SetDeadline(time.Time{}))
	if err == nil && o.http2 && secure.ConnectionState().NegotiatedProtocol != "h2" {
		err = errors.New("the server does not offer HTTP/2")
	}
	if err == nil {
		return secure, nil
	}
	_ = plain.Close()
	if isTimeout(err) {
		return nil, arms.Fail(arms.Timeout, nil, "no TLS handshake with %s in time", o.host)
	}
	return nil, arms.Fail(arms.TLS, nil, "TLS with %s failed: %v", o.host, err)
}

// dial serves net/http and gRPC, which keep their connections themselves.
func (o *origin) dial(ctx context.Context) (net.Conn, error) {
	if primed := o.take(); primed != nil {
		return primed.Conn, primed.SetDeadline(time.Time{})
	}
	deadline, _ := ctx.Deadline()
	fresh, err := o.connect(ctx, deadline)
	if err != nil {
		return nil, err
	}
	return fresh.Conn, nil
}

// take returns an idle connection that the server has not closed, or nil.
func (o *origin) take() *conn {
	for !o.link.closeEach.Load() {
		o.mu.Lock()
		if len(o.idle) == 0 {
			o.mu.Unlock()
			break
		}
		idle := o.idle[len(o.idle)-1]
		o.idle = o.idle[:len(o.idle)-1]
		o.mu.Unlock()
		if idle.alive() {
			return idle
		}
		o.link.meter.idleCloses.Add(1)
		_ = idle.Close()
	}
	return nil
}

// alive checks that the server has not closed an idle connection. A request is
// never sent twice, and a server's idle timeout must not count as a failure.
func (c *conn) alive() bool {
	if c.rested = time.Since(c.idleSince); !mayHaveInput(c.tcp, c.rested) {
		return true
	}
	// It may be only a TLS session ticket, which this read takes in.
	_ = c.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := c.Conn.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func (o *origin) keep(idle *conn) {
	idle.idleSince = time.Now()
	o.mu.Lock()
	o.idle = append(o.idle, idle)
	o.mu.Unlock()
}

func (o *origin) dropIdle() {
	o.mu.Lock()
	idle := o.idle
	o.idle = nil
	o.mu.Unlock()
	for _, conn := range idle {
		_ = conn.Close()
	}
}

// Prime opens connections until there are count, so that a reuse cell starts
// as a long-running client would be. It also shows whether the server can be reached.
func (l *Link) Prime(count int, deadline time.Time) error {
	if l.config.URL == nil {
		return nil
	}
	o := l.latest.Load()
	if o == nil {
		o = l.origin(l.config.URL, l.config.HTTP2)
	}
	if o.http2 {
		count = 1
	}
	missing := count - int(o.open.Load())
	if missing <= 0 {
		return nil
	}
	dials, ctx := errgroup.WithContext(l.ctx)
	dials.SetLimit(64)
	for range missing {
		dials.Go(func() error {
			fresh, err := o.connect(ctx, deadline)
			if err == nil {
				o.keep(fresh)
			}
			return err
		})
	}
	// The simulated handshake goes on after the dial has returned.
	return cmp.Or(dials.Wait(), clock.Pause(l.ctx, l.config.RTT))
}

// Package wire is the driver's side of the network: connections, byte counts,
// event streams, the webhook receiver and simulated distance. Every arm goes
// through the same code, and nothing here knows an agent protocol.
//
// A Link joins one client to one server. It keeps a pool of connections for each
// origin (a scheme, host and port), and its meter counts their bytes below any
// TLS. Link.Do runs one exchange: it sends a request, notes when each message of
// the reply arrives, and only then lets the protocol decode it. Official clients
// use the same connections and meter through net/http or gRPC.
package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
	"wirecost/internal/store/measure"
)

// Config describes how to reach one server, which has a URL or Pipes.
type Config struct {
	URL   *url.URL
	Pipes io.ReadWriteCloser
	// Headers go with every request to the URL's host, and to no other.
	Headers []arms.Header
	// TLS is for https addresses; nil trusts the system's authorities.
	TLS   *tls.Config
	HTTP2 bool
	// RTT is a round-trip time to simulate.
	RTT time.Duration
	// Transcript, if set, records every byte in both directions.
	Transcript *Transcript
}

// Link implements arms.Link and counts all its traffic.
type Link struct {
	config Config
	meter  meter
	// closeEach is set while each request gets a connection of its own.
	closeEach atomic.Bool
	starved   atomic.Bool

	// ctx ends with Close, and takes every connection and relay with it.
	ctx    context.Context
	cancel context.CancelFunc

	http1, http2 *http.Transport
	// latest is the origin of the last request, to which Prime opens connections.
	latest atomic.Pointer[origin]

	mu      sync.Mutex
	origins map[originKey]*origin
	sockets map[*socket]struct{}
	steps   []measure.SetupStep
}

// NewLink returns a link that has sent nothing yet. It closes when ctx ends.
func NewLink(ctx context.Context, config Config) *Link {
	link := &Link{config: config, origins: map[originKey]*origin{}, sockets: map[*socket]struct{}{}}
	link.ctx, link.cancel = context.WithCancel(ctx)
	link.http1, link.http2 = link.newTransport(false), link.newTransport(true)
	context.AfterFunc(link.ctx, link.Close)
	return link
}

// Close ends every connection, and so every request in flight.
func (l *Link) Close() {
	l.cancel()
	l.mu.Lock()
	sockets := l.sockets
	l.sockets = map[*socket]struct{}{}
	l.mu.Unlock()
	for socket := range sockets {
		_ = socket.Conn.Close()
	}
	if l.config.Pipes != nil {
		_ = l.config.Pipes.Close()
	}
}

// URL implements arms.Link.
func (l *Link) URL() *url.URL {
	if l.config.URL == nil {
		return nil
	}
	return new(*l.config.URL)
}

// Do implements arms.Link.
func (l *Link) Do(op *arms.Op, request *arms.Request, each func([]byte) error) (arms.Response, error) {
	method, target := cmp.Or(request.Method, http.MethodPost), cmp.Or(request.URL, l.config.URL)
	if err := checkHeaders(request.Headers); err != nil {
		return arms.Response{}, err
	}
	call := exchange{link: l, op: op, method: method, target: target, request: request, each: each}
	if request.GRPC || l.config.HTTP2 {
		return call.overHTTP2()
	}
	return call.overHTTP1()
}

// checkHeaders stops a value that a server supplied, such as a session's id,
// from becoming a header of its own.
func checkHeaders(headers []arms.Header) error {
	for _, header := range headers {
		if strings.ContainsAny(header.Value, "\r\n") {
			return arms.Fail(arms.Malformed, nil, "the value for the header %s has a line break", header.Name)
		}
	}
	return nil
}

// headersFor returns the arm's headers if target is on the arm's own host, and
// is not plain HTTP where the arm has TLS.
func (l *Link) headersFor(target *url.URL) []arms.Header {
	own := l.config.URL
	if !strings.EqualFold(target.Hostname(), own.Hostname()) || (own.Scheme == "https" && target.Scheme != "https") {
		return nil
	}
	return l.config.Headers
}

// DialHTTP2 implements arms.Link.
func (l *Link) DialHTTP2(target *url.URL) (func(context.Context) (net.Conn, error), []arms.Header) {
	origin := l.origin(target, true)
	l.latest.Store(origin)
	return origin.dial, l.headersFor(target)
}

// Pipes implements arms.Link.
func (l *Link) Pipes() io.ReadWriteCloser {
	return &pipes{l.config.Pipes, &l.meter, l.config.Transcript.newTap(false)}
}

// Count implements arms.Link.
func (l *Link) Count(traffic arms.Traffic) {
	l.meter.roundTrips.Add(traffic.RoundTrips)
	l.meter.events.Add(traffic.Events)
	l.meter.requestBody.Add(traffic.RequestBytes)
	l.meter.responseBody.Add(traffic.ResponseBytes)
}

// Counts returns all traffic so far.
func (l *Link) Counts() measure.Counts { return l.meter.read() }

// Step implements arms.Link.
func (l *Link) Step(step arms.Step, run func() error) error {
	before := l.Counts()
	err := run()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps = append(l.steps, measure.SetupStep{Name: step.Name, Extra: step.Extra, Counts: l.Counts().Minus(before)})
	return err
}

// Setup returns the traffic so far as a setup, with its steps.
func (l *Link) Setup() measure.Setup {
	l.mu.Lock()
	defer l.mu.Unlock()
	setup := measure.Setup{Total: l.Counts(), Steps: l.steps}
	for _, step := range l.steps {
		if step.Extra {
			setup.Total = setup.Total.Minus(step.Counts)
		}
	}
	return setup
}

// SetReuse says whether requests share connections from now on. It drops the
// idle HTTP/1 connections, so that one cell's connections do not slow the next cell.
func (l *Link) SetReuse(reuse bool) {
	l.closeEach.Store(!reuse)
	l.http1.CloseIdleConnections()
	if !reuse {
		l.http2.CloseIdleConnections()
	}
	l.mu.Lock()
	origins := slices.Collect(maps.Values(l.origins))
	l.mu.Unlock()
	for _, origin := range origins {
		origin.dropIdle()
	}
}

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
	// Bearer, if set, adds a token to them that may change.
	Bearer Bearer
	// TLS is for https addresses; nil trusts the system's authorities.
	TLS   *tls.Config
	HTTP2 bool
	// RTT is a round-trip time to simulate.
	RTT time.Duration
	// Transcript, if set, records every byte in both directions.
	Transcript *Transcript

	// Foreign is set for someone else's server, whose habits the link adapts to.
	Foreign bool
	// KeepCookies sends the server's cookies back to it.
	KeepCookies bool
	// Detours, if set, is what an earlier link to this arm had to change.
	Detours *Detours
}

// Bearer is a token that is renewed in the background. Its methods must not wait.
type Bearer interface {
	// Token returns "" while there is none.
	Token() string
	// Rejected is called when a measured request gets a 401.
	Rejected()
}

// Link implements arms.Link and counts all its traffic.
type Link struct {
	config Config
	meter  meter
	// closeEach is set while each request gets a connection of its own.
	closeEach      atomic.Bool
	relayCounts    atomic.Bool
	starved        atomic.Bool
	inSetup        atomic.Bool
	largestRequest atomic.Int64
	learned        *learned
	ends           streamEnds
	// main is set in a side link, and is the link that it belongs to.
	main *Link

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
	side    *Link
}

// NewLink returns a link that has sent nothing yet. It closes when ctx ends.
func NewLink(ctx context.Context, config Config) *Link {
	link := &Link{config: config, origins: map[originKey]*origin{}, sockets: map[*socket]struct{}{}}
	link.learned = &learned{}
	link.learned.detours.Store(config.Detours)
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
	return new(*l.finalAddress(l.config.URL))
}

// Do implements arms.Link.
func (l *Link) Do(op *arms.Op, request *arms.Request, each func([]byte) error) (arms.Response, error) {
	if err := checkHeaders(request.Headers); err != nil {
		return arms.Response{}, err
	}
	method, target := cmp.Or(request.Method, http.MethodPost), cmp.Or(request.URL, l.config.URL)
	try := func() (arms.Response, error) {
		e := &exchange{link: l, op: op, method: method, target: l.finalAddress(target), request: request, each: each}
		e.tally = l.tallyOf(op)
		if l.ends.late.Load() && !request.Standing {
			return e.runDetached()
		}
		err := e.run()
		return e.response, err
	}
	if !l.inSetup.Load() {
		response, err := try()
		l.noteStatus(response.Status)
		return response, err
	}
	tries := retries{link: l, ctx: op.Context, deadline: op.Deadline, method: method, target: target}
	tries.before = l.Counts()
	for sent := op.Sent; ; op.Sent = sent {
		if response, err := try(); !tries.again(response.Status, response.Header) {
			return response, err
		}
	}
}

// noteStatus is for a measured request, which is never sent again.
func (l *Link) noteStatus(status int) {
	if status == http.StatusUnauthorized && l.config.Bearer != nil {
		l.config.Bearer.Rejected()
	}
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

// headersFor returns what the link adds to a request. The arm's own headers go
// only to the arm's own host, and not in plain HTTP where the arm has TLS.
func (l *Link) headersFor(target *url.URL) (headers []arms.Header) {
	own := l.config.URL
	if strings.EqualFold(target.Hostname(), own.Hostname()) && (own.Scheme != "https" || target.Scheme == "https") {
		if headers = l.config.Headers; l.config.Bearer != nil && l.config.Bearer.Token() != "" {
			bearer := arms.Header{Name: "Authorization", Value: "Bearer " + l.config.Bearer.Token()}
			headers = append(slices.Clip(headers), bearer)
		}
	}
	if detours := l.Detours(); detours != nil && detours.userAgent && !HasHeader(headers, "User-Agent") {
		headers = append(slices.Clip(headers), arms.Header{Name: "User-Agent", Value: userAgent})
	}
	return l.withCookies(headers, target)
}

// DialHTTP2 implements arms.Link.
func (l *Link) DialHTTP2(target *url.URL) (func(context.Context) (net.Conn, error), []arms.Header) {
	origin := l.origin(target, true)
	l.latest.Store(origin)
	return origin.dial, l.headersFor(target)
}

// Pipes implements arms.Link.
func (l *Link) Pipes() io.ReadWriteCloser {
	return &pipes{l.config.Pipes, &l.meter, l.newTap(false)}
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

package wire

import (
	"io"
	"net"
	"sync"
	"sync/atomic"

	"wirecost/internal/drive/rawio"
	"wirecost/internal/store/measure"
)

// meter holds a link's running totals.
type meter struct {
	roundTrips, events, callbacks, dials atomic.Int64
	requestBody, responseBody            atomic.Int64
	sent, received                       atomic.Int64
	side, stray, renewals                atomic.Int64
	idleCloses, openStreams              atomic.Int64
}

func (m *meter) read() measure.Counts {
	return measure.Counts{
		RoundTrips:        m.roundTrips.Load(),
		Events:            m.events.Load(),
		Callbacks:         m.callbacks.Load(),
		Dials:             m.dials.Load(),
		RequestBodyBytes:  m.requestBody.Load(),
		ResponseBodyBytes: m.responseBody.Load(),
		SentBytes:         m.sent.Load(),
		ReceivedBytes:     m.received.Load(),
		SideBytes:         m.side.Load(),
		StrayBytes:        m.stray.Load(),
		Renewals:          m.renewals.Load(),
		IdleCloses:        m.idleCloses.Load(),
		OpenStreams:       m.openStreams.Load(),
	}
}

// setAside turns requests that have been counted already into side traffic.
func (m *meter) setAside(counts measure.Counts) {
	m.roundTrips.Add(-counts.RoundTrips)
	m.requestBody.Add(-counts.RequestBodyBytes)
	m.responseBody.Add(-counts.ResponseBodyBytes)
	m.sent.Add(-counts.SentBytes)
	m.received.Add(-counts.ReceivedBytes)
	m.side.Add(counts.SentBytes + counts.ReceivedBytes)
}

func (m *meter) countRead(from io.Reader, p []byte) (int, error) {
	n, err := from.Read(p)
	m.received.Add(int64(n))
	return n, err
}

// countWrite counts first: the answer can arrive, and end the operation and
// its window, before Write has returned.
func (m *meter) countWrite(to io.Writer, p []byte) (int, error) {
	m.sent.Add(int64(len(p)))
	n, err := to.Write(p)
	if n < len(p) {
		m.sent.Add(int64(n - len(p)))
	}
	return n, err
}

// socket counts the bytes of a TCP connection, below any TLS.
type socket struct {
	net.Conn
	stream io.ReadWriter
	meter  *meter
	forget func()
	// sent and received count this socket's bytes while tally is nil, and otherwise the tally does.
	sent, received atomic.Int64
	tally          atomic.Pointer[meter]
}

// track counts a connection's bytes and closes it with the link.
func (l *Link) track(conn net.Conn, onClose func()) *socket {
	tracked := &socket{Conn: conn, stream: rawio.Wrap(conn), meter: &l.meter}
	tracked.forget = sync.OnceFunc(func() {
		l.mu.Lock()
		delete(l.sockets, tracked)
		l.mu.Unlock()
		onClose()
	})
	l.mu.Lock()
	l.sockets[tracked] = struct{}{}
	l.mu.Unlock()
	if l.ctx.Err() != nil { // Link.Close may have run already
		_ = conn.Close()
	}
	return tracked
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.meter.countRead(s.stream, p)
	count := &s.received
	if tally := s.tally.Load(); tally != nil {
		count = &tally.received
	}
	count.Add(int64(n))
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	n, err := s.meter.countWrite(s.stream, p)
	count := &s.sent
	if tally := s.tally.Load(); tally != nil {
		count = &tally.sent
	}
	count.Add(int64(n))
	return n, err
}

func (s *socket) Close() error {
	s.forget()
	return s.Conn.Close()
}

// pipes counts the bytes to and from a server on standard input and output.
type pipes struct {
	io.ReadWriteCloser
	meter *meter
	tap   *tap
}

func (p *pipes) Read(data []byte) (int, error) {
	n, err := p.meter.countRead(p.ReadWriteCloser, data)
	p.tap.record(false, data[:n])
	return n, err
}

func (p *pipes) Write(data []byte) (int, error) {
	p.tap.record(true, data)
	return p.meter.countWrite(p.ReadWriteCloser, data)
}

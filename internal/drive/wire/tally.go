package wire

import (
	"context"
	"io"

	"wirecost/arms"
	"wirecost/internal/store/measure"
)

// Tally counts the traffic of some operations apart from that of others on the same link. It
// sees what Link.Do sends over HTTP/1.1, where a request has its connection to itself, and what a
// client on pipes reports to CountFor. Compare the tallies with Link.Counts to see if that was all.
type Tally struct{ meter meter }

type tallyKey struct{}

// WithTally returns the context for the Ops that a new tally is to count.
func WithTally(ctx context.Context) (context.Context, *Tally) {
	tally := &Tally{}
	return context.WithValue(ctx, tallyKey{}, tally), tally
}

// Counts returns the traffic so far.
func (t *Tally) Counts() measure.Counts { return t.meter.read() }

// tallyOf returns the meter of an operation's tally, or nil. Side traffic has none.
func (l *Link) tallyOf(op *arms.Op) *meter {
	if l.main != nil || op.Context == nil {
		return nil
	}
	if tally, ok := op.Context.Value(tallyKey{}).(*Tally); ok {
		return &tally.meter
	}
	return nil
}

// CountFor implements arms.Link.
func (l *Link) CountFor(op *arms.Op, traffic arms.Traffic) {
	if tally := l.tallyOf(op); tally != nil {
		tally.roundTrips.Add(traffic.RoundTrips)
		tally.events.Add(traffic.Events)
		tally.requestBody.Add(traffic.RequestBytes)
		tally.responseBody.Add(traffic.ResponseBytes)
		tally.sent.Add(asLine(traffic.RequestBytes))
		tally.received.Add(asLine(traffic.ResponseBytes))
	}
}

// asLine is the size of a message, if there is one, with its line feed.
func asLine(size int64) int64 { return size + min(size, 1) }

// tallyBody counts a reply's body for the exchange's tally, if it has one.
func (e *exchange) tallyBody(body io.Reader) io.Reader {
	if e.tally == nil {
		return body
	}
	return &countingReader{body, &e.tally.responseBody}
}

// tallyOn counts the request, and lets a connection count its bytes for the exchange's tally until it is kept.
func (e *exchange) tallyOn(c *conn, dialled bool) {
	if e.tally == nil {
		return
	}
	e.tally.roundTrips.Add(1)
	e.tally.requestBody.Add(int64(len(e.request.Body)))
	if dialled {
		e.tally.dials.Add(1)
		e.tally.sent.Add(c.socket.sent.Load())
		e.tally.received.Add(c.socket.received.Load())
	}
	c.socket.tally.Store(e.tally)
}

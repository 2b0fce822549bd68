package wire

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"wirecost/arms"
)

// lingerTime is how long a server gets to end a reply after its last message
// of interest. Reading to the end keeps the connection and counts every byte.
const lingerTime = 100 * time.Millisecond

// maxErrorBody is how much is read of a reply whose status is outside 2xx.
const maxErrorBody = 1 << 20

// exchange is one request and its reply, on either version of HTTP.
type exchange struct {
	link    *Link
	op      *arms.Op
	method  string
	target  *url.URL
	request *arms.Request
	each    func([]byte) error

	// linger shortens the deadline to lingerTime from now.
	linger func()
	// done is set once each has returned arms.ErrDone.
	done bool
	// drained is set once the body has been read to its end.
	drained bool
}

func (e *exchange) begin(bodyBytes int) {
	e.link.meter.roundTrips.Add(1)
	e.link.meter.requestBody.Add(int64(bodyBytes))
	if e.op.Sent.IsZero() {
		e.op.Sent = time.Now()
	}
}

// deliver lets the protocol look at a message for which the clock has been stopped.
func (e *exchange) deliver(message []byte, arrived time.Time) error {
	e.op.Arrived = arrived
	if e.each == nil || len(message) == 0 {
		return nil
	}
	err := e.each(message)
	if errors.Is(err, arms.ErrDone) {
		e.done = true
		return nil
	}
	return err
}

// readBody passes on a body's messages. Its length is negative if unknown, and
// buffer is scratch space that may be grown.
func (e *exchange) readBody(status int, contentType []byte, length int64, body io.Reader, buffer *[]byte) error {
	body = &countingReader{body, &e.link.meter.responseBody}
	switch {
	case status/100 != 2:
		e.linger()
		refusal, err := io.ReadAll(io.LimitReader(body, maxErrorBody))
		e.drained = err == nil && len(refusal) < maxErrorBody
		return arms.FailStatus(status, refusal)
	case isEventStream(contentType):
		return e.readEvents(body)
	case length > arms.MaxReply:
		return tooLarge()
	}
	whole, err := readWhole(body, length, *buffer)
	if err != nil {
		return Classify(err)
	}
	*buffer, e.drained = whole, true
	return e.deliver(whole, time.Now())
}

func readWhole(body io.Reader, length int64, buffer []byte) ([]byte, error) {
	if length < 0 {
		whole := bytes.NewBuffer(buffer[:0])
		_, err := whole.ReadFrom(&boundedReader{Reader: body})
		return whole.Bytes(), err
	}
	whole := slices.Grow(buffer[:0], int(length))[:length]
	n, err := io.ReadFull(body, whole)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = arms.Fail(arms.Truncated, whole[:n], "the reply ended after %d of %d bytes", n, length)
	}
	return whole, err
}

// boundedReader fails once a message is past the limit.
type boundedReader struct {
	io.Reader
	total int
}

func (r *boundedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.total += n; r.total > arms.MaxReply {
		return n, tooLarge()
	}
	return n, err
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

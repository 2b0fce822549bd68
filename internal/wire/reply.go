package wire

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tmaxmax/go-sse"

	"wirecost/arms"
)

// lingerTime is how long a server gets to end a reply that has said all that
// matters. Reading to the end keeps the connection and counts every byte.
const lingerTime = 100 * time.Millisecond

// maxErrorBody is how much of a refusal is read.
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

// deliver stops the clock and only then lets the protocol look at the message.
func (e *exchange) deliver(message []byte) error {
	if e.done {
		return nil
	}
	e.op.Arrived = time.Now()
	if e.each == nil {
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
	whole := bytes.NewBuffer(slices.Grow((*buffer)[:0], int(max(length, 0))+bytes.MinRead))
	_, err := whole.ReadFrom(io.LimitReader(body, arms.MaxReply+1))
	*buffer = whole.Bytes()
	switch {
	case err != nil:
		return Classify(err)
	case whole.Len() > arms.MaxReply:
		return tooLarge()
	case int64(whole.Len()) < length:
		return arms.Fail(arms.Truncated, whole.Bytes(), "the reply ended after %d of %d bytes", whole.Len(), length)
	}
	e.drained = true
	if whole.Len() == 0 {
		e.op.Arrived = time.Now()
		return nil
	}
	return e.deliver(whole.Bytes())
}

func isEventStream(contentType []byte) bool {
	mediaType, _, _ := bytes.Cut(contentType, []byte(";"))
	return bytes.EqualFold(bytes.TrimSpace(mediaType), []byte("text/event-stream"))
}

func (e *exchange) readEvents(body io.Reader) error {
	for event, err := range sse.Read(lineReader{body}, &sse.ReadConfig{MaxEventSize: arms.MaxReply}) {
		switch {
		case err != nil && e.done:
			return nil
		case err != nil:
			return Classify(err)
		case event.Data == "": // a keep-alive, or an id to resume from
			continue
		}
		e.link.meter.events.Add(1)
		wasDone := e.done
		if err := e.deliver([]byte(event.Data)); err != nil {
			return err
		}
		if e.done && !wasDone {
			e.linger()
		}
	}
	e.drained = true
	return nil
}

// lineReader returns only when it has a line's end or no more room. The event
// parser starts over after each read, which for a large event in many packets
// would take time in proportion to the square of its size.
type lineReader struct{ io.Reader }

func (r lineReader) Read(p []byte) (int, error) {
	total := 0
	for {
		n, err := r.Reader.Read(p[total:])
		fresh := p[total : total+n]
		total += n
		if err != nil || total == len(p) || bytes.IndexByte(fresh, '\n') >= 0 || bytes.IndexByte(fresh, '\r') >= 0 {
			return total, err
		}
	}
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

package wire

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"wirecost/arms"
)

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
	// tally, if set, counts this exchange a second time.
	tally *meter

	response arms.Response
	// counted and bounded wrap the reply's body. They are here to spare two allocations.
	counted countingReader
	bounded boundedReader

	// linger shortens the deadline to lingerLimit from now.
	linger func()
	// detach, if set, lets the caller go on while the rest of a stream is read.
	detach func()
	// done is set once each has returned arms.ErrDone.
	done bool
	// drained is set once the body has been read to its end, and cutOff if its end is not waited for.
	drained, cutOff bool
}

func (e *exchange) run() error {
	defer e.bounded.release()
	e.response.URL = e.target
	if e.request.GRPC || e.link.config.HTTP2 {
		return e.overHTTP2()
	}
	return e.overHTTP1()
}

func (e *exchange) begin() {
	e.link.noteRequest(int64(len(e.request.Body)))
	e.bounded.free = e.link.freeReplyBytes()
	if e.op.Sent.IsZero() {
		e.op.Sent = time.Now()
	}
}

// deliver lets the protocol look at a message for which the clock has been stopped.
// The event type is empty unless the message is an event for Request.OtherEvent.
func (e *exchange) deliver(eventType string, message []byte, arrived time.Time) (err error) {
	e.op.Arrived = arrived
	if eventType != "" {
		err = e.request.OtherEvent(eventType, message)
	} else if e.each != nil && len(message) > 0 {
		err = e.each(message)
	}
	if errors.Is(err, arms.ErrDone) {
		e.done = true
		return nil
	}
	return err
}

// body is a reply's body with the headers that say how to read it.
type body struct {
	io.Reader
	contentType, encoding []byte
	// length is negative if unknown.
	length int64
}

// readBody passes on a body's messages. The buffer is scratch space that may be grown.
func (e *exchange) readBody(body body, buffer *[]byte) error {
	e.counted = countingReader{e.tallyBody(body.Reader), &e.link.meter.responseBody}
	e.bounded.Reader = &e.counted
	if e.response.Status/100 != 2 {
		return e.readRefusal(body.encoding)
	}
	e.response.Stream = isEventStream(body.contentType)
	if e.request.OnHead != nil {
		e.request.OnHead(e.response)
	}
	if e.response.Stream {
		e.bounded.Reader, e.bounded.stream = decoded(&e.counted, body.encoding), true
		if e.request.Standing { // it has no end, and its client keeps only what it waits for
			return e.readEvents(e.bounded.Reader)
		}
		return e.readEvents(&e.bounded)
	}
	whole, err := e.readWhole(body.length, *buffer)
	if err != nil {
		return Classify(err)
	}
	arrived := time.Now()
	*buffer, e.drained = whole, true
	if len(body.encoding) > 0 && len(whole) > 0 { // off the clock, like all decoding
		e.bounded.Reader = decoded(bytes.NewReader(whole), body.encoding)
		if whole, err = io.ReadAll(&e.bounded); err != nil {
			return Classify(err)
		}
	}
	return e.deliver("", whole, arrived)
}

func (e *exchange) readRefusal(encoding []byte) error {
	e.linger()
	text, err := io.ReadAll(io.LimitReader(&e.bounded, maxErrorBody))
	e.drained = err == nil && len(text) < maxErrorBody
	if len(encoding) > 0 { // what cannot be decoded is left out, and the status still tells
		text, _ = io.ReadAll(io.LimitReader(decoded(bytes.NewReader(text), encoding), maxErrorBody))
	}
	return arms.FailResponse(e.response.Status, e.response.Header, text)
}

func (e *exchange) readWhole(length int64, buffer []byte) ([]byte, error) {
	if length < 0 {
		whole := bytes.NewBuffer(buffer[:0])
		n, err := whole.ReadFrom(io.LimitReader(&e.bounded, e.bounded.free))
		if err != nil || n < e.bounded.free {
			return whole.Bytes(), err
		}
		// A Buffer doubles as it grows, which would take several times the memory that the budget counts.
		rest, err := io.ReadAll(&e.bounded)
		if err != nil {
			return nil, err
		}
		return append(whole.Bytes(), rest...), nil
	}
	whole, err := e.reserve(buffer, length)
	if err != nil {
		return nil, err
	}
	n, err := io.ReadFull(&e.counted, whole)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = arms.Fail(arms.Truncated, whole[:n], "the reply ended after %d of %d bytes", n, length)
	}
	return whole, err
}

// reserve returns room for a message whose length is known, if the limits allow it.
func (e *exchange) reserve(buffer []byte, length int64) ([]byte, error) {
	if length > arms.MaxReply {
		return nil, tooLarge()
	}
	if err := e.bounded.grow(length); err != nil {
		return nil, err
	}
	return slices.Grow(buffer[:0], int(length))[:length], nil
}

// decoded undoes a Content-Encoding. No request asks for one, yet some servers compress all the same.
func decoded(body io.Reader, encoding []byte) io.Reader {
	if len(encoding) == 0 || bytes.EqualFold(encoding, []byte("identity")) {
		return body
	}
	return &decompressor{source: body, encoding: string(bytes.ToLower(encoding))}
}

// decompressor reads nothing before its first Read, since a stream's first bytes may be long in coming.
type decompressor struct {
	source   io.Reader
	encoding string
	gzip     *gzip.Reader
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	if d.encoding != "gzip" && d.encoding != "x-gzip" {
		return 0, arms.Fail(arms.Malformed, nil, "a reply with Content-Encoding %q, of which only gzip is read; "+
			"add the header Accept-Encoding: identity", d.encoding)
	}
	if d.gzip == nil {
		d.gzip, err = gzip.NewReader(d.source)
	}
	if err == nil {
		n, err = d.gzip.Read(p)
	}
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, gzip.ErrChecksum) {
		return n, arms.Fail(arms.Malformed, nil, "a reply that is not the gzip that it claims to be")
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

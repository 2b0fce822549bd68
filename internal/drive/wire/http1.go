package wire

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httputil"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"wirecost/arms"
)

// readBuffer also bounds the head of a reply.
const readBuffer = 16 << 10

// keptBuffer is the most scratch space that an idle connection holds on to.
const keptBuffer = 4 << 20

// IdleTimeoutHint ends the message of a failure that looks like the server's idle timeout.
const IdleTimeoutHint = "that may be its idle timeout"

var heads = sync.Pool{New: func() any { return new(fasthttp.ResponseHeader) }}

// overHTTP1 writes the request and reads the reply on the calling goroutine.
// The two hand-overs inside net/http's client would add tens of microseconds
// of scheduling noise to every sample.
func (e *exchange) overHTTP1() error {
	origin := e.link.origin(e.target, false)
	closing := e.link.closeEach.Load() && !e.request.Standing
	c := origin.take()
	var message []byte
	if c != nil {
		message = c.buffer[:0]
	}
	message = e.appendRequest(message, closing)

	if c != nil {
		_ = c.SetDeadline(e.op.SendBy()) // on a closed connection, the write says so
	}
	e.begin()
	dialled := c == nil
	if dialled {
		var err error
		if c, err = origin.connect(e.op.Context, e.op.SendBy()); err != nil {
			return err
		}
		_ = c.SetDeadline(e.op.SendBy())
	}
	if e.request.Standing {
		origin.open.Add(-1) // Prime must not take it for a connection that operations can use
		defer origin.open.Add(1)
		tcp := c.tcp
		defer context.AfterFunc(e.op.Context, func() { _ = tcp.Close() })()
	}
	c.buffer = message
	e.tallyOn(c, dialled)
	// A server that refuses a request half-way says why in a reply, so a failed write is not the end.
	_, writeErr := c.Write(message)
	if e.op.HangsUp {
		_ = c.SetDeadline(e.op.Deadline)
	}
	if c.reader == nil {
		c.reader = bufio.NewReaderSize(c, readBuffer)
	}

	head := heads.Get().(*fasthttp.ResponseHeader)
	defer heads.Put(head)
	err := e.readReply(c, head)
	switch {
	case writeErr != nil || !e.drained:
		_ = c.Close()
	case head.ConnectionClose():
		// The server closes first: it then keeps the port in TIME_WAIT, and its last bytes are counted.
		e.linger()
		_, _ = c.reader.Discard(maxErrorBody)
		_ = c.Close()
	case closing || e.request.Standing || c.reader.Buffered() > 0:
		_ = c.Close()
	default:
		if cap(c.buffer) > keptBuffer {
			c.buffer = nil
		}
		c.socket.tally.Store(nil)
		origin.keep(c)
	}
	return err
}

func (e *exchange) appendRequest(message []byte, closing bool) []byte {
	line := func(name, value string) {
		message = append(append(append(append(message, name...), ": "...), value...), "\r\n"...)
	}
	message = slices.Grow(message, len(e.request.Body)+512)
	message = append(append(message, e.method...), ' ')
	message = append(append(message, e.target.RequestURI()...), " HTTP/1.1\r\n"...)
	own := e.link.headersFor(e.target)
	if !HasHeader(own, "Host") {
		line("Host", e.target.Host)
	}
	for _, header := range own {
		line(header.Name, header.Value)
	}
	for _, header := range e.request.Headers {
		if !HasHeader(own, header.Name) {
			line(header.Name, header.Value)
		}
	}
	if closing {
		line("Connection", "close")
	}
	if len(e.request.Body) > 0 || e.method == http.MethodPost {
		message = strconv.AppendInt(append(message, "Content-Length: "...), int64(len(e.request.Body)), 10)
		message = append(message, "\r\n"...)
	}
	return append(append(message, "\r\n"...), e.request.Body...)
}

// HasHeader reports whether headers has one of that name, in any case.
func HasHeader(headers []arms.Header, name string) bool {
	return slices.ContainsFunc(headers, func(header arms.Header) bool { return strings.EqualFold(header.Name, name) })
}

func (e *exchange) readReply(c *conn, head *fasthttp.ResponseHeader) error {
	e.linger = func() { _ = c.SetDeadline(time.Now().Add(e.lingerLimit())) }
	for first := true; first || head.StatusCode()/100 == 1; first = false {
		if err := head.Read(c.reader); err != nil {
			return e.headFailure(c)
		}
	}
	response := &e.response
	response.Status = head.StatusCode()
	if e.request.KeepHeader || response.Status/100 != 2 {
		response.Header = http.Header{}
		for name, value := range head.All() {
			response.Header.Add(string(name), string(value))
		}
		e.link.learnFrom(e.target, response.Header)
	} else if e.link.config.Foreign {
		for _, line := range head.Cookies() {
			e.link.setCookie(e.target, string(line))
		}
	}
	if e.request.Standing && isEventStream(head.ContentType()) {
		_ = c.SetDeadline(time.Time{})
	}

	const chunked = -1 // fasthttp's mark; any other negative length means "until the connection closes"
	length := int64(head.ContentLength())
	if response.Status == http.StatusNoContent || response.Status == http.StatusNotModified {
		length = 0
	}
	body := body{Reader: c.reader, contentType: head.ContentType(), encoding: head.ContentEncoding(), length: length}
	if length == chunked {
		body.Reader = httputil.NewChunkedReader(c.reader)
	} else if length >= 0 {
		body.Reader = io.LimitReader(c.reader, length)
	}
	err := e.readBody(body, &c.buffer)
	if e.drained && length == chunked {
		e.linger()
		_, trailerErr := textproto.NewReader(c.reader).ReadMIMEHeader()
		e.drained = trailerErr == nil
	}
	return err
}

func (e *exchange) headFailure(c *conn) *arms.Failure {
	seen, _ := c.reader.Peek(c.reader.Buffered())
	switch {
	case c.readErr != nil && len(seen) == 0 && !isTimeout(c.readErr) && e.metIdleTimeout(c):
		return arms.Fail(arms.Connection, nil, "the server closed a connection without a reply, "+
			"just as it was used again after %v of rest; %s", c.rested.Round(10*time.Millisecond), IdleTimeoutHint)
	case c.readErr != nil && (len(seen) == 0 || isTimeout(c.readErr)):
		return Classify(c.readErr)
	case len(seen) == readBuffer:
		return arms.Fail(arms.TooLarge, nil, "a reply whose head is past the limit of %d KiB", readBuffer>>10)
	}
	return arms.Fail(arms.Malformed, seen, "not the whole head of an HTTP/1.1 reply")
}

// metIdleTimeout reports whether a connection had rested for long enough, and
// then closed soon enough, for the request to have crossed the server's close.
func (e *exchange) metIdleTimeout(c *conn) bool {
	const shortestTimeout, crossing = 100 * time.Millisecond, 50 * time.Millisecond
	return c.rested >= shortestTimeout && time.Since(c.idleSince)-c.rested < crossing+e.link.config.RTT
}

package wire

import (
	"bytes"
	"context"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"time"
)

// originOfRequest is the context key under which a request tells the transport's dialler where it goes.
type originOfRequest struct{}

// newTransport returns a transport on the link's connections. Their TLS handshake
// is already done, so the transport starts HTTP/2 as it would on a plain connection.
func (l *Link) newTransport(http2 bool) *http.Transport {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := ctx.Value(originOfRequest{}).(*origin).dial(ctx)
		if err != nil {
			return nil, err
		}
		return struct{ net.Conn }{conn}, nil // hides a *tls.Conn from net/http
	}
	transport := &http.Transport{
		DialContext:         dial,
		DialTLSContext:      dial,
		MaxIdleConnsPerHost: math.MaxInt32,
		DisableCompression:  true, // body bytes are counted as sent
		Protocols:           new(http.Protocols),
	}
	transport.Protocols.SetHTTP1(!http2)
	transport.Protocols.SetUnencryptedHTTP2(http2)
	return transport
}

// send adds the arm's headers to a copy of the request and sends that.
func (l *Link) send(transport *http.Transport, request *http.Request) (*http.Response, error) {
	origin := l.origin(request.URL, transport == l.http2)
	request = request.Clone(context.WithValue(request.Context(), originOfRequest{}, origin))
	request.Close = l.closeEach.Load()
	for _, header := range l.headersFor(request.URL) {
		if strings.EqualFold(header.Name, "Host") {
			request.Host = header.Value
		} else {
			request.Header.Set(header.Name, header.Value)
		}
	}
	reply, err := transport.RoundTrip(request)
	if err == nil {
		l.learnFrom(request.URL, reply.Header)
	}
	return reply, err
}

// HTTPClient implements arms.Link.
func (l *Link) HTTPClient() *http.Client {
	return &http.Client{
		Transport:     countingTransport{l},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// longestSDKWait bounds the wait for Retry-After where an official client sets no deadline.
const longestSDKWait = 30 * time.Second

type countingTransport struct{ link *Link }

func (t countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	hasBody := request.Body != nil && request.Body != http.NoBody
	if !t.link.inSetup.Load() || (hasBody && request.GetBody == nil) {
		reply, err := t.try(request)
		if err == nil {
			t.link.noteStatus(reply.StatusCode)
		}
		return reply, err
	}
	tries := retries{link: t.link, ctx: request.Context(), method: request.Method, target: request.URL}
	tries.before, tries.deadline = t.link.Counts(), time.Now().Add(longestSDKWait)
	if deadline, ok := request.Context().Deadline(); ok {
		tries.deadline = deadline
	}
	for {
		reply, err := t.try(request)
		if err != nil {
			return nil, err
		}
		if reply.StatusCode/100 != 2 { // read now, so that its bytes belong to this try
			text, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBody))
			_ = reply.Body.Close()
			reply.Body = io.NopCloser(bytes.NewReader(text))
		}
		if !tries.again(reply.StatusCode, reply.Header) {
			return reply, nil
		}
		if hasBody {
			request = new(*request)
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func (t countingTransport) try(request *http.Request) (*http.Response, error) {
	meter := &t.link.meter
	t.link.noteRequest(max(request.ContentLength, 0))
	if request.ContentLength <= 0 && request.Body != nil && request.Body != http.NoBody {
		request = new(*request)
		request.Body = readCloser{&countingReader{request.Body, &meter.requestBody}, request.Body}
	}
	if final := t.link.finalAddress(request.URL); final != request.URL {
		request = new(*request)
		request.URL = final
	}
	transport := t.link.http1
	if t.link.config.HTTP2 {
		transport = t.link.http2
	}
	reply, err := t.link.send(transport, request)
	if err != nil {
		return nil, err
	}
	body := &boundedBody{closer: reply.Body, counted: countingReader{reply.Body, &meter.responseBody}}
	body.Reader, body.free = &body.counted, t.link.freeReplyBytes()
	if encoding := reply.Header.Get("Content-Encoding"); encoding != "" {
		body.Reader, reply.ContentLength = decoded(body.Reader, []byte(encoding)), -1
		reply.Header.Del("Content-Encoding")
	}
	if body.stream = isEventStream([]byte(reply.Header.Get("Content-Type"))); body.stream {
		body.Reader = io.TeeReader(body.Reader, &eventParser{meter: meter})
		if request.Method == http.MethodGet { // a standing stream, which has no end
			body.free = math.MaxInt64
		}
	}
	reply.Body = body
	return reply, nil
}

// boundedBody gives its share of the memory budget back when it is closed.
type boundedBody struct {
	boundedReader
	counted countingReader
	closer  io.Closer
}

func (b *boundedBody) Close() error {
	defer b.release()
	return b.closer.Close()
}

type readCloser struct {
	io.Reader
	io.Closer
}

package wire

import (
	"context"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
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
	return transport.RoundTrip(request)
}

// HTTPClient implements arms.Link.
func (l *Link) HTTPClient() *http.Client {
	return &http.Client{
		Transport:     countingTransport{l},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type countingTransport struct{ link *Link }

func (t countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	meter := &t.link.meter
	meter.roundTrips.Add(1)
	if request.ContentLength > 0 {
		meter.requestBody.Add(request.ContentLength)
	} else if request.Body != nil && request.Body != http.NoBody {
		request = new(*request)
		request.Body = readCloser{&countingReader{request.Body, &meter.requestBody}, request.Body}
	}
	transport := t.link.http1
	if t.link.config.HTTP2 {
		transport = t.link.http2
	}
	reply, err := t.link.send(transport, request)
	if err != nil {
		return nil, err
	}
	var body io.Reader = &countingReader{reply.Body, &meter.responseBody}
	if isEventStream([]byte(reply.Header.Get("Content-Type"))) {
		body = io.TeeReader(body, &eventParser{meter: meter})
	} else {
		body = &boundedReader{Reader: body}
	}
	reply.Body = readCloser{body, reply.Body}
	return reply, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

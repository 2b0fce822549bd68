package wire

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"wirecost/arms"
)

func (e *exchange) overHTTP2() (arms.Response, error) {
	ctx, cancel := context.WithDeadline(e.op.Context, e.op.Deadline)
	defer cancel()
	e.linger = func() { time.AfterFunc(lingerTime+e.link.config.RTT, cancel) }

	request, err := e.newRequest(ctx)
	if err != nil {
		return arms.Response{}, arms.Fail(arms.Malformed, nil, "%v", err)
	}
	e.begin(len(e.request.Body))
	reply, err := e.link.send(e.link.http2, request)
	if err != nil {
		return arms.Response{}, Classify(err)
	}
	defer reply.Body.Close()
	response := arms.Response{Status: reply.StatusCode, Header: reply.Header}
	if e.request.GRPC && reply.StatusCode == http.StatusOK {
		return response, e.readGRPC(reply)
	}
	contentType := []byte(reply.Header.Get("Content-Type"))
	return response, e.readBody(reply.StatusCode, contentType, reply.ContentLength, reply.Body, new([]byte))
}

func (e *exchange) newRequest(ctx context.Context) (*http.Request, error) {
	body := e.request.Body
	if e.request.GRPC {
		body = frameGRPC(body)
	}
	request, err := http.NewRequestWithContext(ctx, e.method, e.target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "") // as on HTTP/1.1
	if e.request.GRPC {
		request.Header.Set("Content-Type", "application/grpc")
		request.Header.Set("Te", "trailers")
	}
	for _, header := range e.request.Headers {
		request.Header.Set(header.Name, header.Value)
	}
	return request, nil
}

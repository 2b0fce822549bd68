package wire

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"wirecost/arms"
)

func (e *exchange) overHTTP2() error {
	ctx, cancel := context.WithCancelCause(e.op.Context)
	defer cancel(nil)
	limit := time.Until(e.op.Deadline)
	if e.op.Deadline.IsZero() {
		limit = math.MaxInt64
	}
	timeout := time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })
	defer timeout.Stop()
	e.linger = func() { timeout.Reset(e.lingerLimit()) }

	request, err := e.newRequest(ctx)
	if err != nil {
		return arms.Fail(arms.Malformed, nil, "%v", err)
	}
	e.begin()
	reply, err := e.link.send(e.link.http2, request)
	if err == nil {
		defer reply.Body.Close()
		if e.request.Standing && isEventStream([]byte(reply.Header.Get("Content-Type"))) {
			timeout.Stop()
		}
		err = e.readHTTP2(reply)
	} else {
		err = Classify(err)
	}
	// net/http reports a request that was cancelled at its deadline as a broken connection.
	failure, ok := errors.AsType[*arms.Failure](err)
	if ok && failure.Kind == arms.Connection && isTimeout(context.Cause(ctx)) {
		return Classify(context.DeadlineExceeded)
	}
	return err
}

func (e *exchange) readHTTP2(reply *http.Response) error {
	e.response.Status, e.response.Header = reply.StatusCode, reply.Header
	if e.request.GRPC && reply.StatusCode == http.StatusOK {
		return e.readGRPC(reply)
	}
	return e.readBody(body{
		Reader:      reply.Body,
		contentType: []byte(reply.Header.Get("Content-Type")),
		encoding:    []byte(reply.Header.Get("Content-Encoding")),
		length:      reply.ContentLength,
	}, new([]byte))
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

package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
)

// grpcPrefix is the flag and length before each gRPC message. It is framing,
// so it counts as wire bytes and not as body bytes.
const grpcPrefix = 5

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
	var buffer []byte
	return response, e.readBody(reply.StatusCode, []byte(reply.Header.Get("Content-Type")), reply.ContentLength, reply.Body, &buffer)
}

func (e *exchange) newRequest(ctx context.Context) (*http.Request, error) {
	body := e.request.Body
	if e.request.GRPC {
		body = append(binary.BigEndian.AppendUint32(make([]byte, 1, grpcPrefix+len(body)), uint32(len(body))), body...)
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

func (e *exchange) readGRPC(reply *http.Response) error {
	if contentType := reply.Header.Get("Content-Type"); !strings.HasPrefix(contentType, "application/grpc") {
		return arms.Fail(arms.Malformed, nil, "a reply of type %q instead of gRPC", contentType)
	}
	var message []byte
	for count := 1; ; count++ {
		var prefix [grpcPrefix]byte
		_, err := io.ReadFull(reply.Body, prefix[:])
		switch length := binary.BigEndian.Uint32(prefix[1:]); {
		case errors.Is(err, io.EOF):
			return grpcStatus(reply)
		case err != nil && e.done:
			return nil
		case err != nil:
			return Classify(err)
		case prefix[0] != 0:
			return arms.Fail(arms.Malformed, nil, "a compressed gRPC message, which was not asked for")
		case length > arms.MaxReply:
			return tooLarge()
		default:
			message = slices.Grow(message[:0], int(length))[:length]
		}
		if _, err := io.ReadFull(reply.Body, message); err != nil {
			return Classify(err)
		}
		e.link.meter.responseBody.Add(int64(len(message)))
		// On the wire, only a second message tells a stream from a single reply.
		if count == 2 {
			e.link.meter.events.Add(2)
		} else if count > 2 {
			e.link.meter.events.Add(1)
		}
		wasDone := e.done
		if err := e.deliver(message); err != nil {
			return err
		}
		if e.done && !wasDone {
			e.linger()
		}
	}
}

// grpcStatus reads the outcome from the trailers, or from the head of a reply that has nothing else.
func grpcStatus(reply *http.Response) error {
	field := func(name string) string { return cmp.Or(reply.Trailer.Get(name), reply.Header.Get(name)) }
	code := field("Grpc-Status")
	switch code {
	case "0":
		return nil
	case "":
		return arms.Fail(arms.Truncated, nil, "a gRPC reply without a status")
	}
	text, _ := url.PathUnescape(field("Grpc-Message"))
	failure := arms.Fail(arms.RPCError, []byte(text), "gRPC status %s", code)
	switch code {
	case "16": // UNAUTHENTICATED
		failure.Status = http.StatusUnauthorized
	case "7": // PERMISSION_DENIED
		failure.Status = http.StatusForbidden
	}
	return failure
}

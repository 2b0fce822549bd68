package wire

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"wirecost/arms"
)

// grpcPrefix is the flag and length before each gRPC message. It is framing,
// so it counts as wire bytes and not as body bytes.
const grpcPrefix = 5

func frameGRPC(message []byte) []byte {
	flag := make([]byte, 1, grpcPrefix+len(message))
	return append(binary.BigEndian.AppendUint32(flag, uint32(len(message))), message...)
}

func (e *exchange) readGRPC(reply *http.Response) error {
	if contentType := reply.Header.Get("Content-Type"); !strings.HasPrefix(contentType, "application/grpc") {
		return arms.Fail(arms.Malformed, nil, "a reply of type %q instead of gRPC", contentType)
	}
	if e.request.OnHead != nil {
		e.request.OnHead(e.response)
	}
	messages := backlog{exchange: e, stream: e.request.Streams}
	for count := 1; ; count++ {
		message, err := e.readGRPCMessage(reply.Body)
		if errors.Is(err, io.EOF) {
			e.response.Trailer = reply.Trailer
			// The status counts even after a good message: it is part of gRPC's reply.
			return cmp.Or(messages.finish(nil), grpcStatus(reply))
		}
		if err != nil {
			return messages.finish(err)
		}
		e.link.meter.responseBody.Add(int64(len(message)))
		if e.request.Streams || count > 2 {
			e.link.meter.events.Add(1)
		} else if count == 2 { // without Streams, only a second message tells a stream from a single reply
			e.link.meter.events.Add(2)
		}
		messages.add("", message)
	}
}

// readGRPCMessage returns io.EOF only between messages.
func (e *exchange) readGRPCMessage(body io.Reader) ([]byte, error) {
	var prefix [grpcPrefix]byte
	_, err := io.ReadFull(body, prefix[:])
	length := binary.BigEndian.Uint32(prefix[1:])
	switch {
	case err != nil:
		return nil, err
	case prefix[0] != 0:
		return nil, arms.Fail(arms.Malformed, nil, "a compressed gRPC message, which was not asked for")
	}
	message, err := e.reserve(nil, int64(length))
	if err != nil {
		return nil, err
	}
	if _, err = io.ReadFull(body, message); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return message, err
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

package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	sdkrpc "github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
)

// transport puts the official client on the link. With the built-in server,
// which never needs it, the client neither opens the standing stream nor resumes one.
func (s *sdkSession) transport() sdk.Transport {
	if onPipes(s.config) {
		pipes := countedPipes{ReadWriteCloser: s.link.Pipes(), link: s.link}
		return withOptions(&sdk.IOTransport{Reader: pipes, Writer: pipes}, lineLimit{arms.MaxReply})
	}
	httpClient := *s.link.HTTPClient()
	if s.config.Foreign {
		side := s.link.Side().HTTPClient().Transport
		httpClient.Transport = &sideSplitter{
			main: httpClient.Transport, side: side, sse: s.sse, renewal: s.revision != "", ending: &s.ending,
		}
	}
	httpClient.Transport = failureRecorder{httpClient.Transport}
	endpoint := s.link.URL().String()
	if s.sse {
		return withEventLimit(&sdk.SSEClientTransport{Endpoint: endpoint, HTTPClient: &httpClient})
	}
	transport := withEventLimit(&sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &httpClient})
	if !s.config.Foreign {
		transport.MaxRetries = -1
		withOptions(transport, singleStream{true})
	}
	return transport
}

// sideSplitter sends over the side link those of the SDK's requests that belong to no call.
type sideSplitter struct {
	main, side http.RoundTripper
	// renewal is set for a session that replaces a lost one.
	sse, renewal bool
	ending       *atomic.Bool
}

// toolCallKey gives the *arms.Op in the context of an operation's request.
type toolCallKey struct{}

func (s *sideSplitter) RoundTrip(request *http.Request) (*http.Response, error) {
	var side bool
	switch {
	case request.Method == http.MethodGet:
		// Over SSE the stream carries the results. Otherwise only a resumed call's stream does.
		side = !s.sse && request.Context().Value(toolCallKey{}) == nil
	case request.Method == http.MethodDelete:
		side = !s.ending.Load()
	case request.GetBody != nil:
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		start, _ := io.ReadAll(io.LimitReader(body, actionWithin)) // the body is in memory
		handshake := bytes.Contains(start, []byte(`"method":"initialize"`)) ||
			bytes.Contains(start, []byte(`/initialized"`))
		side = isSideMessage(start) || s.renewal && handshake
	}
	if side {
		return s.side.RoundTrip(request)
	}
	return s.main.RoundTrip(request)
}

// So many bytes at the start of one of the SDK's messages hold its method, or the action that answers a question.
const methodWithin, actionWithin = 64, 128

// isSideMessage reports whether the SDK's message is a cancellation, or a reply to anything but a question.
func isSideMessage(message []byte) bool {
	if start := message[:min(len(message), methodWithin)]; bytes.Contains(start, []byte(`"method":`)) {
		return bytes.Contains(start, []byte("notifications/cancelled"))
	}
	return !bytes.Contains(message[:min(len(message), actionWithin)], []byte(`"result":{"action":`))
}

// countedPipes counts messages without their line ends. The SDK writes each whole.
type countedPipes struct {
	io.ReadWriteCloser
	link arms.Link
}

func (p countedPipes) Write(data []byte) (int, error) {
	if isSideMessage(data) {
		p.link.Side().Count(arms.Traffic{RequestBytes: int64(len(data) - 1)})
	} else {
		p.link.Count(arms.Traffic{RoundTrips: 1, RequestBytes: int64(len(data) - 1)})
	}
	return p.ReadWriteCloser.Write(data)
}

func (p countedPipes) Read(data []byte) (int, error) {
	n, err := p.ReadWriteCloser.Read(data)
	p.link.Count(arms.Traffic{ResponseBytes: int64(n - bytes.Count(data[:n], []byte{'\n'}))})
	return n, err
}

// failureRecorder notes how a call's latest HTTP request failed, which the SDK
// tells only in words. It finds the call's lastFailure in the request's context.
type failureRecorder struct{ next http.RoundTripper }

type (
	lastFailure    = atomic.Pointer[arms.Failure]
	lastFailureKey struct{}
)

// maxRefusal is how much is read of a reply whose status is outside 2xx.
const maxRefusal = 1 << 20

func (r failureRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	var failure *arms.Failure
	switch {
	case errors.As(err, &failure):
	case err != nil:
		failure = arms.Fail(arms.Connection, nil, "%v", err)
	case response.StatusCode >= http.StatusMultipleChoices:
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // a part of it is evidence too
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		failure = arms.FailResponse(response.StatusCode, response.Header, body)
	}
	if place, ok := request.Context().Value(lastFailureKey{}).(*lastFailure); ok {
		place.Store(failure)
	}
	return response, err
}

// attempt runs one call of the SDK under the Op's deadline and gives its error a Kind.
func attempt(op *arms.Op, run func(context.Context) error) error {
	ctx, cancel := client.Context(op)
	var seen lastFailure
	err := run(context.WithValue(ctx, lastFailureKey{}, &seen))
	time.AfterFunc(drainTime, cancel)

	var failure *arms.Failure
	var refusal *sdkrpc.Error
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return client.ContextError(ctx)
	case seen.Load() != nil:
		return seen.Load()
	case errors.As(err, &failure):
		return failure
	case strings.Contains(err.Error(), sessionMissing):
		return arms.FailStatus(http.StatusNotFound, nil) // met by an earlier request; the SDK's text holds the id
	case errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, io.EOF):
		return arms.Fail(arms.Connection, nil, "%v", err)
	case strings.Contains(err.Error(), "request terminated without response"):
		return arms.Fail(arms.Truncated, nil, "the reply ended before its result")
	case strings.HasSuffix(err.Error(), "client does not support elicitation"):
		return arms.Fail(arms.JobFailed, nil, "the tool asks for input; set answer")
	case strings.Contains(err.Error(), "multi round-trip") || strings.Contains(err.Error(), "multi-round-trip"):
		return arms.Fail(arms.JobFailed, []byte(err.Error()), "the tool asks for input that the SDK cannot give")
	case errors.As(err, &refusal):
		return arms.Fail(arms.RPCError, []byte(refusal.Message), "JSON-RPC error %d", refusal.Code)
	}
	return arms.Fail(arms.Malformed, []byte(err.Error()), "the official client could not use the reply")
}

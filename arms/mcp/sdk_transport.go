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

// sdkTransport puts the official client on the link. Like the wire client, it
// does not retry and opens no standing stream.
func sdkTransport(link arms.Link, config arms.Config) sdk.Transport {
	if onPipes(config) {
		pipes := countedPipes{ReadWriteCloser: link.Pipes(), link: link}
		return &sdk.IOTransport{Reader: pipes, Writer: pipes, MaxLineLength: arms.MaxReply}
	}
	httpClient := *link.HTTPClient()
	httpClient.Transport = failureRecorder{httpClient.Transport}
	return &sdk.StreamableClientTransport{
		Endpoint: link.URL().String(), HTTPClient: &httpClient,
		MaxRetries: -1, DisableStandaloneSSE: true, MaxEventSize: arms.MaxReply,
	}
}

// countedPipes counts messages without their line ends. The SDK writes each whole.
type countedPipes struct {
	io.ReadWriteCloser
	link arms.Link
}

func (p countedPipes) Write(data []byte) (int, error) {
	p.link.Count(arms.Traffic{RoundTrips: 1, RequestBytes: int64(len(data) - 1)})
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

func (r failureRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	var failure *arms.Failure
	switch {
	case errors.As(err, &failure):
	case err != nil:
		failure = arms.Fail(arms.Connection, nil, "%v", err)
	case response.StatusCode >= http.StatusMultipleChoices:
		failure = arms.FailStatus(response.StatusCode, nil)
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
	case errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, io.EOF):
		return arms.Fail(arms.Connection, nil, "%v", err)
	case strings.Contains(err.Error(), "request terminated without response"):
		return arms.Fail(arms.Truncated, nil, "the reply ended before its result")
	case errors.As(err, &refusal):
		return arms.Fail(arms.RPCError, []byte(refusal.Message), "JSON-RPC error %d", refusal.Code)
	}
	return arms.Fail(arms.Malformed, []byte(err.Error()), "the official client could not use the reply")
}

package a2a

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"

	"wirecost/arms"
)

// drainTime is how long a server gets to end a stream after its last event.
// Leaving at once would cost the connection.
const drainTime = 100 * time.Millisecond

// sdkBinding is the official client, on the link's connections.
type sdkBinding struct {
	*agent
	client *a2aclient.Client
}

func newSDKBinding(ctx context.Context, link arms.Link, peer *agent) (*sdkBinding, error) {
	web := link.HTTPClient()
	web.Transport = statusTransport{web.Transport}
	endpoint := &a2a.AgentInterface{URL: peer.target.String(), ProtocolVersion: a2a.ProtocolVersion(peer.Version), Tenant: peer.Tenant}
	var transport a2aclient.FactoryOption
	switch peer.Binding {
	case bindingGRPC:
		endpoint.ProtocolBinding = a2a.TransportProtocolGRPC
		endpoint.URL, transport = grpcTransport(link, peer)
	case bindingREST:
		endpoint.ProtocolBinding, transport = a2a.TransportProtocolHTTPJSON, a2aclient.WithRESTTransport(web)
		endpoint.URL = below(peer.target, "").String()
		if peer.Version == v03 {
			transport = a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: web})
		}
	default:
		endpoint.ProtocolBinding, transport = a2a.TransportProtocolJSONRPC, a2aclient.WithJSONRPCTransport(web)
		if peer.Version == v03 {
			transport = a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: web})
		}
	}
	official, err := a2aclient.NewFromEndpoints(ctx, []*a2a.AgentInterface{endpoint}, a2aclient.WithDefaultsDisabled(), transport)
	return &sdkBinding{agent: peer, client: official}, err
}

func (b *sdkBinding) send(op *arms.Op, how delivery, read reader) error {
	request, err := b.sdkRequest(op.Job, how)
	if err != nil {
		return err
	}
	if how.stream {
		return b.stream(op, request, read)
	}
	return ask(op, read, func(ctx context.Context) (a2a.Event, error) { return b.client.SendMessage(ctx, request) })
}

func (b *sdkBinding) getTask(op *arms.Op, id string, read reader) error {
	return ask(op, read, func(ctx context.Context) (a2a.Event, error) { return b.client.GetTask(ctx, b.sdkQuery(id)) })
}

func ask(op *arms.Op, read reader, request func(context.Context) (a2a.Event, error)) error {
	ctx, cancel := context.WithDeadline(op.Context, op.Deadline)
	defer cancel()
	reply, err := request(ctx)
	if err != nil {
		return classify(ctx, err)
	}
	if err := read(fromSDK(reply), nil); !errors.Is(err, arms.ErrDone) {
		return err
	}
	return nil
}

func (b *sdkBinding) stream(op *arms.Op, request *a2a.SendMessageRequest, read reader) error {
	ctx, cancel := context.WithDeadline(op.Context, op.Deadline)
	defer cancel()
	var draining *time.Timer
	for next, err := range b.client.SendStreamingMessage(ctx, request) {
		if draining != nil {
			if err != nil {
				break
			}
			continue
		}
		if err != nil {
			return classify(ctx, err)
		}
		if err := read(fromSDK(next), nil); errors.Is(err, arms.ErrDone) {
			draining = time.AfterFunc(drainTime, cancel)
		} else if err != nil {
			return err
		}
	}
	if draining != nil {
		draining.Stop()
		return nil
	}
	return ctx.Err()
}

func (b *sdkBinding) close() error { return b.client.Destroy() }

// classify gives a kind to what the official client found wrong, and leaves
// the network's errors to the harness.
func classify(ctx context.Context, err error) error {
	if failure, ok := errors.AsType[*arms.Failure](err); ok {
		return failure
	}
	if deadline, _ := ctx.Deadline(); !time.Now().Before(deadline) {
		return arms.Fail(arms.Timeout, nil, "no complete reply in time")
	}
	if _, ok := errors.AsType[*a2a.Error](err); ok {
		failure := arms.Fail(arms.RPCError, []byte(err.Error()), "the agent sent an error")
		if errors.Is(err, a2a.ErrUnauthenticated) {
			failure.Status = http.StatusUnauthorized
		} else if errors.Is(err, a2a.ErrUnauthorized) {
			failure.Status = http.StatusForbidden
		}
		return failure
	}
	if _, ok := errors.AsType[net.Error](err); ok || ctx.Err() != nil || errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return arms.Fail(arms.Malformed, []byte(err.Error()), "the official client refused the reply")
}

// statusTransport keeps a refusal's status, which the official client would
// turn into prose, so that both clients report the same kind of failure.
type statusTransport struct{ next http.RoundTripper }

func (t statusTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := t.next.RoundTrip(request)
	if err != nil || reply.StatusCode/100 == 2 {
		return reply, err
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20)) // the status is the news
	return nil, arms.FailStatus(reply.StatusCode, body)
}

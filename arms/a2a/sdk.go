package a2a

import (
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"net/http"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
)

// drainTime is how long a server gets to end a stream after its last event.
// Leaving at once would cost the connection.
const drainTime = 100 * time.Millisecond

// sdkTransport is the official client, on the link's connections.
type sdkTransport struct {
	message.Interface
	client *a2aclient.Client
	// params are the headers that the official client does not send by itself, or nil.
	params a2aclient.ServiceParams
}

func newSDKTransport(ctx context.Context, link arms.Link, peer *message.Endpoint,
	headers []arms.Header) (*sdkTransport, error) {
	web := link.HTTPClient()
	web.Transport = statusTransport{web.Transport}
	endpoint := &a2a.AgentInterface{URL: peer.Target.String(), Tenant: peer.Tenant}
	endpoint.ProtocolVersion = a2a.ProtocolVersion(peer.Version)
	var transport a2aclient.FactoryOption
	switch peer.Binding {
	case message.GRPC:
		endpoint.ProtocolBinding = a2a.TransportProtocolGRPC
		endpoint.URL, transport = grpcTransport(link, peer)
	case message.REST:
		endpoint.ProtocolBinding, transport = a2a.TransportProtocolHTTPJSON, a2aclient.WithRESTTransport(web)
		endpoint.URL = message.Below(peer.Target, "").String()
		if peer.Version == message.V03 {
			transport = a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: web})
		}
	default:
		endpoint.ProtocolBinding, transport = a2a.TransportProtocolJSONRPC, a2aclient.WithJSONRPCTransport(web)
		if peer.Version == message.V03 {
			transport = a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: web})
		}
	}
	endpoints := []*a2a.AgentInterface{endpoint}
	official, err := a2aclient.NewFromEndpoints(ctx, endpoints, a2aclient.WithDefaultsDisabled(), transport)
	made := &sdkTransport{Interface: peer.Interface, client: official}
	for _, header := range headers {
		if header.Name != message.VersionHeader {
			made.params = a2aclient.ServiceParams{header.Name: {header.Value}}
		}
	}
	return made, err
}

func (t *sdkTransport) do(op *arms.Op, request *message.Request, read func(*message.Event) error) (err error) {
	ctx, cancel := context.WithDeadline(op.Context, op.Deadline)
	defer cancel()
	if t.params != nil {
		ctx = a2aclient.AttachServiceParams(ctx, t.params)
	}
	var reply a2a.Event
	if request.Method == message.GetTask {
		reply, err = t.client.GetTask(ctx, t.SDKGet(request))
	} else if sent, invalid := t.SDKSend(request); invalid != nil {
		return invalid
	} else if request.Method == message.StreamMessage {
		return readStream(ctx, cancel, t.client.SendStreamingMessage(ctx, sent), read)
	} else {
		reply, err = t.client.SendMessage(ctx, sent)
	}
	if err != nil {
		return classify(ctx, err)
	}
	if err := read(message.FromSDK(reply)); !errors.Is(err, arms.ErrDone) {
		return err
	}
	return nil
}

func readStream(ctx context.Context, cancel func(), events iter.Seq2[a2a.Event, error],
	read func(*message.Event) error) error {
	var draining *time.Timer
	for next, err := range events {
		if draining != nil {
			if err != nil {
				break
			}
			continue
		}
		if err != nil {
			return classify(ctx, err)
		}
		if err := read(message.FromSDK(next)); errors.Is(err, arms.ErrDone) {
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

func (t *sdkTransport) close() error { return t.client.Destroy() }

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
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20)) // the status matters more than the body
	return nil, arms.FailResponse(reply.StatusCode, reply.Header, body)
}

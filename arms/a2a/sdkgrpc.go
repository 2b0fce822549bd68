package a2a

import (
	"context"
	"net"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2aclient"
	grpc03 "github.com/a2aproject/a2a-go/v2/a2agrpc/v0"
	grpc10 "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
)

// grpcTransport puts the official gRPC client on the link, which brings its own TLS.
func grpcTransport(link arms.Link, peer *message.Endpoint) (target string, transport a2aclient.FactoryOption) {
	dial, headers := link.DialHTTP2(peer.Target)
	authority, perCall := peer.Target.Host, callHeaders{}
	for _, header := range headers {
		if strings.EqualFold(header.Name, "Host") {
			authority = header.Value
		} else {
			perCall[header.Name] = header.Value
		}
	}
	with := grpc10.WithGRPCTransport
	if peer.Version == message.V03 {
		with = grpc03.WithGRPCTransport
	}
	return "passthrough:///" + message.HostPort(peer.Target), with(
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithAuthority(authority),
		grpc.WithPerRPCCredentials(perCall),
		grpc.WithStatsHandler(grpcMeter{link}),
		grpc.WithDisableRetry(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(arms.MaxReply)),
		grpc.WithUnaryInterceptor(watchCall),
		grpc.WithStreamInterceptor(watchStream),
	)
}

// connectionError names a connection's failure, which the SDK would pass on as the agent's error.
func connectionError(err error) error {
	if status.Code(err) == codes.Unavailable {
		return arms.Fail(arms.Connection, nil, "%s", status.Convert(err).Message())
	}
	return err
}

func watchCall(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn,
	next grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return connectionError(next(ctx, method, request, reply, conn, options...))
}

func watchStream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	next grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := next(ctx, desc, conn, method, options...)
	return watchedStream{stream}, connectionError(err)
}

type watchedStream struct{ grpc.ClientStream }

func (s watchedStream) RecvMsg(into any) error { return connectionError(s.ClientStream.RecvMsg(into)) }

// callHeaders adds the arm's headers to every call.
type callHeaders map[string]string

func (h callHeaders) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return h, nil
}

func (callHeaders) RequireTransportSecurity() bool { return false }

// grpcMeter reports messages to the link, which sees only their frames.
type grpcMeter struct{ link arms.Link }

// inStream marks the context of a call whose replies count as events.
type inStream struct{}

func (grpcMeter) TagRPC(ctx context.Context, info *stats.RPCTagInfo) context.Context {
	if strings.HasSuffix(info.FullMethodName, "/SendStreamingMessage") {
		return context.WithValue(ctx, inStream{}, true)
	}
	return ctx
}

func (m grpcMeter) HandleRPC(ctx context.Context, event stats.RPCStats) {
	switch event := event.(type) {
	case *stats.OutPayload:
		m.link.Count(arms.Traffic{RoundTrips: 1, RequestBytes: int64(event.CompressedLength)})
	case *stats.InPayload:
		traffic := arms.Traffic{ResponseBytes: int64(event.CompressedLength)}
		if ctx.Value(inStream{}) != nil {
			traffic.Events = 1
		}
		m.link.Count(traffic)
	}
}

func (grpcMeter) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (grpcMeter) HandleConn(context.Context, stats.ConnStats)                       {}

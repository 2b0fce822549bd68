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
)

// grpcTransport puts the official gRPC client on the link, which brings its own TLS.
func grpcTransport(link arms.Link, peer *agent) (target string, transport a2aclient.FactoryOption) {
	dial, headers := link.DialHTTP2(peer.target)
	authority, perCall := peer.target.Host, callHeaders{}
	for _, header := range headers {
		if strings.EqualFold(header.Name, "Host") {
			authority = header.Value
		} else {
			perCall[header.Name] = header.Value
		}
	}
	with := grpc10.WithGRPCTransport
	if peer.Version == v03 {
		with = grpc03.WithGRPCTransport
	}
	return "passthrough:///" + hostPort(peer.target), with(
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

// lost names a connection's failure, which the SDK would pass on as the agent's error.
func lost(err error) error {
	if status.Code(err) == codes.Unavailable {
		return arms.Fail(arms.Connection, nil, "%.300s", status.Convert(err).Message())
	}
	return err
}

func watchCall(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, next grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return lost(next(ctx, method, request, reply, conn, options...))
}

func watchStream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, next grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := next(ctx, desc, conn, method, options...)
	return watchedStream{stream}, lost(err)
}

type watchedStream struct{ grpc.ClientStream }

func (s watchedStream) RecvMsg(message any) error { return lost(s.ClientStream.RecvMsg(message)) }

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

func (m grpcMeter) HandleRPC(ctx context.Context, news stats.RPCStats) {
	switch news := news.(type) {
	case *stats.OutPayload:
		m.link.Count(arms.Traffic{RoundTrips: 1, RequestBytes: int64(news.CompressedLength)})
	case *stats.InPayload:
		traffic := arms.Traffic{ResponseBytes: int64(news.CompressedLength)}
		if ctx.Value(inStream{}) != nil {
			traffic.Events = 1
		}
		m.link.Count(traffic)
	}
}

func (grpcMeter) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (grpcMeter) HandleConn(context.Context, stats.ConnStats)                       {}

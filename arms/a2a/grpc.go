package a2a

import (
	"net/url"

	pb03 "github.com/a2aproject/a2a-go/a2apb"
	"github.com/a2aproject/a2a-go/v2/a2a"
	conv03 "github.com/a2aproject/a2a-go/v2/a2apb/v0/pbconv"
	pb10 "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	conv10 "github.com/a2aproject/a2a-go/v2/a2apb/v1/pbconv"
	"google.golang.org/protobuf/proto"

	"wirecost/arms"
)

// grpcBinding is the wire client for gRPC. It uses the SDK's generated types
// and their converters, off the clock, and no gRPC library.
type grpcBinding struct {
	*agent
	service
	link    arms.Link
	headers []arms.Header
}

// service is one version's protobuf definition.
type service struct {
	sendPath, streamPath, getPath string

	encodeSend func(*a2a.SendMessageRequest) ([]byte, error)
	encodeGet  func(*a2a.GetTaskRequest) ([]byte, error)
	// decodeEvent also reads a SendMessageResponse, which is a StreamResponse
	// with only its first two fields.
	decodeEvent, decodeTask decoder
}

type decoder func([]byte) (*event, error)

var services = map[string]service{
	v10: {
		sendPath:    pb10.A2AService_SendMessage_FullMethodName,
		streamPath:  pb10.A2AService_SendStreamingMessage_FullMethodName,
		getPath:     pb10.A2AService_GetTask_FullMethodName,
		encodeSend:  encodeWith(conv10.ToProtoSendMessageRequest),
		encodeGet:   encodeWith(conv10.ToProtoGetTaskRequest),
		decodeEvent: decodeWith(conv10.FromProtoStreamResponse),
		decodeTask:  decodeWith(conv10.FromProtoTask),
	},
	v03: {
		sendPath:    pb03.A2AService_SendMessage_FullMethodName,
		streamPath:  pb03.A2AService_SendStreamingMessage_FullMethodName,
		getPath:     pb03.A2AService_GetTask_FullMethodName,
		encodeSend:  encodeWith(conv03.ToProtoSendMessageRequest),
		encodeGet:   encodeWith(conv03.ToProtoGetTaskRequest),
		decodeEvent: decodeWith(conv03.FromProtoStreamResponse),
		decodeTask:  decodeWith(conv03.FromProtoTask),
	},
}

func encodeWith[R any, M proto.Message](convert func(R) (M, error)) func(R) ([]byte, error) {
	return func(request R) ([]byte, error) {
		converted, err := convert(request)
		if err != nil {
			return nil, err
		}
		return proto.Marshal(converted)
	}
}

func decodeWith[T any, M interface {
	*T
	proto.Message
}, E a2a.Event](convert func(M) (E, error)) decoder {
	return func(data []byte) (*event, error) {
		decoded := M(new(T))
		if err := proto.Unmarshal(data, decoded); err != nil {
			return nil, err
		}
		converted, err := convert(decoded)
		if err != nil {
			return nil, err
		}
		return fromSDK(converted), nil
	}
}

func newGRPCBinding(link arms.Link, peer *agent) *grpcBinding {
	return &grpcBinding{agent: peer, service: services[peer.Version], link: link, headers: versionHeader(peer.Version)}
}

func (b *grpcBinding) send(op *arms.Op, how delivery, read reader) error {
	request, err := b.sdkRequest(op.Job, how)
	if err != nil {
		return err
	}
	body, err := b.encodeSend(request)
	if err != nil {
		return err
	}
	if how.stream {
		return b.call(op, b.streamPath, body, b.decodeEvent, read)
	}
	return b.call(op, b.sendPath, body, b.decodeEvent, read)
}

func (b *grpcBinding) getTask(op *arms.Op, id string, read reader) error {
	body, err := b.encodeGet(b.sdkQuery(id))
	if err != nil {
		return err
	}
	return b.call(op, b.getPath, body, b.decodeTask, read)
}

func (b *grpcBinding) call(op *arms.Op, path string, body []byte, decode decoder, read reader) error {
	target := &url.URL{Scheme: b.target.Scheme, Host: b.target.Host, Path: path}
	_, err := b.link.Do(op, &arms.Request{URL: target, Headers: b.headers, Body: body, GRPC: true}, func(data []byte) error {
		reply, err := decode(data)
		if err != nil {
			return arms.Fail(arms.Malformed, nil, "not an A2A reply (%.200v)", err)
		}
		return read(reply, nil)
	})
	return err
}

func (*grpcBinding) close() error { return nil }

package message

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"

	pb03 "github.com/a2aproject/a2a-go/a2apb"
	"github.com/a2aproject/a2a-go/v2/a2a"
	conv03 "github.com/a2aproject/a2a-go/v2/a2apb/v0/pbconv"
	pb10 "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	conv10 "github.com/a2aproject/a2a-go/v2/a2apb/v1/pbconv"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"wirecost/arms"
)

// service is one version's protobuf definition. The messages of a load go through the SDK's converters, which is
// quick. The others go through their JSON form.
type service struct {
	protoreflect.ServiceDescriptor
	encodeSend func(*a2a.SendMessageRequest) ([]byte, error)
	encodeGet  func(*a2a.GetTaskRequest) ([]byte, error)
	// decodeEvent also reads a SendMessageResponse, which is a StreamResponse with only its first two fields.
	decodeEvent, decodeTask func([]byte) (a2a.Event, error)
}

var services = map[string]*service{
	V10: {
		serviceOf(&pb10.Task{}),
		encodeWith(conv10.ToProtoSendMessageRequest), encodeWith(conv10.ToProtoGetTaskRequest),
		decodeWith(conv10.FromProtoStreamResponse), decodeWith(conv10.FromProtoTask),
	},
	V03: {
		serviceOf(&pb03.Task{}),
		encodeWith(conv03.ToProtoSendMessageRequest), encodeWith(conv03.ToProtoGetTaskRequest),
		decodeWith(conv03.FromProtoStreamResponse), decodeWith(conv03.FromProtoTask),
	},
}

func serviceOf(message proto.Message) protoreflect.ServiceDescriptor {
	return message.ProtoReflect().Descriptor().ParentFile().Services().Get(0)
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
}, E a2a.Event](convert func(M) (E, error)) func([]byte) (a2a.Event, error) {
	return func(data []byte) (a2a.Event, error) {
		decoded := M(new(T))
		if err := proto.Unmarshal(data, decoded); err != nil {
			return nil, err
		}
		return convert(decoded)
	}
}

func (i Interface) grpcMethod(method Method) protoreflect.MethodDescriptor {
	if method == GetExtendedCard && i.Version == V03 {
		method = "GetAgentCard"
	}
	return services[i.Version].Methods().ByName(protoreflect.Name(method))
}

func (e *Endpoint) encodeGRPC(r *Request) (*arms.Request, error) {
	method := e.grpcMethod(r.Method)
	body, err := e.protobuf(r, method.Input())
	if err != nil {
		return nil, fmt.Errorf("a request that gRPC cannot carry: %w", err)
	}
	path := "/" + string(method.Parent().FullName()) + "/" + string(method.Name())
	target := &url.URL{Scheme: e.Target.Scheme, Host: e.Target.Host, Path: path}
	streams := method.IsStreamingServer()
	return &arms.Request{URL: target, Headers: e.headers, Body: body, GRPC: true, Streams: streams}, nil
}

func (i Interface) protobuf(r *Request, input protoreflect.MessageDescriptor) ([]byte, error) {
	if r.Method == GetTask {
		return services[i.Version].encodeGet(i.SDKGet(r))
	}
	if r.sends() {
		request, err := i.SDKSend(r)
		if err != nil {
			return nil, err
		}
		return services[i.Version].encodeSend(request)
	}
	params, _ := i.Params(r) // these have only strings and numbers
	request := dynamicpb.NewMessage(input)
	if err := protojson.Unmarshal(params, request); err != nil {
		return nil, err
	}
	return proto.Marshal(request)
}

func (i Interface) decodeGRPC(method Method, data []byte) (*Event, error) {
	decode := services[i.Version].decodeEvent
	if method == GetTask || method == CancelTask {
		decode = services[i.Version].decodeTask
	}
	event, err := decode(data)
	if err != nil {
		return nil, arms.Fail(arms.Malformed, []byte(err.Error()), "not an A2A message")
	}
	return FromSDK(event), nil
}

// ProtoJSON returns the JSON form of one message in the gRPC reply to a method.
func (i Interface) ProtoJSON(method Method, data []byte) ([]byte, error) {
	reply := dynamicpb.NewMessage(i.grpcMethod(method).Output())
	if err := proto.Unmarshal(data, reply); err != nil {
		return nil, err
	}
	spaced, err := protojson.Marshal(reply)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, spaced)
	return compact.Bytes(), err
}

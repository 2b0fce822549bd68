package agent

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	pb03 "github.com/a2aproject/a2a-go/a2apb"
	pb10 "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	rpcstatus "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

const versionHeader = "A2A-Version"

// call is one operation, as each binding spells it.
type call struct {
	// method is the name in JSON-RPC 1.0 and in gRPC, and method03 in JSON-RPC 0.3.
	method, method03 string
	params           json.RawMessage
	// verb, path and query are for REST.
	verb, path string
	query      url.Values
	stream     bool
}

// do returns each message of the reply as JSON, whatever the binding.
func (i Interface) do(c call) ([]json.RawMessage, error) {
	request := probe.Request{Signed: i.Trusted && i.caller.Name == "", Stranger: i.elsewhere || i.caller.noCertificate}
	request.URL = i.address
	for _, header := range []arms.Header{{Name: versionHeader, Value: i.announced}, i.caller.header} {
		if header.Value != "" {
			request.Headers = append(request.Headers, header)
		}
	}
	if i.Binding == GRPC {
		return i.overGRPC(request, c)
	}
	if c.stream {
		request.Headers = append(request.Headers, arms.Header{Name: "Accept", Value: "text/event-stream"})
	}
	request.URL = withQuery(request.URL, i.caller.query)
	if i.Binding == REST {
		return i.overREST(request, c)
	}
	if i.Version == V03 {
		c.method = c.method03
	}
	results, _, err := i.subject.CallRPC(request, c.method, c.params)
	return results, err
}

func withQuery(address *url.URL, more url.Values) *url.URL {
	if len(more) == 0 {
		return address
	}
	query, extended := address.Query(), *address
	maps.Copy(query, more)
	extended.RawQuery = query.Encode()
	return &extended
}

func (i Interface) overREST(request probe.Request, c call) ([]json.RawMessage, error) {
	if i.Version == V03 {
		c.path = "/v1" + c.path
	} else if i.tenant != "" {
		c.path = "/" + url.PathEscape(i.tenant) + c.path
	}
	request.Method, request.URL = c.verb, withQuery(below(request.URL, c.path), c.query)
	if c.verb == http.MethodPost {
		request.Body = c.params
		request.Headers = append(request.Headers, arms.Header{Name: "Content-Type", Value: "application/json"})
	}
	reply, err := i.subject.Do(request)
	if refusal, body := probe.HTTPRefusal(err); refusal != nil {
		var status struct {
			Error struct{ Details []struct{ Reason string } }
		}
		_ = json.Unmarshal(body, &status) // any other body has no reason
		for _, detail := range status.Error.Details {
			if detail.Reason != "" {
				refusal.Reason = detail.Reason
			}
		}
		return nil, refusal
	}
	return messages(reply, err)
}

func messages(reply probe.Reply, err error) (all []json.RawMessage, _ error) {
	for _, message := range reply.Messages {
		all = append(all, message)
	}
	if err == nil && all == nil {
		err = probe.Unreadable("it is empty")
	}
	return all, err
}

// overGRPC goes through the JSON form of each message, which is also the evidence.
func (i Interface) overGRPC(request probe.Request, c call) ([]json.RawMessage, error) {
	task := proto.Message(&pb10.Task{})
	if i.Version == V03 {
		task = &pb03.Task{}
	}
	service := task.ProtoReflect().Descriptor().ParentFile().Services().Get(0)
	method := service.Methods().ByName(protoreflect.Name(c.method))
	input := dynamicpb.NewMessage(method.Input())
	err := protojson.Unmarshal(c.params, input)
	if err == nil {
		request.Body, err = proto.Marshal(input)
	}
	if err != nil {
		return nil, fmt.Errorf("a request that gRPC cannot carry: %w", err)
	}
	request.GRPC, request.Shown = true, c.params
	request.URL = &url.URL{Scheme: i.address.Scheme, Host: i.address.Host, Path: fmt.Sprintf("/%s/%s", service.FullName(), c.method)}
	request.Decode = func(data []byte) ([]byte, error) {
		output := dynamicpb.NewMessage(method.Output())
		if err := proto.Unmarshal(data, output); err != nil {
			return nil, err
		}
		spaced, err := protojson.Marshal(output)
		return probe.Encode(json.RawMessage(spaced)), err
	}

	reply, err := i.subject.Do(request)
	var code codes.Code
	if failure, ok := errors.AsType[*arms.Failure](err); ok && failure.Kind == arms.RPCError {
		if _, scanErr := fmt.Sscanf(failure.Message, "gRPC status %d", &code); scanErr == nil {
			return nil, &probe.Refusal{Code: "gRPC " + code.String(), Reason: grpcReason(reply.Header), Status: failure.Status}
		}
	}
	if refusal, _ := probe.HTTPRefusal(err); refusal != nil {
		return nil, refusal
	}
	return messages(reply, err)
}

// grpcReason reads the details of a refusal that came before any message.
func grpcReason(header http.Header) string {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(header.Get("Grpc-Status-Details-Bin"), "="))
	var status rpcstatus.Status
	if err != nil || proto.Unmarshal(data, &status) != nil {
		return ""
	}
	for _, detail := range status.GetDetails() {
		var info errdetails.ErrorInfo
		if detail.UnmarshalTo(&info) == nil {
			return info.GetReason()
		}
	}
	return ""
}

package message

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
)

// Error is one of the errors of section 5.4.
type Error struct {
	// Reason is its name in a google.rpc.ErrorInfo.
	Reason              string
	jsonrpc, rest, grpc string
}

// The errors that a client can provoke.
var (
	TaskNotFound         = Error{"TASK_NOT_FOUND", "-32001", "404", "NotFound"}
	TaskNotCancelable    = Error{"TASK_NOT_CANCELABLE", "-32002", "400", "FailedPrecondition"}
	UnsupportedOperation = Error{"UNSUPPORTED_OPERATION", "-32004", "400", "FailedPrecondition"}
	VersionNotSupported  = Error{"VERSION_NOT_SUPPORTED", "-32009", "400", "FailedPrecondition"}
	InvalidParams        = Error{"INVALID_PARAMS", "-32602", "400", "InvalidArgument"}
	MethodNotFound       = Error{"METHOD_NOT_FOUND", "-32601", "404", "Unimplemented"}
	ContentNotSupported  = Error{"CONTENT_TYPE_NOT_SUPPORTED", "-32005", "400", "InvalidArgument"}
)

// Code returns an error's code in the interface's binding, such as "-32001", "HTTP 404" or "gRPC NotFound".
func (i Interface) Code(e Error) string {
	switch i.Binding {
	case REST:
		return "HTTP " + e.rest
	case GRPC:
		return "gRPC " + e.grpc
	}
	return e.jsonrpc
}

// RESTReason returns the reason in the body of a REST error, if it has one.
func RESTReason(body []byte) string {
	var reply struct {
		Error struct{ Details []struct{ Reason string } }
	}
	_ = json.Unmarshal(body, &reply) // any other body has no reason
	for _, detail := range reply.Error.Details {
		if detail.Reason != "" {
			return detail.Reason
		}
	}
	return ""
}

// GRPCReason returns the reason in the metadata of a gRPC error, if it has one.
func GRPCReason(metadata http.Header) string {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(metadata.Get("Grpc-Status-Details-Bin"), "="))
	var reply status.Status
	if err != nil || proto.Unmarshal(data, &reply) != nil {
		return ""
	}
	for _, detail := range reply.GetDetails() {
		var info errdetails.ErrorInfo
		if detail.UnmarshalTo(&info) == nil {
			return info.GetReason()
		}
	}
	return ""
}

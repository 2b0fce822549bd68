package message

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
)

// Error is one of the errors of section 5.4. The table there changed between 1.0.0 and 1.0.1, and a server that
// follows either says that it speaks 1.0.
type Error struct {
	// Reason is its name in a google.rpc.ErrorInfo.
	Reason  string
	jsonrpc string
	// rest and grpc hold the code of 1.0.1 and then, if it differs, that of 1.0.0.
	rest, grpc []string
}

var (
	badRequest   = []string{"HTTP 400"}
	notFound     = []string{"HTTP 404"}
	precondition = []string{"gRPC FailedPrecondition"}
	invalid      = []string{"gRPC InvalidArgument"}
	unsupported  = []string{"gRPC FailedPrecondition", "gRPC Unimplemented"}
)

// The errors that a client can provoke.
var (
	TaskNotFound         = Error{"TASK_NOT_FOUND", "-32001", notFound, []string{"gRPC NotFound"}}
	TaskNotCancelable    = Error{"TASK_NOT_CANCELABLE", "-32002", []string{"HTTP 400", "HTTP 409"}, precondition}
	PushNotSupported     = Error{"PUSH_NOTIFICATION_NOT_SUPPORTED", "-32003", badRequest, unsupported}
	UnsupportedOperation = Error{"UNSUPPORTED_OPERATION", "-32004", badRequest, unsupported}
	ContentNotSupported  = Error{"CONTENT_TYPE_NOT_SUPPORTED", "-32005", []string{"HTTP 400", "HTTP 415"}, invalid}
	NoExtendedCard       = Error{"EXTENDED_AGENT_CARD_NOT_CONFIGURED", "-32007", badRequest, precondition}
	ExtensionRequired    = Error{"EXTENSION_SUPPORT_REQUIRED", "-32008", badRequest, precondition}
	VersionNotSupported  = Error{"VERSION_NOT_SUPPORTED", "-32009", badRequest, unsupported}
	InvalidParams        = Error{"INVALID_PARAMS", "-32602", badRequest, invalid}
	MethodNotFound       = Error{"METHOD_NOT_FOUND", "-32601", notFound, []string{"gRPC Unimplemented"}}
)

// Codes returns an error's codes in the interface's binding, such as "-32001", "HTTP 404" or "gRPC NotFound".
// The current one comes first.
func (i Interface) Codes(e Error) []string {
	switch i.Binding {
	case REST:
		return e.rest
	case GRPC:
		return e.grpc
	}
	return []string{e.jsonrpc}
}

// IsOwnCode reports whether a code is one of JSON-RPC that neither it nor A2A defines, and so is the server's own.
func IsOwnCode(code string) bool {
	number, err := strconv.Atoi(code)
	return err == nil && number != -32700 && (number < -32603 || number > -32600) &&
		(number < -32009 || number > -32001)
}

// RESTError returns the status and the reason in the body of a REST error, where it has them.
func RESTError(body []byte) (code int, reason string) {
	var reply struct {
		Error struct {
			Code    int
			Details []struct {
				Type   string `json:"@type"`
				Reason string
			}
		}
	}
	_ = json.Unmarshal(body, &reply) // any other body has neither
	for _, detail := range reply.Error.Details {
		if strings.HasSuffix(detail.Type, "/google.rpc.ErrorInfo") {
			reason = cmp.Or(reason, detail.Reason)
		}
	}
	return reply.Error.Code, reason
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

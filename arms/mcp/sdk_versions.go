package mcp

import (
	"context"
	"encoding/json"
	"reflect"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
)

// The official client is also built against other versions of the SDK, and against any commit
// between them. So whatever v1.2.0 lacks is reached here without being named to the compiler.

// sessionMissing is the text of the SDK's error for a session that the server no longer knows.
const sessionMissing = "session not found"

// Options that later versions added.
type (
	lineLimit    struct{ MaxLineLength int }
	eventLimit   struct{ MaxEventSize int }
	ownRevision  struct{ ProtocolVersion string }
	singleStream struct{ DisableStandaloneSSE bool }
)

// withOptions copies each field of options to the field of that name in target, if this version has one.
func withOptions[T any](target *T, options any) *T {
	_ = json.Unmarshal(encode(options), target) // both are plain structs
	return target
}

func withEventLimit[T any](transport *T) *T { return withOptions(transport, eventLimit{arms.MaxReply}) }

func declaresTasks(capabilities *sdk.ServerCapabilities) bool {
	type extended struct{ Extensions map[string]json.RawMessage }
	return withOptions(&extended{}, capabilities).Extensions[client.TasksExtension] != nil
}

// uncached takes the lifetime from each result. The SDK would answer the next list or
// read from its cache, and a run would time that in place of the server.
func uncached(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if kept, ok := result.(interface{ GetTTLMs() int }); err == nil && ok && kept.GetTTLMs() > 0 {
			reflect.ValueOf(result).Elem().FieldByName("TTLMs").SetInt(0)
		}
		return result, err
	}
}

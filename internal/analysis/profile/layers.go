package profile

import (
	"slices"
	"strings"
)

// Layer is a part of a server's code.
type Layer string

// The layers. Server is bench's own code: the work function and the handlers around it.
const (
	SDK     Layer = "SDK"
	JSON    Layer = "JSON"
	HTTP    Layer = "HTTP"
	Runtime Layer = "runtime"
	Server  Layer = "server"
)

// layerPrefixes holds how the names of each layer's functions start: in Go, in Python and in Node.
// The first match counts, since an SDK's own JSON package is JSON.
var layerPrefixes = []struct {
	layer    Layer
	prefixes []string
}{
	{JSON, []string{
		"encoding/json", "github.com/segmentio/", "github.com/google/jsonschema-go/", "google.golang.org/protobuf/",
		"github.com/modelcontextprotocol/go-sdk/internal/json.",
		"json.", "jsonschema.", "pydantic.", "pydantic_core.", "google.protobuf.",
		"zod:", "ajv:", "@bufbuild/protobuf:",
	}},
	{SDK, []string{
		"github.com/modelcontextprotocol/", "github.com/a2aproject/",
		"mcp.", "mcp_types.", "a2a.",
		"@modelcontextprotocol/", "@a2a-js/",
	}},
	{HTTP, []string{
		"net.", "net/", "crypto/tls.", "golang.org/x/net/", "google.golang.org/grpc",
		"uvicorn.", "starlette.", "sse_starlette.", "h11.", "httpx", "httpcore", "grpc.", "ssl.",
		"asyncio.selector_events._SelectorSocketTransport.",
		"node:_http", "node:http", "node:internal/http", "node:net:", "node:_tls", "node:internal/deps/undici",
		"node:internal/stream_base_commons:", "express:", "router:", "body-parser:", "raw-body:", "hono:", "@hono/",
		"undici:", "@grpc/",
	}},
	{Server, []string{"wirecost/", "wirecost.", "wirecost:"}},
	{Runtime, []string{"runtime.", "internal/runtime/gc", "asyncio.", "anyio.", "node:internal/process/"}},
}

// layerOf returns the layer of a stack's running function. A helper that belongs to
// no layer, such as a system call or a function on strings, counts with its caller.
func layerOf(stack []string) Layer {
	for _, function := range stack {
		if layer := ownLayer(function); layer != "" {
			return layer
		}
	}
	return Runtime
}

func ownLayer(function string) Layer {
	for _, known := range layerPrefixes {
		if slices.ContainsFunc(known.prefixes, func(start string) bool { return strings.HasPrefix(function, start) }) {
			return known.layer
		}
	}
	return ""
}

// sdkCaller returns the SDK's function that is nearest to the running one, or "" if that is in the SDK itself.
func sdkCaller(stack []string) string {
	if at := slices.IndexFunc(stack, func(function string) bool { return ownLayer(function) == SDK }); at > 0 {
		return stack[at]
	}
	return ""
}

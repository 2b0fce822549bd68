// Package mcpgo is the built-in MCP server on mark3labs/mcp-go, with the same tools as the one on the official SDK.
// Bench does not hold it: it is built when an arm has library: mcp-go.
//
// As on that library's first page, a tool's schema is put together from options, nothing checks arguments against
// it, and a result is plain text. A reply is JSON until the tool sends a notification. The build tags
// mcpgo_handshake_only and mcpgo_no_limits leave out what older versions lack.
package mcpgo

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/mark3labs/mcp-go/server"

	"wirecost/arms"
	"wirecost/arms/jobs"
	"wirecost/arms/mcp/catalog"
)

const path = "/mcp"

// Serve makes the server that host.Options describe.
func Serve(host arms.Host) (*arms.Server, error) {
	s := server.NewMCPServer("wirecost", "1", server.WithToolCapabilities(false), server.WithRecovery())
	addTools(s, host.Worker, jobs.NewTable(host))
	if offered := catalog.For(host.Options); offered != nil {
		if err := addCatalog(s, offered); err != nil {
			return nil, err
		}
	}

	mux := http.NewServeMux()
	switch host.Options["transport"] {
	case "stdio":
		pipes := server.NewStdioServer(s)
		workers, _ := strconv.Atoi(host.Options["workers"]) // with zero, the library keeps its own number
		server.WithWorkerPoolSize(workers)(pipes)
		return &arms.Server{Pipes: func(ctx context.Context, input io.ReadCloser, output io.WriteCloser) error {
			return pipes.Listen(ctx, input, output)
		}}, nil
	case "sse":
		mux.Handle("/", server.NewSSEServer(s, append(sseLimits(), server.WithSSEEndpoint(path))...))
	default:
		stateless := server.WithStateLess(host.Options["session"] != "stateful")
		mux.Handle(path, server.NewStreamableHTTPServer(s, append(streamableLimits(), stateless)...))
	}
	return &arms.Server{Handler: mux}, nil
}

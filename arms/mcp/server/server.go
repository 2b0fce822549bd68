// Package server is the built-in MCP server, on the official Go SDK.
//
// It is also built alone against older versions of the SDK. The build tags
// mcp_handshake_only (before v1.7.0) and mcp_no_line_limit (before v1.8.0)
// leave out what those lack.
package server

import (
	"context"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/jobs"
	"wirecost/arms/mcp/catalog"
)

// Path is where the server answers over HTTP.
const Path = "/mcp"

// Serve makes the server that host.Options describe.
func Serve(host arms.Host) (*arms.Server, error) {
	var options mcp.ServerOptions
	if host.Options["tasks"] == "extension" {
		// This is the SDK's own default, spelt out so that the extension can be added.
		options.Capabilities = &mcp.ServerCapabilities{Logging: &mcp.LoggingCapabilities{}} //nolint:staticcheck // as above
	}
	table, structured := jobs.NewTable(host), host.Options["output"] == "structured"
	identity := &mcp.Implementation{Name: "wirecost", Version: "1"}
	server := mcp.NewServer(identity, &options)
	addTools(server, host.Worker, table, structured)
	if offered := catalog.For(host.Options); offered != nil {
		if err := addCatalog(server, offered, structured); err != nil {
			return nil, err
		}
	}
	if host.Options["tasks"] == "extension" {
		if err := addTasks(server, options.Capabilities, table); err != nil {
			return nil, err
		}
	}

	if host.Options["transport"] == "stdio" {
		return &arms.Server{Pipes: func(ctx context.Context, input io.ReadCloser, output io.WriteCloser) error {
			return server.Run(ctx, pipeTransport(input, output))
		}}, nil
	}
	mux := http.NewServeMux()
	mux.Handle(Path, newHandler(server, host.Options))
	return &arms.Server{Handler: mux, Close: func() error {
		for session := range server.Sessions() {
			go session.Close() // Close waits for running jobs, which may take hours
		}
		return nil
	}}, nil
}

func newHandler(server *mcp.Server, options arms.Options) http.Handler {
	if options["transport"] == "sse" {
		return sseHandler(server)
	}
	stateful := options["session"] == "stateful"
	handler := func(plainJSON bool) http.Handler {
		return streamableHandler(server, &mcp.StreamableHTTPOptions{Stateless: !stateful, JSONResponse: plainJSON})
	}
	if options["response"] == "sse" {
		return handler(false)
	}
	return &replyRouter{plain: handler(true), events: handler(false), stateful: stateful}
}

//go:build mcp_handshake_only

package server

import (
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/jobs"
)

func streamableHandler(server *mcp.Server, options *mcp.StreamableHTTPOptions) http.Handler {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
	return http.MaxBytesHandler(handler, arms.MaxRequest)
}

// asker has no way to ask before 2026-07-28, which the work function reports.
func asker(*mcp.CallToolRequest, func(*mcp.CallToolResult)) askFunc { return nil }

// addTasks leaves the extension undeclared, so that a client skips polling.
func addTasks(*mcp.Server, *mcp.ServerCapabilities, *jobs.Table) error { return nil }

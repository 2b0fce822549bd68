//go:build !mcpgo_no_limits

package mcpgo

import (
	"github.com/mark3labs/mcp-go/server"

	"wirecost/arms"
)

func streamableLimits() []server.StreamableHTTPOption {
	return []server.StreamableHTTPOption{server.WithMaxRequestBodyBytes(arms.MaxRequest)}
}

func sseLimits() []server.SSEOption {
	return []server.SSEOption{server.WithSSEMaxRequestBodyBytes(arms.MaxRequest)}
}

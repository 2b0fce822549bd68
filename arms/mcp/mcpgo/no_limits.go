//go:build mcpgo_no_limits

package mcpgo

import "github.com/mark3labs/mcp-go/server"

func streamableLimits() []server.StreamableHTTPOption { return nil }
func sseLimits() []server.SSEOption                   { return nil }

//go:build mcpgo_handshake_only

package mcpgo

import "github.com/mark3labs/mcp-go/mcp"

// asker has no way to ask before 2026-07-28, which the work function reports.
func asker(mcp.CallToolRequest, func(*mcp.CallToolResult)) askFunc { return nil }

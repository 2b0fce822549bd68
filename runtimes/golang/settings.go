package golang

import "wirecost/runtimes"

// Settings are the choices of the Go servers.
var Settings = runtimes.Settings{
	{Protocol: "mcp", Key: "response", QuickStart: "sse", Tuned: "json",
		Code: "&mcp.StreamableHTTPOptions{JSONResponse: true}", OwnPart: "a second handler, if a tool reports progress"},
	{Protocol: "mcp", Key: "output", QuickStart: "structured", Tuned: "text", Former: "text",
		Code: "func(...) (*mcp.CallToolResult, any, error)"},

	{Protocol: "a2a", Key: "store", QuickStart: "sdk", Tuned: "lean",
		Code: "a2asrv.WithTaskStore(store)", OwnPart: "the store"},
}

package golang

import (
	"wirecost/arms"
	"wirecost/runtimes"
)

// mcpGo is the name of mark3labs/mcp-go in a plan.
const mcpGo = "mcp-go"

// Settings are the choices of the Go servers.
var Settings = runtimes.Settings{
	// Where the revision has sessions, the SDK keeps them by default. Without one, it makes a session for each call.
	{Protocol: "mcp", When: withHandshake, Key: "session", QuickStart: "stateful", Tuned: "stateful"},
	{Protocol: "mcp", Key: "response", QuickStart: "sse", Tuned: "json",
		Code: "&mcp.StreamableHTTPOptions{JSONResponse: true}", OwnPart: "a second handler, if tools report progress"},
	{Protocol: "mcp", Key: "output", QuickStart: "structured", Tuned: "text", Former: "text",
		Code: "func work(...) (*mcp.CallToolResult, any, error)"},

	{Protocol: "mcp", Library: mcpGo, When: withHandshake, Key: "session", QuickStart: "stateful", Tuned: "stateful"},
	{Protocol: "mcp", Library: mcpGo, Key: "output", QuickStart: "text", Tuned: "text"},
	{Protocol: "mcp", Library: mcpGo, When: onPipes, Key: "workers", QuickStart: "5", Tuned: "100",
		Code: "server.ServeStdio(s, server.WithWorkerPoolSize(100))"},

	{Protocol: "a2a", Key: "store", QuickStart: "sdk", Tuned: "lean",
		Code: "a2asrv.NewHandler(executor, a2asrv.WithTaskStore(store))", OwnPart: "the store"},
}

// withHandshake picks the arms on revision 2025-11-25, which is all that the official SDK has before v1.7.0.
func withHandshake(config arms.Config) bool {
	return config.Options["version"] == "2025-11-25" || config.Library == "" && runtimes.Older(config.SDK, "v1.7.0")
}

func onPipes(config arms.Config) bool { return config.Options["transport"] == "stdio" }

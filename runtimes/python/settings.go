package python

import (
	"os"
	"path/filepath"
	"strings"

	"wirecost/arms"
	"wirecost/runtimes"
)

// settings gives a line of releases one setup, even where its README has changed, so that its releases compare.
// Where a plain function runs on the event loop, as in mcp 1.x and FastMCP 2, a coroutine buys nothing.
var settings = runtimes.Settings{
	// The first releases do not survive being asked for the newer revision.
	{Protocol: "mcp", When: onV1, Key: "version", QuickStart: "2025-11-25", Tuned: "2025-11-25"},
	{Protocol: "mcp", When: onV1, Key: "session", QuickStart: "stateful", Tuned: "stateful"},
	{Protocol: "mcp", When: onV1, Key: "response", QuickStart: "sse", Tuned: "json",
		Code: "FastMCP(name, json_response=True)"},
	{Protocol: "mcp", When: onV1, Key: "handler", QuickStart: "plain", Tuned: "plain"},
	{Protocol: "mcp", When: before("1.10.0"), Key: "output", QuickStart: "text", Tuned: "text"},

	{Protocol: "mcp", Key: "handler", QuickStart: "plain", Tuned: "async", Former: "async",
		Code: "async def work(text: str) -> str:"},
	{Protocol: "mcp", Key: "response", QuickStart: "sse", Tuned: "json",
		Code: `mcp.run("streamable-http", json_response=True)`},
	{Protocol: "mcp", Key: "output", QuickStart: "structured", Tuned: "text", Former: "text",
		Code: "@mcp.tool(structured_output=False)"},
	{Protocol: "mcp", When: onV2, Key: "tracing", QuickStart: "on", Tuned: "off", Former: "on",
		Code: "mcp.middleware[:] = [m for m in mcp.middleware if not isinstance(m, OpenTelemetryMiddleware)]"},

	{Protocol: "mcp", Library: fastMCP, When: onV1, Key: "session", QuickStart: "stateful", Tuned: "stateful"},
	{Protocol: "mcp", Library: fastMCP, When: before("3.0.0"), Key: "handler", QuickStart: "plain", Tuned: "plain"},
	{Protocol: "mcp", Library: fastMCP, Key: "handler", QuickStart: "plain", Tuned: "async",
		Code: "async def work(text: str) -> str:"},
	{Protocol: "mcp", Library: fastMCP, Key: "response", QuickStart: "sse", Tuned: "json",
		Code: `mcp.run("http", json_response=True)`},
	{Protocol: "mcp", Library: fastMCP, Key: "output", QuickStart: "structured", Tuned: "text",
		Code: "@mcp.tool(output_schema=None)"},
	{Protocol: "mcp", Library: fastMCP, When: onV2, Key: "tracing", QuickStart: "on", Tuned: "off",
		Code: "FASTMCP_TELEMETRY_MODE=off"},

	{Protocol: "a2a", Key: "tracing", QuickStart: "on", Tuned: "off", Former: "off",
		Code: "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED=false"},
	{Protocol: "a2a", Key: "store", QuickStart: "sdk", Tuned: "lean", Code: "InMemoryTaskStore(use_copying=False)"},
}

// onV1 reports whether an MCP arm rests on the official SDK's 1.x line, as FastMCP does before version 4. A
// checkout is known by its files as they are, so that all its refs get the same settings.
func onV1(config arms.Config) bool {
	has := func(path string) bool {
		_, err := os.Stat(filepath.Join(config.SDK, filepath.FromSlash(path)))
		return filepath.IsAbs(config.SDK) && err == nil
	}
	if config.Library == fastMCP {
		slim, _ := os.ReadFile(filepath.Join(config.SDK, "fastmcp_slim", "pyproject.toml"))
		return runtimes.Older(config.SDK, "4.0.0") || has("src/fastmcp") ||
			has("fastmcp_slim") && !strings.Contains(string(slim), "mcp-types")
	}
	return runtimes.Older(config.SDK, "2.0.0") || has("src/mcp/server/fastmcp/server.py")
}

func onV2(config arms.Config) bool { return !onV1(config) }

func before(version string) func(arms.Config) bool {
	return func(config arms.Config) bool { return runtimes.Older(config.SDK, version) }
}

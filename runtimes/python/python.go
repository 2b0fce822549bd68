// Package python installs and starts the Python servers and clients in this folder.
//
// The pinned packages go into a virtual environment. FastMCP, or another version of an SDK, gets a
// second, small environment that holds only what differs, and finds the rest in the first. So two
// arms differ in the SDK and in nothing else, unless that SDK demands it.
//
// The file settings.go holds what the setups differ in. In both, the servers are set up like this:
//
//   - One uvicorn process serves with Starlette, h11 and asyncio. There is no access log, and idle
//     connections stay open. Webhooks are posted with httpx, which is also the bare protocol's
//     client.
//   - A job's wait has a timer of its own, since asyncio on Linux would round it up to a whole
//     millisecond.
//   - With "stack: stdlib", the bare server uses http.server, with a thread for each connection
//     and Nagle's algorithm off.
//   - MCP's tools are typed functions. With "handler: plain", a call that waits or reports progress
//     still goes to a coroutine, as do the tools that start, stop or wake a job.
//   - In revision 2026-07-28 the SDK's default, "response: sse", turns to events only once there is
//     a notification. Where the SDK can, a closed connection cancels its call.
//   - A2A uses DefaultRequestHandler with the SDK's own push sender. Its gRPC is on a second port,
//     which the card names.
//   - The lean store is the SDK's memory store without copying, and unlike Go's it has no bound.
//     The disk store is the SDK's database store, on SQLite with a write-ahead log.
//
// The official MCP client is that of the SDK under the server, with FastMCP too. Clients trace as
// their SDK does by itself.
//
// On the 1.x line a job cannot ask a question. FastMCP before 4, and the first releases of 1.x, may
// refuse a request above 4 MiB and have no setting for that. The function lacks says what is skipped.
// The script scripts/test-python.sh runs the linter and the type checker.
package python

import (
	"embed"
	"path/filepath"
	"regexp"
	"runtime"

	"wirecost/arms"
	"wirecost/runtimes"
)

//go:embed requirements.txt requirements-fastmcp.txt *.py wirecost/*.py wirecost/*/*.py
var source embed.FS

// Runtime is Python.
var Runtime = &runtimes.Runtime{
	Name:        "python",
	Source:      source,
	Interpreter: interpreter,
	Oldest:      "3.11",
	// Python 2 can run this too, so that it is told apart as too old.
	Identify: []string{"-E", "-s", "-c",
		`import sys; print("%d.%d.%d " % sys.version_info[:3] + getattr(sys, "base_prefix", ""))`},

	Libraries: runtimes.Libraries{
		// Streamable HTTP came with mcp 1.8.0.
		{Protocol: "mcp", Package: "mcp", Oldest: "1.8.0", Tested: []string{"1.8.0", "1.30.0", "2.0.0"}},
		{Protocol: "mcp", Name: fastMCP, Package: fastMCP, Oldest: "2.11.0", Tested: []string{"2.14.4"}},
		{Protocol: "a2a", Package: "a2a-sdk", Oldest: "1.0.0", Tested: []string{"1.1.2"}},
	},
	Settings: settings,
	Version:  regexp.MustCompile(`^\d+\.\d[0-9A-Za-z.+-]*$`), // such as 2.0 and 1.1.2rc1

	Install:  install,
	Releases: releases,
	Command:  start,
	Lacks:    lacks,

	GRPCPort: true,
	Layers: runtimes.Layers{
		JSON: []string{"json.", "jsonschema.", "pydantic.", "pydantic_core.", "google.protobuf."},
		SDK:  []string{"mcp.", "mcp_types.", "fastmcp.", "docket.", "opentelemetry.", "a2a."},
		HTTP: []string{"uvicorn.", "starlette.", "sse_starlette.", "h11.", "httpx", "httpcore", "grpc.", "ssl.",
			"asyncio.selector_events._SelectorSocketTransport."},
		Server:  []string{"wirecost."},
		Runtime: []string{"asyncio.", "anyio."},
	},
	Hook: &runtimes.Hook{
		Variable: "PYTHONPATH", Separator: string(filepath.ListSeparator),
		Value: func(dir string) string { return filepath.Join(dir, "wirecost", "hook") },
	},
	BaseImage: "python:3.12-slim",
	Porter:    porter,
}

const interpreter = "python3"

// fastMCP is both the library's name in a plan and its package.
const fastMCP = "fastmcp"

func lacks(config arms.Config, use arms.Use) string {
	tasks := config.Options["tasks"] == "extension"
	switch {
	case config.HTTP2:
		return "uvicorn, as the Python SDKs install it, speaks only HTTP/1.1"
	case (config.Options["version"] == "2026-07-28" || tasks) && onV1(config):
		return "mcp 1.x, which is also under FastMCP before 4, has neither revision 2026-07-28 nor its Tasks extension"
	case config.Library == fastMCP && tasks:
		return "FastMCP has the Tasks extension only with a package and a job queue that bench does not install"
	case config.Library == "" && config.Options["output"] == "structured" && runtimes.Older(config.SDK, "1.10.0"):
		return "before mcp 1.10.0 a tool has no structured output"
	case config.SDKClient && config.Protocol == "mcp" && use.Mode == arms.Streaming &&
		runtimes.Older(config.SDK, "1.9.0"):
		return "before mcp 1.9.0 the client cannot ask for progress"
	case config.SDKClient && tasks && use.Mode == arms.Polling:
		return "the Python client does not poll through the Tasks extension"
	case config.SDKClient && (config.Call != "" || config.Input != nil):
		return "the Python clients call only the work function; leave out call and input"
	}
	return ""
}

// python returns the interpreter of the virtual environment in dir.
func python(dir string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(dir, "env", "Scripts", "python.exe")
	}
	return filepath.Join(dir, "env", "bin", "python")
}

// start has flags that keep out the user's own packages and settings.
func start(dir string) []string {
	return []string{python(dir), "-E", "-s", filepath.Join(dir, "main.py")}
}

package rust

import (
	"wirecost/arms"
	"wirecost/runtimes"
)

var settings = runtimes.Settings{
	{Protocol: "mcp", When: inSession, Key: "response", QuickStart: "sse", Tuned: "sse"},
	{Protocol: "mcp", Key: "response", QuickStart: "json", Tuned: "json"},
	{Protocol: "mcp", Key: "schema", QuickStart: "inline", Tuned: "shared",
		Code: "#[tool_handler(router = self.router)] // an Arc<ToolRouter<Self>>, made once"},
	{Protocol: "mcp", When: func(c arms.Config) bool { return onPipes(c) && pollsPipes(c) },
		Key: "pipes", QuickStart: "blocking", Tuned: "polled", Code: "server.serve(stdio_pipes())"},
	{Protocol: "mcp", When: onPipes, Key: "pipes", QuickStart: "blocking", Tuned: "blocking"},

	{Protocol: "a2a", When: boundsStore, Key: "store", QuickStart: "sdk", Tuned: "lean",
		Code: "InMemoryTaskStore::new().with_terminal_task_limit(100_000)"},
	{Protocol: "a2a", Key: "store", QuickStart: "sdk", Tuned: "sdk"},
}

func inSession(config arms.Config) bool   { return config.Options["session"] == "stateful" }
func onPipes(config arms.Config) bool     { return config.Options["transport"] == "stdio" }
func pollsPipes(config arms.Config) bool  { return !runtimes.Older(config.SDK, "3.6.0") }
func boundsStore(config arms.Config) bool { return !runtimes.Older(config.SDK, "0.6.0") }

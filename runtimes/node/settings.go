package node

import (
	"path/filepath"

	"wirecost/arms"
	"wirecost/runtimes"
)

var settings = runtimes.Settings{
	{Protocol: "mcp", When: onV1, Key: "session", QuickStart: "stateful", Tuned: "stateful"},
	{Protocol: "mcp", When: onV1, Key: "response", QuickStart: "sse", Tuned: "json",
		Code: "new StreamableHTTPServerTransport({ sessionIdGenerator, enableJsonResponse: true })"},
	// The 2.x line replies in plain JSON by itself, but only in the newer revision.
	{Protocol: "mcp", When: withHandshake, Key: "response", QuickStart: "sse", Tuned: "json",
		Code: "new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true })"},
	{Protocol: "mcp", Key: "response", QuickStart: "json", Tuned: "json"},
	{Protocol: "mcp", Key: "schema", QuickStart: "inline", Tuned: "shared", Former: "shared",
		Code: "const inputSchema = z.object({ text: z.string() }); // outside the server's factory"},

	{Protocol: "a2a", Key: "etag", QuickStart: "on", Tuned: "off", Former: "off",
		Code: "app.disable('etag').disable('x-powered-by')"},
	{Protocol: "a2a", Key: "store", QuickStart: "sdk", Tuned: "lean",
		Code: "new DefaultRequestHandler(card, store, executor)", OwnPart: "the store"},
}

// onV1 reports whether an MCP arm rests on the SDK's 1.x line. A checkout is known by its files as they are, so that
// all its refs get the same settings.
func onV1(config arms.Config) bool {
	if filepath.IsAbs(config.SDK) {
		return isV1Source(config.SDK)
	}
	return runtimes.Older(config.SDK, "2.0.0")
}

// isV1Source looks at the version too, since the 2.x repository gives its top folder the name of the 1.x package.
func isV1Source(dir string) bool {
	found, err := readManifest(dir)
	return err == nil && found.Name == mcpV1 && runtimes.Older(found.Version, "2.0.0")
}

func withHandshake(config arms.Config) bool {
	return config.Options["version"] == "2025-11-25" || config.Options["session"] == "stateful"
}

package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"wirecost/arms"
	"wirecost/arms/mcp/catalog"
	"wirecost/arms/mcp/client"
	"wirecost/arms/mcp/server"
)

// Protocol is MCP.
var Protocol = &arms.Protocol{
	Name: "mcp",
	Options: []arms.Option{
		{Key: "version", Values: []string{client.CurrentRevision, client.HandshakeRevision},
			Help: "The protocol's revision. Default: 2026-07-28, or with url, command or sdk the newest offered."},
		{Key: "transport", Values: []string{"http", "stdio", "sse"},
			Help: "Streamable HTTP, the server's standard input and output, or the older HTTP+SSE. On stdio, " +
				"connection: close is skipped. The SSE transport needs the handshake of 2025-11-25 or earlier, " +
				"and of the built-in servers only Go's has it. Default: http."},
		{Key: "session", Values: []string{"stateless", "stateful"}, ServerOnly: true,
			Help: "Whether the HTTP server keeps a session for each client. Sessions imply 2025-11-25. Default: " +
				"by setup, and stateless in 2026-07-28."},
		{Key: "response", Values: []string{"json", "sse"}, ServerOnly: true,
			Help: "The form of an HTTP reply. Streaming always uses SSE. Default: by setup."},
		{Key: "output", Values: []string{"structured", "text"}, ServerOnly: true, Setting: true,
			Help: "Whether tools declare an output type, and so send each result twice. Default: by setup."},
		{Key: "handler", Values: []string{"plain", "async"}, ServerOnly: true, Setting: true,
			Help: "In Python, whether a tool is a plain function or a coroutine. A job of over 10ms is always a " +
				"coroutine. Default: by setup."},
		{Key: "schema", Values: []string{"inline", "shared"}, ServerOnly: true, Setting: true,
			Help: "Whether each request makes the work tool's zod schema in Node, or the router of all tools in " +
				"Rust. Default: by setup."},
		{Key: "pipes", Values: []string{"blocking", "polled"}, ServerOnly: true, Setting: true,
			Help: "In Rust on stdio, whether other threads read and write, or the event loop. Default: by setup."},
		{Key: "tracing", Values: []string{"on", "off"}, ServerOnly: true, Setting: true,
			Help: "In Python, whether the SDK makes OpenTelemetry spans that nothing exports. Default: by setup."},
		{Key: "workers", ServerOnly: true, Setting: true,
			Help: "With mcp-go on stdio, how many calls run at once, up to 100. Default: by setup."},
		{Key: "tasks", Values: []string{"tools", "extension"},
			Help: "Poll through the application's tools, or through the Tasks extension. The extension needs " +
				"2026-07-28, and in Go and Python the wire client. Default: tools."},
		{Key: "tools", ServerOnly: true,
			Help: "How many tools the server lists, up to 1000. The first five are work, start, status, cancel " +
				"and answer; with fewer, the modes that need them are skipped. The rest are like those of an " +
				"office application, and cannot be called. Python defines them as typed functions, and Node with " +
				"zod. With this key, the server also has the resource file:///notes.md and the prompt summarise, " +
				"whose argument is style."},
	},
	Path:        server.Path,
	Resolve:     resolve,
	Offer:       offer,
	OfferAction: offerAction,
	CheckInput:  checkInput,
	Pipes:       onPipes,
	Content:     content,
	Serve:       server.Serve,
	Connect:     connect,
}

func onPipes(config arms.Config) bool   { return config.Options["transport"] == "stdio" }
func overSSE(config arms.Config) bool   { return config.Options["transport"] == "sse" }
func usesTasks(config arms.Config) bool { return config.Options["tasks"] == "extension" }

func resolve(config arms.Config) (arms.Options, error) {
	if err := contradiction(config); err != nil {
		return nil, err
	}
	options := arms.Options{"transport": "http", "tasks": "tools"}
	if !config.Foreign && !onPipes(config) && !overSSE(config) {
		options["session"], options["response"] = "stateless", "json"
	}
	switch {
	case config.Options["session"] == "stateful" || overSSE(config) && !config.Foreign:
		options["version"] = client.HandshakeRevision
	case !config.Foreign && config.SDK == "":
		options["version"] = client.CurrentRevision
	}
	maps.Copy(options, config.Options)
	return options, nil
}

func contradiction(config arms.Config) error {
	const current, handshake = client.CurrentRevision, client.HandshakeRevision
	options, pipes, sse := config.Options, onPipes(config), overSSE(config)
	onlyHTTP := "this is a choice for Streamable HTTP; leave it out with transport: " + options["transport"]
	stateful := options["session"] == "stateful"
	tools, toolsErr := strconv.Atoi(cmp.Or(options["tools"], "1"))
	for _, rule := range []struct {
		broken      bool
		key, reason string
	}{
		{pipes && config.Foreign && !config.Command, "transport",
			"stdio needs a server that bench starts on this machine; give a command, or use transport: http"},
		{toolsErr != nil || tools < 1 || tools > catalog.MaxTools, "tools",
			fmt.Sprint("must be a whole number from 1 to ", catalog.MaxTools)},
		{pipes && config.HTTP2, "transport", "stdio does not use HTTP; leave out http: 2"},
		{(pipes || sse) && options["session"] != "", "session", onlyHTTP},
		{(pipes || sse) && options["response"] != "", "response", onlyHTTP},
		{sse && config.Runtime != "", "transport",
			"of the built-in servers, only the one in Go has the SSE transport; use transport: http or runtime: go"},
		{sse && options["version"] == current, "transport",
			"revision " + current + " has no SSE transport; leave out version, or use transport: http"},
		{sse && usesTasks(config), "tasks", "the Tasks extension needs revision " + current +
			", which has no SSE transport; use tasks: tools or transport: http"},
		{stateful && options["version"] == current, "session",
			"revision " + current + " has no sessions; use version: " + handshake + " or session: stateless"},
		{usesTasks(config) && stateful, "tasks", "the Tasks extension needs revision " + current +
			", which has no sessions; use tasks: tools or session: stateless"},
		{usesTasks(config) && options["version"] == handshake, "tasks",
			"the Tasks extension needs version: " + current + "; use that, or tasks: tools"},
	} {
		if rule.broken {
			return &arms.OptionError{Key: rule.key, Reason: rule.reason}
		}
	}
	return nil
}

func offer(config arms.Config, use arms.Use) arms.Offer {
	asTask := use.Mode == arms.Polling && usesTasks(config)
	switch {
	case onPipes(config) && !use.Reuse:
		return arms.Offer{Skip: "stdio has no connection to close"}
	case asTask && config.SDKClient && config.Runtime == "":
		return arms.Offer{Skip: "the official Go client cannot read a task from the Tasks extension"}
	case asTask || use.Mode == arms.Blocking || use.Mode == arms.Streaming:
		return arms.Offer{Contract: arms.ByProtocol}
	case toolName(config) != workTool || config.Input != nil:
		const reason = " rests on the work function's start tool, which call and input do not describe"
		return arms.Offer{Skip: string(use.Mode) + reason}
	}
	return arms.Offer{Contract: arms.ByApplication}
}

func content(config arms.Config) json.RawMessage {
	if offered := catalog.For(config.Options); offered != nil {
		return encode(offered)
	}
	return nil
}

func toolName(config arms.Config) string { return cmp.Or(config.Call, workTool) }

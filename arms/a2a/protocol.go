package a2a

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"strconv"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/arms/a2a/server"
)

// Protocol is A2A, with a server on the official Go SDK.
var Protocol = &arms.Protocol{
	Name:       "a2a",
	Options:    options,
	Resolve:    resolve,
	Offer:      offer,
	NeedsHTTP2: func(config arms.Config) bool { return config.Options["binding"] == message.GRPC },
	NeedsToken: func(config arms.Config) bool { return config.Options["profile"] == "hardened" },
	Backend:    backend,
	Serve:      server.Serve,
	Connect:    connect,
}

const maxSkills = 1000

var options = []arms.Option{
	{Key: "version", Values: []string{message.V10, message.V03},
		Help: "The protocol's version. Default: 1.0, or the newest in your agent's card."},
	{Key: "binding", Values: []string{message.JSONRPC, message.REST, message.GRPC},
		Help: "The protocol's binding. Default: jsonrpc, or the first in your agent's card."},
	{Key: "store", Values: []string{"sdk", "lean", "disk"}, ServerOnly: true,
		Help: "The task store. The SDK's own copies the whole task on every access, and keeps all. The lean one " +
			"copies no content and keeps the last 100,000 finished tasks; past 256 MiB, it drops those older " +
			"than 10s. The disk one syncs every change to a bbolt file; after a restart, its running tasks have " +
			"failed and the others remain. Default: by setup."},
	{Key: "tracing", Values: []string{"on", "off"}, ServerOnly: true, Setting: true,
		Help: "In Python, whether the SDK makes OpenTelemetry spans, though nothing exports them. Default: by setup."},
	{Key: "etag", Values: []string{"on", "off"}, ServerOnly: true, Setting: true,
		Help: "In Node, whether Express adds ETag and X-Powered-By to every reply. Default: by setup."},
	{Key: "reply", Values: []string{"task", "message"}, ServerOnly: true,
		Help: "Answer with a task, or with a bare message. A message has no steps and no history, and polling and " +
			"push are skipped. Default: task."},
	{Key: "progress", Values: []string{"status", "chunks"}, ServerOnly: true,
		Help: "Report each step as a change of status, or as a chunk appended to an artifact. The result then " +
			"replaces the chunks. Default: status."},
	{Key: "skills", ServerOnly: true, Help: "How many skills the card lists, up to 1000. Default: 1."},
	{Key: "part", Values: []string{"text", "data", "file"},
		Help: "The kind of part that carries the payload. The result always comes back as text. An input decides " +
			"the kind itself. Default: text."},
	{Key: "history",
		Help: "The most messages of a task's history to ask for. Version 0.3 cannot ask for 0 over REST or gRPC."},
	{Key: "backend", Values: []string{"local", "mcp"}, ServerOnly: true,
		Help: "Do the work in the agent, or through an MCP tool call. That call goes to a second process, through " +
			"the official MCP client. Default: local."},
	{Key: "profile", Values: []string{"default", "hardened"}, ServerOnly: true,
		Help: "The SDK as it comes, or with credentials enforced and tasks on disk. Default: default."},
	{Key: "follow", Values: []string{"no", "yes"},
		Help: "Go to another host or port if the card names one. Default: no."},
}

func resolve(config arms.Config) (arms.Options, error) {
	resolved := arms.Options{}
	maps.Copy(resolved, config.Options)
	if resolved["profile"] == "hardened" && resolved["store"] == "" {
		resolved["store"] = "disk"
	}
	for _, option := range options {
		negotiated := option.Key == "version" || option.Key == "binding"
		theirs := config.Foreign && (negotiated || option.ServerOnly)
		if resolved[option.Key] == "" && len(option.Values) > 0 && !theirs && !option.Setting {
			resolved[option.Key] = option.Values[0]
		}
	}
	config.Options = resolved
	if err := contradiction(config, resolved["version"], resolved["binding"]); err != nil {
		return nil, err
	}
	return resolved, nil
}

// contradiction is asked twice: of the plan, and again once a card has settled
// the version and the binding.
func contradiction(config arms.Config, version, binding string) error {
	refuse := func(key, reason string) error { return &arms.OptionError{Key: key, Reason: reason} }
	set := config.Options
	history, historyErr := strconv.ParseInt(set["history"], 10, 32)
	skills, skillsErr := strconv.Atoi(cmp.Or(set["skills"], "1"))
	switch {
	case skillsErr != nil || skills < 1 || skills > maxSkills:
		return refuse("skills", fmt.Sprint("must be a whole number from 1 to ", maxSkills))
	case config.Call != "":
		return refuse("call", "an A2A agent has no tools or methods to choose from; put the request in input")
	case config.Input != nil && set["part"] != "text":
		return refuse("part",
			"input decides the kind of part (a string is text, all else is data); remove one of the two")
	case checkDataPart(config.Input, version) != nil:
		return checkDataPart(config.Input, version)
	case set["profile"] == "hardened" && set["store"] != "disk":
		return refuse("store", "profile: hardened keeps its tasks on disk; remove store, or use profile: default")
	case binding == message.GRPC && config.HTTP2 && !config.Foreign:
		return refuse("http",
			"gRPC always uses HTTP/2, and the built-in agent then serves its card over HTTP/1.1; remove http")
	case set["history"] == "":
		return nil
	case historyErr != nil || history < 0:
		return refuse("history", fmt.Sprintf("must be a whole number from 0 to %d", math.MaxInt32))
	case set["reply"] == "message":
		return refuse("history", "reply: message makes no task, and so no history; remove one of the two")
	case history == 0 && version == message.V03 && (binding == message.REST || binding == message.GRPC):
		return refuse("history",
			"over REST and gRPC, A2A 0.3 cannot tell 0 from unset; use version: 1.0 or binding: jsonrpc")
	}
	return nil
}

func checkDataPart(input []byte, version string) error {
	if input != nil && version == message.V03 && !opensWith(input, '"') && !opensWith(input, '{') {
		const reason = "a data part in A2A 0.3 must be an object; give a string or an object"
		return &arms.OptionError{Key: "input", Reason: reason}
	}
	return nil
}

func opensWith(value []byte, first byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte{first})
}

func offer(config arms.Config, use arms.Use) arms.Offer {
	switch {
	case config.Options["reply"] == "message" && (use.Mode == arms.Polling || use.Mode == arms.Push):
		return arms.Offer{Skip: "reply: message makes no task to follow"}
	case config.SDKClient && config.Options["binding"] == message.GRPC && !use.Reuse:
		return arms.Offer{Skip: "the official gRPC client keeps its connection"}
	}
	return arms.Offer{Contract: arms.ByProtocol}
}

func backend(config arms.Config) *arms.Config {
	if config.Options["backend"] != "mcp" {
		return nil
	}
	return &arms.Config{Protocol: "mcp", Options: arms.Options{}}
}

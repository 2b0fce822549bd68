// Package node installs and starts the Node servers and clients in this folder.
//
// Every installation starts from the lock file. Another version of an SDK then
// replaces only its own packages, so two arms differ in the SDK and in nothing
// else, unless that SDK demands it. No package's install script is run.
//
// MCP's client gets the same version as its server, and @modelcontextprotocol/node one that
// accepts it. The 1.x line is the one package @modelcontextprotocol/sdk, with zod 3 where it needs that.
//
// The file settings.go holds what the setups differ in. In both, the servers are set up like this:
//
//   - One process serves on node:http, and idle connections stay open. Webhooks are posted with
//     fetch, which is also the bare protocol's client.
//   - MCP uses McpServer with zod schemas and no output schema. Without sessions, the SDK builds a
//     server for each request. The Tasks extension is the SDK's own, with its store.
//   - The 1.x line runs on Express, and its jobs cannot ask a question.
//   - A2A uses DefaultRequestHandler with the SDK's own push sender, but without its log line for
//     each callback. The lean store copies no content, and unlike Go's it has no bound.
//
// The function lacks says what is skipped. The SDK's gRPC client takes replies of up to 4 MiB. The
// script scripts/test-node.sh runs the linter and the type checker.
package node

import (
	"context"
	"embed"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wirecost/arms"
	"wirecost/runtimes"
)

//go:embed package*.json *.js server/*.js server/*.cjs client/*.js
var source embed.FS

// Runtime is Node.
var Runtime = &runtimes.Runtime{
	Name:        "node",
	Source:      source,
	Interpreter: interpreter,
	Oldest:      "20.6", // for import.meta.resolve
	// No package holds native code, so the version is all that matters.
	Identify: []string{"--version"},

	Libraries: runtimes.Libraries{
		{Protocol: "mcp", Package: mcpServer, Oldest: "2.0.0", Tested: []string{"2.0.0"}},
		// Streamable HTTP came with 1.10.0, and 1.11.0 is the first that can do every mode.
		{Protocol: "mcp", Package: mcpV1, Oldest: "1.10.0", Tested: []string{"1.11.0", "1.32.3"}},
		{Protocol: "a2a", Package: a2aSDK, Oldest: "1.0.0", Tested: []string{"1.0.1"}},
	},
	Settings: settings,
	Version:  runtimes.SemanticVersion, // npm would take anything else as a range or an address

	Install:  install,
	Releases: releases,
	Command:  start,
	Lacks:    lacks,

	JIT: true,
	Layers: runtimes.Layers{
		JSON: []string{"zod:", "ajv:", "@bufbuild/protobuf:"},
		SDK:  []string{"@modelcontextprotocol/", "@a2a-js/"},
		HTTP: []string{"node:_http", "node:http", "node:internal/http", "node:net:", "node:_tls",
			"node:internal/deps/undici", "node:internal/stream_base_commons:", "express:", "router:", "body-parser:",
			"raw-body:", "hono:", "@hono/", "undici:", "@grpc/"},
		Server:  []string{"wirecost:"},
		Runtime: []string{"node:internal/process/"},
	},
	Hook:      &runtimes.Hook{Variable: "NODE_OPTIONS", Separator: " ", Value: importHook},
	HeapHook:  &runtimes.Hook{Variable: "NODE_OPTIONS", Separator: " ", Value: requireHeap, Suits: runsNode},
	BaseImage: "node:22-slim",
}

const interpreter = "node"

// importHook names the file by a URL, which has no space in it and works with a drive's letter.
func importHook(dir string) string {
	file := strings.TrimPrefix(filepath.ToSlash(filepath.Join(dir, "server", "hook.js")), "/")
	return "--import=" + (&url.URL{Scheme: "file", Path: "/" + file}).String()
}

func requireHeap(dir string) string {
	return "--require " + strconv.Quote(filepath.Join(dir, "server", "heap.cjs"))
}

var nodeProgram = regexp.MustCompile(`^(node(js)?|p?npx|p?npm|yarn|tsx|ts-node|.*\.[cm]?js)(\.exe|\.cmd)?$`)

// runsNode leaves out a Node with the permission model, which would refuse to read the hook.
func runsNode(command []string) bool {
	return nodeProgram.MatchString(filepath.Base(command[0])) &&
		!strings.Contains(strings.Join(command, " "), "-permission")
}

// The SDKs' packages. Since 2.0.0, MCP's server, client and adapter to node:http are packages of their own.
const (
	a2aSDK     = "@a2a-js/sdk"
	mcpV1      = "@modelcontextprotocol/sdk"
	mcpServer  = "@modelcontextprotocol/server"
	mcpClient  = "@modelcontextprotocol/client"
	mcpAdapter = "@modelcontextprotocol/node"
	mcpCore    = "@modelcontextprotocol/core"
)

func lacks(config arms.Config, use arms.Use) string {
	options := config.Options
	fileInOldProtobuf := options["part"] == "file" && options["version"] == "0.3" && options["binding"] != "jsonrpc"
	switch {
	case options["profile"] == "hardened" || options["store"] == "disk":
		return "the Node A2A SDK keeps tasks on disk only through a database, which bench does not install"
	case config.HTTP2 && (config.Protocol == "a2a" || onV1(config)):
		return "this SDK's server rests on Express, which speaks only HTTP/1.1"
	case (options["version"] == "2026-07-28" || options["tasks"] == "extension") && onV1(config):
		return "the SDK's 1.x line has neither revision 2026-07-28 nor its Tasks extension"
	case options["tasks"] == "extension" && use.Mode == arms.Polling && runtimes.Older(config.SDK, "2.6.0"):
		return "before 2.6.0 the SDK has no Tasks extension"
	case config.Protocol == "mcp" && use.Mode == arms.Streaming && runtimes.Older(config.SDK, "1.11.0"):
		return "before 1.11.0 a tool cannot see that its client asks for progress"
	case options["session"] == "stateless" && runtimes.Older(config.SDK, "1.10.2"):
		return "before 1.10.2 a server without sessions refuses every call"
	case !config.SDKClient && fileInOldProtobuf:
		return "over REST and gRPC in A2A 0.3, the wire client puts a file in base64 as the Go SDK does, " +
			"and the Node SDK does not; use version: 1.0 or binding: jsonrpc"
	case !config.SDKClient:
		return ""
	case config.HTTP2:
		return "Node's fetch, as the SDKs use it, speaks only HTTP/1.1"
	case config.Call != "" || config.Input != nil:
		return "the Node clients call only the work function; leave out call and input"
	case options["tasks"] == "extension" && use.Mode != arms.Polling:
		return "the Node MCP client declares the Tasks extension on every call, so it can only poll"
	}
	return ""
}

func start(dir string) []string { return []string{interpreter, filepath.Join(dir, "main.js")} }

// npm runs npm with the user's registry settings, but none that would send packages elsewhere.
func npm(ctx context.Context, job runtimes.Job, dir, command string, args ...string) (string, error) {
	program, err := findNPM()
	if err != nil {
		return "", err
	}
	settings := []string{command, "--global=false", "--ignore-scripts", "--no-audit", "--no-fund",
		"--no-update-notifier", "--loglevel=warn"}
	return job.Run(ctx, dir, program, append(settings, args...)...)
}

// findNPM also looks where Node's installers put npm, for a PATH that has only a link to node.
func findNPM() (string, error) {
	link, _ := exec.LookPath(interpreter) // The installer has found it already.
	node, _ := filepath.EvalSymlinks(link)
	for _, candidate := range []string{"npm", filepath.Join(filepath.Dir(node), "npm")} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("npm is neither on the PATH nor beside %s; install it", node)
}

func install(ctx context.Context, job runtimes.Job) error {
	var replacements []string
	var err error
	switch {
	case job.Checkout != "":
		replacements, err = packCheckout(ctx, job)
	case job.Package != "":
		replacements, err = release(ctx, job)
	}
	if err != nil {
		return err
	}

	job.Progress("downloading and installing its packages with npm")
	command, args := "ci", []string{"--omit=dev"}
	if replacements != nil {
		// The 1.x line is in the lock file for the type checker, and would be left out with it.
		flags := []string{"--package-lock", "--legacy-peer-deps", "--save-prod"}
		command, args = "install", slices.Concat(replacements, args, flags)
	}
	if _, err := npm(ctx, job, job.Dir, command, args...); err != nil {
		return err
	}
	// This shows at once if an SDK lacks something that the servers or clients use.
	job.Progress("loading the servers and clients once")
	_, err = job.Run(ctx, job.Dir, interpreter, "main.js", "load")
	return err
}

// Package rust builds and starts the Rust servers and clients in this folder.
//
// Each server is a program of its own, so that its memory and its start are its own, and the clients are a fourth.
// All are release builds with cargo's defaults, from the lock file. RUSTFLAGS and CARGO_PROFILE_RELEASE_* are heeded,
// and a run names them after the compiler's version. Another version of an SDK replaces only its own crates, unless
// it demands more. Installations share their compiled dependencies.
//
// MCP's client gets the same version as its server. A2A's is numbered apart from the server, and stays as it is pinned.
//
// The file settings.go holds what the setups differ in. In both, the servers are set up like this:
//
//   - They run on axum and tokio's default runtime, with the system's allocator, whose calls are counted. Nagle's
//     algorithm is off, since with it a stream takes 40 ms. TLS is rustls with ring, so without post-quantum keys.
//     Webhooks are posted with reqwest, which is also the bare protocol's client.
//   - MCP has the HTTP settings of its SDK's README: no sessions, and JSON unless a tool reports progress. Tools return
//     text. The Tasks extension is the SDK's own, with its store.
//   - A2A uses DefaultRequestHandler with the SDK's push sender and store. The lean store is the same one with its
//     bound of 100,000 finished tasks, whatever their size. The SDK takes requests of up to 10 MiB, and fails a stream
//     whose reader is 32 events behind.
//
// The MCP client is given a pool of connections, where by itself it would keep none. Its later releases wait for at
// most 16 replies at once. The function lacks says what is skipped, and scripts/test-rust.sh runs clippy.
package rust

import (
	"embed"
	"path/filepath"
	"runtime"

	"wirecost/arms"
	"wirecost/runtimes"
)

//go:embed Cargo.toml Cargo.lock src
var source embed.FS

// Runtime is Rust.
var Runtime = &runtimes.Runtime{
	Name:     "rust",
	Source:   source,
	Compiler: "cargo",
	Oldest:   "1.91", // for a build folder apart from the programs
	Identify: []string{"--version"},

	Variables: variables,
	Libraries: libraries,
	Settings:  settings,
	Version:   runtimes.SemanticVersion, // cargo would take anything shorter as a range
	Manifest:  "Cargo.toml",

	Install:       install,
	Releases:      releases,
	Command:       func(dir string) []string { return []string{filepath.Join(dir, runtimes.ProtocolWord)} },
	ClientCommand: func(dir string) []string { return []string{filepath.Join(dir, clients)} },
	Lacks:         lacks,

	Layers: runtimes.Layers{
		JSON: []string{"serde_json::", "serde_core::", "serde::", "schemars::", "pbjson", "prost::"},
		SDK:  []string{"rmcp::", "a2a_server::", "a2a_pb::", "a2a::types::", "a2a::event::", "a2a::jsonrpc::"},
		HTTP: []string{"axum::", "axum_core::", "hyper::", "hyper_util::", "h2::", "http::header::", "httparse::",
			"reqwest::", "rustls::", "tokio_rustls::"},
		Server: []string{"wirecost::", "http::handle", "http::answer", "http::stream", "mcp::tools::", "mcp::catalog::",
			"a2a::executor::", "a2a::card::"},
		Runtime: []string{"tokio::runtime::scheduler::", "tokio::runtime::io::driver::", "tokio::runtime::time::"},
	},
}

// The SDKs' crates.
const (
	rmcp      = "rmcp"
	a2aServer = "a2a-server-lf"
)

var libraries = runtimes.Libraries{
	// Version 3 changed most of what a server is written with, and from 3.1.1 a tool can read a question's answer.
	{Protocol: "mcp", Package: rmcp, Oldest: "3.1.1", Tested: []string{"3.1.1"}},
	{Protocol: "a2a", Package: a2aServer, Oldest: "0.4.4"},
}

func lacks(config arms.Config, use arms.Use) string {
	options := config.Options
	switch {
	case runtime.GOOS == "windows":
		return "the Rust servers need Linux or macOS"
	case options["version"] == "0.3":
		return "the Rust A2A SDK speaks only version 1.0"
	case options["binding"] == "grpc":
		return "the crate a2a-grpc rests on an older " + a2aServer + " than the pinned one"
	case options["profile"] == "hardened" || options["store"] == "disk":
		return "the Rust A2A SDK keeps tasks only in memory"
	case options["backend"] == "mcp":
		return "the Rust agent holds no MCP client, which would count in its memory and its start"
	case options["store"] == "lean" && !boundsStore(config):
		return "before 0.6.0 the SDK's store has no bound"
	case options["pipes"] == "polled" && !pollsPipes(config):
		return "before 3.6.0 the SDK has no stdio_pipes"
	case options["session"] == "stateful" && options["response"] == "json":
		return "in a session, the Rust MCP SDK always replies with events"
	case config.TLS && use.Mode == arms.Push:
		return "the Rust A2A SDK's push sender takes no certificate, so no Rust server calls webhooks over TLS"
	case !config.SDKClient:
		return ""
	case config.TLS || config.HTTP2:
		return "the Rust clients cannot count their own messages, and bench can only in HTTP/1.1 without TLS"
	case config.Call != "" || config.Input != nil:
		return "the Rust clients call only the work function; leave out call and input"
	}
	return ""
}

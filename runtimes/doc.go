// Package runtimes is the contract between the harness and a language. Each folder below holds the three servers and
// their official clients in one language, and describes them as a [Runtime]. Go's are in arms.
//
// A runtime says only how to fill a folder with its program and how to start it there. The harness does the rest, once
// for all: the cache, git checkouts, progress, the processes and the container image.
//
// # Adding a runtime
//
// Add a folder here, named as the runtime, and one line in internal/registry/runtimelist. Work until package contract
// passes, and then renew the generated files as docs/architecture.md says. The folder python is the example to read
// for an interpreter, and rust for a compiler.
//
// The folder holds one program, which bench starts as "PROGRAM serve PROTOCOL" or "PROGRAM client
// PROTOCOL". The protocol is http, mcp or a2a. The program loads only that protocol's SDK, so that
// the baseline's memory and start-up are its own.
//
// The servers behave as the Go ones do: workloads/work.go is the work function, arms/jobs the job
// table and its webhook, and arms/*/server the methods, tools and card. The baseline runs on the
// HTTP stack that the SDKs use, with the same settings.
//
// # The control connection
//
// The environment variable WIRECOST_CONTROL holds "HOST:PORT PASSWORD". The program connects there
// over TCP, turns off Nagle's algorithm, and sends the password as a JSON string. From then on
// each message is one line of JSON, of up to 128 MiB.
//
//   - Unknown fields are ignored. A missing field or null means zero, false or empty. Times are
//     whole nanoseconds.
//   - When the connection closes, the program exits at once. A server first removes its dir.
//   - A program that cannot start prints the cause on standard error and exits 1. Bench shows the
//     end of that output.
//   - Standard output is for MCP over stdio and nothing else.
//
// # A server
//
// Bench sends a config, and the server answers with a hello once it takes requests. The Go types
// are in internal/server/host.
//
//	{"protocol":"mcp","options":{"transport":"http","version":"2026-07-28"},"dir":"/tmp/wirecost-1"}
//	{"address":"127.0.0.1:40123","runtime":"python 3.11.9","modules":{"mcp":"2.3.0"},"sdk_path":"/…/mcp"}
//
// The config has these fields:
//
//   - options: the arm's protocol options, with their defaults filled in.
//   - listen: HOST:PORT. Empty means a free port on 127.0.0.1.
//   - handicap_ns: busy time that the work function adds to each job.
//   - http2: clients will speak HTTP/2.
//   - content: with the MCP option tools, the tools, resource and prompt to offer, as in
//     arms/mcp/catalog.
//   - dir: a folder for state that should survive a restart.
//   - backend: the URL of the MCP server behind an agent with "backend: mcp".
//   - token and require_token: with the latter, every path outside /.well-known/ answers 401
//     without "Authorization: Bearer TOKEN".
//   - tls: cert and key as base64 of PEM, and mutual. The certificate is its own authority, and
//     names localhost and 127.0.0.1. Use TLS 1.3, and call webhooks with the same certificate.
//
// The hello has these:
//
//   - address: HOST:PORT, or empty on stdio.
//   - grpc_address: only where gRPC has a port of its own. The card names that port too.
//   - runtime: the runtime's name and version.
//   - modules: the version of each package, the protocol's SDK among them, read in the running
//     process.
//   - sdk_path: the folder from which an interpreter loaded the SDK. Bench refuses a server that did
//     not load the SDK that it installed.
//
// After that, bench sends queries, one at a time. Each gets a reading of totals since the start,
// even if it has a field that the server does not know.
//
//	{"reset_peak":true}
//	{"cpu_ns":81000000,"rss_bytes":60000000,"peak_rss_bytes":60000000,"jobs_started":12,"jobs_running":0}
//
// The field cpu_ns is the user and system time of all threads. The query reset_peak starts a new
// span for peak_rss_bytes; on Linux that is writing 5 to /proc/self/clear_refs and reading VmHWM.
// A runtime that counts allocations at no cost adds allocs and alloc_bytes. A query with "held":true
// comes between the stretches of a soak. The server may then collect its garbage, and add live_bytes,
// the memory still in use; without that field, rss_bytes counts.
//
// A query with "profile":{"start":"cpu","dir":"…"} starts a profile of the kind cpu, alloc or heap, and
// one with an empty start ends it. The server then writes PID.json in dir, or nothing for a kind
// that it lacks. The file is a list of {"functions":[…],"samples":3,"amount":12000000}, with the
// running function first and the amount in nanoseconds or bytes. Runtime.Layers sorts the names.
//
// # A client
//
// With "client: sdk", a process in the arm's runtime and SDK version does whole operations and
// times them on its own clock. Bench sets the pace and checks each result; a backlog in the client
// counts as send lag. The bare protocol has no SDK, so its client is the HTTP library that the
// SDKs use.
//
// The client reaches the server through a TCP relay in bench, which adds the arm's rtt and counts
// wire bytes and connections. TLS passes through the relay, so the client counts the messages
// itself. On stdio, the client's standard output and input are the server's input and output,
// through the same kind of relay.
//
// A client whose HTTP library hides its traffic puts "relay_counts":true in its hello, and counts
// only callbacks and stdio. The relay then reads the messages, which takes HTTP/1.1 without TLS.
//
// Bench sends a config, and the client answers once it listens for callbacks. It sends nothing to
// the server yet.
//
//	{"protocol":"a2a","options":{"version":"1.0"},"url":"http://127.0.0.1:40200/","headers":{},"push":true}
//	{"address":"127.0.0.1:40300","runtime":"python 3.11.9","modules":{"a2a-sdk":"1.3.0"},"sdk_path":"…"}
//
// The url is the relay's, or empty on stdio. Whatever the card names, gRPC goes to grpc_target, a
// relay to the server's grpc_address. The headers go with every request. With push, the client
// listens for webhooks at address, over TLS if tls is set, and bench puts a second relay in front
// of that.
//
// Every later request has an id and one of the four fields below, and its reply has the same id.
// Many operations run at once, and replies come in any order.
//
//	"connect":{"timeout_ns":…,"webhook_url":"…"}
//
// The client does the SDK's whole setup: the handshake and tools/list, or the card. The reply has
// the negotiated revision, and in lacks the reason for each mode that cannot be used.
//
//	"operation":{"mode":"polling","job":{"text":"…","work_ms":5,"steps":0},"poll_ns":…,"timeout_ns":…,"reuse":true}
//
// The reply has the text in result, start_ns on the client's monotonic clock, done_ns, and for
// streaming and push first_event_ns.
//
//	"counts":true
//
// The reply has the process's cpu_ns, and in counts the totals of round_trips, events, callbacks,
// request_body_bytes and response_body_bytes.
//
//	"close":true
//
// The client ends its session and replies.
//
// Any reply may instead hold "failure":{"kind":"rpc_error","status":0,"message":"…"}, with a kind
// from arms/failure.go. The client never retries.
//
//   - Times count from just before the first call into the SDK, which includes encoding. They end
//     when the SDK hands over the result, or the event that completes the job. The client then
//     reads a stream to its end before it replies, so that the connection is kept.
//   - Polling starts the job, and waits poll_ns after each reply before it asks again.
//   - Push gives the server the URL webhook_url/OPERATION_ID and a token, and ends at the callback
//     that completes the job. If no callback held the result, the client asks for it once, on the
//     clock.
//   - Without reuse, each request has "Connection: close" and a connection of its own.
//   - A round trip is a request from the client, an event is one message of a stream, and a
//     callback's body counts as response bytes. On stdio, a round trip is a line written, bodies
//     are lines without their ends, and a streamed call's notifications and result are events.
//
// In Go, the client is such a process once a plan has an arm with both sdk and "client: sdk".
// Every official client of a built-in Go server in that plan then is one, so that the relay's time
// is on both sides. Before go-sdk v1.8.0, it cannot be told which version to ask for.
package runtimes

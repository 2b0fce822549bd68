// Package arms is the contract between the harness and a protocol.
//
// A protocol supplies a server around the work function and a client that
// turns single calls into requests. The harness does the rest, once for all:
// sockets, clocks, byte counts, the polling loop and the wait for a callback.
// What differs between two arms is then the protocol and nothing else.
//
// The package imports only the standard library and the work function, because
// servers are also built alone, against other versions of their SDKs.
//
// # Adding a protocol
//
// A protocol is one package below this one, and one line in internal/registry/registry.go. Start
// from examples/plain, a whole protocol with blocking calls, which a test registers and runs.
// Package arms/http adds the other three modes. To measure a server in another language that
// speaks a known protocol, see package workloads instead.
//
// A [Protocol] has a name and three functions. Offer says for each mode whether the protocol gives
// it, the application builds it, or why it is skipped. Serve returns a handler that calls the
// host's work function. Connect does the one-time setup and returns a [Client], whose methods
// serve the modes:
//
//	blocking    Call
//	polling     Start, Status
//	streaming   Stream
//	push        Start with a webhook, Callback
//
// Each method makes one request through [Link], and turns the reply into an [Update]. Report a bad
// reply with [Fail] and its kind. Never retry, sleep or judge the result. For scripts and mixes,
// the client must also be a [StepClient].
//
// Options adds arm keys, and Resolve refuses combinations that contradict each other. After
// changing them, renew the generated files as docs/architecture.md says. For the arm key sdk, keep
// the server in a package of its own and list it in runtimes/golang.
//
// The harness supplies TLS, HTTP/2, bearer tokens, the simulated distance, url and command arms,
// every report and Kubernetes. If the protocol has no tasks, arms/jobs has a job table and a
// webhook sender. Package arms/jsonrpc has the JSON-RPC envelope.
//
// The tests in runtimes/contract take every registered protocol through its options and modes, and
// expect a default arm to offer all four. Package internal/drive/armtest runs an arm inside a test
// of your own.
//
// Be fair: set the server up as a competent user of its SDK would. Where a default is costly, make
// it an option, so that users can tell the protocol's cost from the default's.
package arms

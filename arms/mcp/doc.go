// Package mcp plugs the Model Context Protocol into the harness.
//
// This package holds the plan's options and turns the four modes into tool
// calls. Those go through one of two clients: the thin one in package client,
// or the official Go SDK. Package server is the built-in server, and package mcpgo the
// same on another library.
//
// # The work function as tools
//
// A server with the work function speaks revision 2026-07-28 or 2025-11-25, and lists the tool
// work. Package workloads describes its arguments. The built-in one answers at /mcp.
//
//   - Blocking calls work. The result is one text content. Several texts count as a line each, and
//     without any, structuredContent counts as JSON. A typed tool may give {"result": TEXT}.
//   - Streaming calls work with _meta.progressToken.
//   - Polling calls the tool start, and then status with {"job": ID}. Their text is a status as
//     JSON, as package arms/http describes it. With "tasks: extension", work returns a task
//     instead, and tasks/get follows.
//   - Push calls start with a webhook, and callbacks are those of package arms/http.
//
// Without start and status, polling and push are skipped. A call with a progress token gets a
// notification for each change, whose progress counts from 1:
//
//	{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":3,"progress":1,"message":"submitted"}}
//	{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":3,"progress":2,"message":"working"}}
//
// # Cancelling and asking
//
// A plain call is cancelled by closing its request on 2026-07-28, and by notifications/cancelled
// in a session, on stdio or on the SSE transport. If it asks a question, it returns inputRequests,
// and the call with the answer begins the job again.
//
// A job from start is cancelled with the tool cancel. The tool status shows its question, and
// answer resumes it. In the Tasks extension, those are tasks/cancel, tasks/get and tasks/update.
//
// The built-in server keeps jobs and tasks in memory, the latest 100,000 finished ones included. A
// task's lastUpdatedAt is when a request first saw its state. One SDK server serves all requests,
// and neither client opens the optional GET stream to it.
//
// # Steps of a script
//
// The step connect is server/discover or the handshake, and lists nothing. The steps list, call,
// read and prompt are tools/list over all pages, tools/call, resources/read and prompts/get. The
// step close is the DELETE that ends a session, and sends nothing without one.
package mcp

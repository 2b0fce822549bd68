// Package workloads holds what is measured: the one work function that every
// server wraps, and the built-in plans. The function does next to nothing, so
// that whatever a call costs beyond its waiting time is the protocol's.
//
// # Writing a server in any language
//
// A server that has the work function can be measured beside the built-in ones, as a command or
// url arm. They all do the same work, so the difference is the cost of the protocol, the SDK and
// the runtime. The folder examples/js has such a server:
//
//	npm ci --prefix examples/js
//	bench run examples/js/plan.yaml
//
// The function has four arguments. Those at their default are left out on the wire.
//
//   - text has up to 16 MiB. A run sends only ASCII letters, digits and hyphens.
//   - work_ms is how long to wait, without holding up other jobs. Cancelling stops the wait. The
//     default is 0.
//   - steps is the number of progress events. Step n is due n × work_ms / (steps + 1) after the
//     start. The default is 0.
//   - ask makes the job ask "Go on?" half-way, and add a colon and the answer to its result. Only
//     bench check sets it.
//
// The text hello-world gives the result processed:hello-world:11, where 11 is its length in bytes.
//
// In streaming and push, every server reports the same changes: submitted, working, working again
// for each step, and completed with the result. Bench checks the result and only counts the rest,
// so a server that reports less looks cheaper than it is.
//
// The comments of the packages arms/http, arms/mcp and arms/a2a give each protocol's messages, and
// the first has a whole server in Python. This shows any message of a built-in server in full:
//
//	bench wire a2a,binding=rest --mode push --work 100ms --steps 1
//
// # Keeping it fair
//
//   - Set no timer when work_ms is 0, or the runtime's shortest timer passes for the protocol's
//     cost.
//   - Keep connections, and turn Nagle's algorithm off, or the run warns of dials or of latencies
//     near 40 ms.
//   - Flush each event, or the first event comes only with the result.
//   - Write no log line for each request and use no debug mode, or the logger is measured.
//   - Allow requests as large as the payload, or they fail with 413.
//   - Let push reach loopback, or every push times out.
//   - Give a just-in-time compiler a long warmup, or the run measures cold code.
package workloads

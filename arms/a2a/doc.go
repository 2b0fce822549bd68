// Package a2a is the Agent2Agent arm: versions 1.0 and 0.3 over JSON-RPC, REST
// and gRPC. Its clients know nothing of a server but its card, so the built-in
// agent is measured in the same way as anyone else's.
//
// The setup fetches the card and picks one of its interfaces. One client then turns jobs into requests, over either
// of two transports: the harness's link or the official SDK. Package message says what the requests and replies look
// like, and package server is the built-in agent.
//
// # The work function as an agent
//
// An agent with the work function serves a card at /.well-known/agent-card.json, with the
// capabilities streaming and pushNotifications. The text is the message's first part. The other
// arguments, which package workloads describes, are the message's metadata:
//
//	{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"01a2af08",
//	  "role":"ROLE_USER","parts":[{"text":"hello-world"}],"metadata":{"work_ms":200,"steps":1}}}}
//
// With "part: data" the part is {"data": {"text": TEXT}}, and with "part: file" it holds the
// text's bytes. One executor serves all four modes. It publishes:
//
//  1. The task, submitted, with the message in its history.
//  2. A status update to working, and one more for each step.
//  3. An artifact update whose one text part is the result.
//  4. A status update to completed.
//
// The modes use these methods, given for 1.0 and then for 0.3:
//
//   - Blocking uses SendMessage, or message/send.
//   - Polling adds returnImmediately and goes on with GetTask, or adds "blocking: false" and goes
//     on with tasks/get.
//   - Streaming uses SendStreamingMessage, or message/stream.
//   - Push starts as polling does, with a taskPushNotificationConfig or a pushNotificationConfig.
//     The webhook has both a token and bearer authentication, and a callback may bring either.
//
// Cancelling stops the work and publishes the state canceled. A job with ask stops in
// input-required, with "Go on?" as its status message, and the next message on that task answers
// it. That starts a new execution, so the work begins again. With "backend: mcp", the agent asks
// before it calls the tool.
//
// Required extensions are named in A2A-Extensions, or in X-A2A-Extensions for 0.3. The setup also
// revalidates the card by its ETag, and leaves that request out of its total.
package a2a

name: variants
description: Every binding, version and kind of session, in all four modes
rounds: 10
arms:
  - http
  # gRPC rides on HTTP/2, whose client costs more: this is its baseline.
  - {name: http-2, protocol: http, http: "2"}
  - {name: mcp, protocol: mcp}
  - {name: mcp-json, protocol: mcp, response: json}
  - {name: mcp-tasks, protocol: mcp, tasks: extension}
  - {name: mcp-stdio, protocol: mcp, transport: stdio}
  - {name: mcp-2025-stateless, protocol: mcp, version: "2025-11-25", session: stateless}
  - {name: mcp-2025-stateful, protocol: mcp, version: "2025-11-25", session: stateful}
  - {protocol: a2a, version: "1.0", binding: jsonrpc}
  - {protocol: a2a, version: "1.0", binding: rest}
  - {protocol: a2a, version: "1.0", binding: grpc}
  - {protocol: a2a, version: "0.3", binding: jsonrpc}
  - {protocol: a2a, version: "0.3", binding: rest}
  - {protocol: a2a, version: "0.3", binding: grpc}
scenarios:
  - {name: short, rate: serial}
  # All arms share this window, and a polled job takes up to 7 ms of CPU.
  - name: long
    mode: [polling, streaming, push]
    rate: 8
    work: 225ms
    jitter: 50ms
    poll: 50ms
    duration: 2s

# Run `npm ci` in this folder first. Commands run here, wherever bench is started.
name: js
description: The official JavaScript SDKs beside the Go ones
rounds: 6
arms:
  - protocol: http
  - {protocol: mcp, name: mcp-go}
  - {protocol: mcp, name: mcp-js, command: [node, mcp.js, "{{port}}"], path: /mcp}
  - {protocol: mcp, name: mcp-go-stdio, transport: stdio}
  - {protocol: mcp, name: mcp-js-stdio, transport: stdio, command: [node, mcp.js, stdio]}
  - {protocol: a2a, name: a2a-go}
  - {protocol: a2a, name: a2a-js, command: [node, a2a.js, "{{port}}"]}
scenarios:
  # Each round has fresh processes, and Node compiles its hot code only after many calls.
  - name: short
    rate: 100
    warmup: 10s
    duration: 3s
  - name: long
    mode: [blocking, polling, streaming, push]
    rate: 20
    work: 200ms
    jitter: 50ms
    steps: 2
    poll: 50ms
    warmup: 1s
    duration: 2s

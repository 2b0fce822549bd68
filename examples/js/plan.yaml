# Run `npm ci` in this folder first. Commands run here, wherever bench is started.
name: js
description: An MCP server in JavaScript beside the one in Go
rounds: 6
arms:
  - protocol: http
  - {protocol: mcp, name: mcp-go}
  - {protocol: mcp, name: mcp-js, command: [node, mcp.js, "{{port}}"], path: /mcp}
  - {protocol: mcp, name: mcp-go-stdio, transport: stdio}
  - {protocol: mcp, name: mcp-js-stdio, transport: stdio, command: [node, mcp.js, stdio]}
scenarios:
  # Each round has fresh processes, and Node compiles its hot code only after many calls.
  - name: short
    rate: 100
    warmup: 10s
    duration: 3s
  - name: long
    mode: [blocking, streaming]
    rate: 20
    work: 200ms
    jitter: 50ms
    steps: 2
    warmup: 1s
    duration: 2s

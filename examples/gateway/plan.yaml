# Needs nginx, and bench on PATH or its absolute path in $BENCH. See docs/gateway.md.
name: gateway
description: The built-in MCP server direct, through nginx, and through an nginx that buffers
rounds: 6
arms:
  - {protocol: mcp, name: direct}
  - {protocol: mcp, name: nginx, command: [./gateway.sh, "{{port}}", mcp], path: /mcp}
  - {protocol: mcp, name: nginx-buffered, command: [./gateway.sh, "{{port}}", mcp], path: /buffered/mcp}
scenarios:
  - name: short
    rate: 100
    connection: [reuse, close]
  - name: stream
    mode: streaming
    rate: 20
    work: 1s
    steps: 4
    duration: 2s

# Measures one server direct and through a real nginx. See docs/networks.md.
# Needs nginx 1.19.5 or later, bash, and bench on PATH or its absolute path in $BENCH.
# It needs no root and listens only on loopback.
#
# For each gateway arm, gateway.sh starts bench serve and an nginx, afresh in each round. The arm's CPU time
# and memory include both. To try another protocol, change mcp in both protocol and command.
#
# In the scenario stream, all three arms succeed and finish at about the same time. Only the time to the
# first event tells them apart. nginx-buffered also dials the server for each request, so its overhead in
# the scenario short is not that of buffering alone.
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

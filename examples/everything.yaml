# A server that someone else wrote, called through a tool of its own. Start it first:
#
#   cd examples/js/everything && npm ci && npm start
name: everything
description: The echo tool of MCP's reference server, beside the built-in servers
rounds: 6
arms:
  - protocol: http
  - {protocol: mcp, name: built-in, session: stateful}
  - protocol: mcp
    name: everything
    url: http://127.0.0.1:3001/mcp
    call: echo
    input: {message: "{{text}}"}
    expect: "Echo: {{text}}"
scenarios:
  - name: short
    rate: 50
    connection: [reuse, close]

name: sessions
description: A conversation of 1, 10 and 100 calls in each protocol, with its setup, cold and warm
rounds: 7
duration: 300ms
arms:
  - {name: http, protocol: http}
  - {name: mcp, protocol: mcp}
  - {name: mcp-stateful, protocol: mcp, session: stateful}
  # A process on stdio has one session, so this arm has no warm cells.
  - {name: mcp-stdio, protocol: mcp, transport: stdio}
  - {name: a2a, protocol: a2a}
# One conversation follows another, so that none waits for the CPU behind a second.
scenarios:
  # A new client meets a server that is running.
  - name: warm-1
    rate: max
    concurrency: 1
    script: [connect, call, close]
  - name: warm-10
    rate: max
    concurrency: 1
    script: [connect, {name: call, repeat: 10}, close]
  - name: warm-100
    rate: max
    concurrency: 1
    script: [connect, {name: call, repeat: 100}, close]
  # Each conversation starts its own server.
  - name: cold-1
    rate: max
    concurrency: 1
    script: [start, connect, call, close]
  - name: cold-10
    rate: max
    concurrency: 1
    script: [start, connect, {name: call, repeat: 10}, close]
  - name: cold-100
    rate: max
    concurrency: 1
    script: [start, connect, {name: call, repeat: 100}, close]

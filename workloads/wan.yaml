name: wan
description: The three protocols with TLS over a simulated round trip of 40 ms
rounds: 6
arms:
  # The baseline is on the same link, so an overhead is still the protocol's alone.
  - {name: http, protocol: http, tls: on, rtt: 40ms}
  - {name: mcp, protocol: mcp, tls: on, rtt: 40ms}
  - {name: a2a, protocol: a2a, tls: on, rtt: 40ms}
  # These two come out below the baseline, by what TLS and the distance cost.
  - {name: http-no-tls, protocol: http, rtt: 40ms}
  - {name: http-no-rtt, protocol: http, tls: on}
scenarios:
  - name: short
    rate: 25
    connection: [reuse, close]
    duration: 3s
  - name: long
    mode: [blocking, polling, streaming, push]
    rate: 10
    work: 500ms
    jitter: 100ms
    poll: 200ms
    duration: 1500ms

name: study-python
description: The published study's short job in Python, on its own SDK versions
rounds: 10
duration: 2s
# At 100 calls a second, one Python agent keeps about half a core busy. So each arm runs with the baseline alone.
group: 2
runtimes: [python]
arms:
  # This baseline runs on the HTTP stack that the SDKs use. The study's own is the next.
  - http
  - {protocol: http, stack: stdlib}
  # The study set these up as the quick starts do: a plain typed function, replies as SSE, the default store,
  # and tracing left on.
  - {protocol: mcp, sdk: 2.0.0}
  - {protocol: a2a, version: "0.3", sdk: 1.1.2}
  - {protocol: a2a, version: "1.0", sdk: 1.1.2}
scenarios:
  - {name: short-50, rate: 50, concurrency: 8, connection: [reuse, close], payload: 11B}
  - {name: short-100, rate: 100, concurrency: 16, connection: [reuse, close], payload: 11B}

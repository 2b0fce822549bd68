name: long
description: Job length against poll interval, beside streaming and push
rounds: 6
arms: [http, mcp, a2a]
scenarios:
  # The jitter spans whole poll intervals, so jobs end evenly between two polls.
  - name: long
    mode: [polling, streaming, push]
    rate: 20
    work: [150ms, 500ms, 1500ms]
    jitter: 100ms
    poll: [50ms, 100ms, 200ms]
    duration: 750ms

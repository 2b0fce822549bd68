name: quick
description: The three protocols on a short and a long job, in all four modes
rounds: 6
arms: [http, mcp, a2a]
scenarios:
  # The overheads that people quote come from here, so it gets most of the time.
  - name: short
    rate: 100
    connection: [reuse, close]
    duration: 2s
  # The jitter spans whole poll intervals, so jobs end evenly between two polls,
  # and the median job ends half-way between two.
  - name: long
    mode: [blocking, polling, streaming, push]
    rate: 40
    work: 225ms
    jitter: 50ms
    poll: 50ms
    duration: 475ms

name: study
description: The conditions of the published Python study, with its 15 s job
rounds: 10
duration: 3500ms
group: 5
# The study set its servers up as the quick starts do: typed tools, replies as SSE, the default store.
arms:
  - http
  - mcp
  - {protocol: a2a, version: "0.3"}
  - {protocol: a2a, version: "1.0"}
scenarios:
  - {name: short-50, rate: 50, concurrency: 8, connection: [reuse, close], payload: 11B}
  - {name: short-100, rate: 100, concurrency: 16, connection: [reuse, close], payload: 11B}
  # The study ran this job without load. Its jobs overlap here, to save time.
  # Without jitter, the last poll would always come just after the job has ended.
  - name: long
    mode: [blocking, polling, streaming, push]
    rate: 10
    work: 15s
    jitter: 500ms
    poll: 1s
    duration: 1s

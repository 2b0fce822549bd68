name: gate
description: The paths through an SDK, in short rounds; bench gate adds the SDK's own client
# Servers differ more from one start to the next than within a round, so many short rounds decide soonest.
rounds: 6
max_time: 160s
control: false
duration: 400ms
warmup: 100ms
arms: [mcp, mcp]
scenarios:
  - name: short
    rate: 125
  # A larger payload would take so long that a millisecond more stayed under the threshold.
  - name: large
    payload: 64KiB
    rate: 25
    duration: 640ms
    warmup: 120ms
  # With no work to wait for, the time of each progress event shows in the result.
  - name: progress
    mode: streaming
    steps: 4
    rate: 100
  # The job ends well before the first poll, so that every operation makes the same requests.
  - name: poll
    mode: polling
    work: 2ms
    poll: 6ms
    rate: 60
    duration: 300ms
  - name: session
    script: [connect, list, close]
    rate: 80
    duration: 500ms

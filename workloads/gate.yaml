name: gate
description: The paths through an SDK, one call at a time; bench gate adds the SDK's own client
# Servers differ more from one start to the next than within a round, so many short rounds decide soonest.
rounds: 6
max_time: 160s
control: false
arms: [mcp, mcp]
scenarios:
  - {name: short, rate: serial}
  # A larger payload would take so long that a millisecond more stayed under the threshold.
  - {name: large, rate: serial, payload: 64KiB}
  # With no work to wait for, the time of each progress event shows in the result.
  - {name: progress, rate: serial, mode: streaming, steps: 4}
  # The job ends well before the first poll, so that every operation makes the same requests.
  - {name: poll, rate: serial, mode: polling, work: 2ms, poll: 6ms}
  - {name: session, rate: serial, script: [connect, list, close]}

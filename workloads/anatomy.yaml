name: anatomy
description: From each SDK's quick start to a tuned server, one setting at a time
rounds: 10
# One window for all of a runtime's arms, so that every step is paired in time.
# At this rate, even Python's calls seldom overlap.
group: 12
arms:
  - http
  - {protocol: mcp, setup: steps}
  - {protocol: a2a, setup: steps}
scenarios:
  - name: short
    rate: 25
    duration: 8s
    warmup: 1s

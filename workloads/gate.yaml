name: gate
description: The paths through a server, and the loads that have shown regressions; bench gate fits them to its arms
# Servers differ more from one start to the next than within a round, so many short rounds decide soonest.
rounds: 4
max_time: 4m
control: false
arms: [mcp, mcp]
scenarios:
  - {name: short, rate: serial}
  # A larger payload would take so long that a millisecond more stayed under the threshold.
  - {name: large, rate: serial, payload: 64KiB, duration: 400ms}
  # With no work to wait for, the time of each progress event shows in the result.
  - {name: progress, rate: serial, mode: streaming, steps: 4}
  # The job ends well before the first poll, so that every operation makes the same requests.
  - {name: poll, rate: serial, mode: polling, work: 2ms, poll: 6ms, duration: 300ms}
  - {name: session, rate: serial, script: [connect, list, close]}
  # These four show costs that grow by multiples. A round has few of their calls, so their threshold is wide.
  - {name: catalog, rate: serial, options: {tools: 300, skills: 300}, threshold: 25%}
  - {name: huge, rate: serial, payload: 4MiB, options: [{}, {transport: stdio}], warmup: 0, threshold: 25%}
  - {name: chunks, rate: serial, mode: streaming, steps: 1000, options: {progress: chunks}, warmup: 0, threshold: 25%}
  - {name: burst, rate: serial, burst: 8, work: 10ms, duration: 400ms, threshold: 25%}
  # The round's own servers have just put the files into the system's cache.
  - {name: start, rate: serial, script: [start, connect, call], warmup: 0}
  # These are not timed. A store that keeps tasks or abandoned sessions would hide a small leak beside it, so each
  # kind of client has a soak of its own.
  - {name: idle, rate: serial, idle: 1500ms, duration: 10ms, warmup: 0}
  - {name: soak, rate: serial, soak: 300ms, duration: 10ms, options: [{}, {session: stateful}]}
  - name: soak visits
    script: [connect, list, call, close]
    rate: serial
    soak: 300ms
    duration: 10ms
    options: [{}, {session: stateful}]
  # One client leaves as soon as it has asked, and one while the server is at work.
  - name: soak leaving
    script: [connect, {hang_up: 1us}, {hang_up: 1ms}, call, abandon]
    rate: serial
    soak: 300ms
    duration: 10ms
    options: [{}, {session: stateful}]

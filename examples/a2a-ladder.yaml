name: a2a-ladder
description: From bare JSON-RPC to A2A with the official client, one step at a time
rounds: 10
ladder: true
# One window for all six, so that every step is paired in time.
group: 6
arms:
  - http
  - {name: a2a-message, protocol: a2a, store: lean, reply: message}
  - {name: a2a-task, protocol: a2a, store: lean}
  - {name: a2a-sdk-store, protocol: a2a}
  - {name: a2a-sdk-client, protocol: a2a, client: sdk}
scenarios:
  - name: short
    rate: 50
    duration: 6s
    warmup: 1s

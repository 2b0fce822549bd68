name: payloads
description: Payloads from 11 B to 1 MiB, for fixed bytes and bytes per payload byte
rounds: 6
arms: [http, mcp, a2a]
scenarios:
  # One low rate for all sizes: at 1 MiB an operation must still end before the
  # next arm's is due, and A2A's default store keeps every payload.
  - name: payloads
    rate: 3
    payload: [11B, 1KiB, 16KiB, 128KiB, 1MiB]
    duration: 3s

name: one-call
description: One short call at a gentle rate, for a server of your own in --arm
rounds: 6
control: false
arms: [mcp]
scenarios:
  - name: call
    rate: 20
    duration: 2s

name: profile
description: Short calls as fast as a server takes them, which gives a profile many samples
rounds: 6
control: false
arms: [mcp]
scenarios:
  - {name: short, rate: max, concurrency: 4, duration: 2s}

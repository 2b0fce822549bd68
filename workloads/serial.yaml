name: serial
description: The work in one small call, taken in turn on one core; tells a percent in seconds
arms: [http, mcp, a2a]
scenarios:
  - {name: short, rate: serial}

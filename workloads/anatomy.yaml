name: anatomy
description: From each SDK's quick start to a tuned server, one setting at a time
arms:
  - http
  - {protocol: mcp, setup: steps}
  - {protocol: a2a, setup: steps}
scenarios:
  - {name: short, rate: serial}

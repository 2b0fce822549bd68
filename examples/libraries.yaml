name: libraries
description: What MCP's 2.x SDKs cost against 1.x, and FastMCP and mcp-go against the official ones
rounds: 6
control: false
arms:
  - {protocol: mcp, name: official-go}
  - {protocol: mcp, name: mcp-go, library: mcp-go}
  # The first arm in each runtime is its baseline.
  - {protocol: mcp, name: python-1, runtime: python, sdk: 1.28.1}
  - {protocol: mcp, name: python-2, runtime: python}
  - {protocol: mcp, name: fastmcp, runtime: python, library: fastmcp, baseline: python-2}
  - {protocol: mcp, name: node-1, runtime: node, sdk: 1.32.3}
  - {protocol: mcp, name: node-2, runtime: node}
scenarios:
  - {name: short, rate: serial, duration: 1s}

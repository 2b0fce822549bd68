name: sdks
description: Each SDK and library as it comes and tuned, against bare JSON-RPC in its own language
rounds: 6
control: false
arms:
  - {protocol: http}
  - {protocol: mcp, name: mcp, sdk: latest}
  - {protocol: mcp, name: mcp-tuned, sdk: latest, setup: tuned}
  # Over HTTP, this library has nothing to tune.
  - {protocol: mcp, name: mcp-go, sdk: latest, library: mcp-go}
  - {protocol: a2a, name: a2a, sdk: latest}
  - {protocol: a2a, name: a2a-tuned, sdk: latest, setup: tuned}

  - {protocol: http, runtime: python}
  - {protocol: mcp, runtime: python, name: mcp-python, sdk: latest}
  - {protocol: mcp, runtime: python, name: mcp-tuned-python, sdk: latest, setup: tuned}
  - {protocol: mcp, runtime: python, name: mcp-1-python, sdk: 1.30.0}
  - {protocol: mcp, runtime: python, name: fastmcp-python, sdk: latest, library: fastmcp}
  - {protocol: mcp, runtime: python, name: fastmcp-tuned-python, sdk: latest, library: fastmcp, setup: tuned}
  - {protocol: a2a, runtime: python, name: a2a-python, sdk: latest}
  - {protocol: a2a, runtime: python, name: a2a-tuned-python, sdk: latest, setup: tuned}

  - {protocol: http, runtime: node}
  - {protocol: mcp, runtime: node, name: mcp-node, sdk: latest}
  - {protocol: mcp, runtime: node, name: mcp-tuned-node, sdk: latest, setup: tuned}
  - {protocol: mcp, runtime: node, name: mcp-1-node, sdk: 1.32.3}
  - {protocol: a2a, runtime: node, name: a2a-node, sdk: latest}
  - {protocol: a2a, runtime: node, name: a2a-tuned-node, sdk: latest, setup: tuned}

  - {protocol: http, runtime: rust}
  - {protocol: mcp, runtime: rust, name: mcp-rust}
  - {protocol: mcp, runtime: rust, name: mcp-tuned-rust, setup: tuned}
  - {protocol: a2a, runtime: rust, name: a2a-rust}
  - {protocol: a2a, runtime: rust, name: a2a-tuned-rust, setup: tuned}
scenarios:
  - {name: short, rate: serial, duration: 800ms}
  - {name: start, rate: serial, script: [start, connect, call], duration: 100ms, warmup: 0}

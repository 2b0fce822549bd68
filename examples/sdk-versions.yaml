name: sdk-versions
description: The MCP server on six versions of the Go SDK
rounds: 10
duration: 2s
# Before v1.7.0 the SDK has only revision 2025-11-25, and keeps sessions.
arms:
  - mcp,sdk=v1.9.1
  - mcp,sdk=v1.8.0
  - mcp,sdk=v1.7.0
  - mcp,sdk=v1.6.1
  - mcp,sdk=v1.4.1
  - mcp,sdk=v1.2.0

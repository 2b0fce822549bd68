"""The work function as the MCP SDK's README writes a server. The one argument is the port."""

import sys

from mcp.server import MCPServer

# The level also turns off uvicorn's line for each request.
mcp = MCPServer("wirecost", version="1", log_level="WARNING")


@mcp.tool()
def work(text: str) -> str:
    """Do a job and return its result."""
    return f"processed:{text}:{len(text.encode())}"


mcp.run("streamable-http", port=int(sys.argv[1]))

"""The official MCP client, over Streamable HTTP or stdio. The modules mcp_v1 and mcp_v2 open it."""

import importlib

from .. import sdk

connect = importlib.import_module(f".mcp_{sdk.mcp_line()}", __package__).connect

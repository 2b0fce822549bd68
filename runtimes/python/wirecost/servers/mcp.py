"""The MCP server, on whichever library the arm has. It has the same tools as arms/mcp/server."""

import importlib

from .. import sdk
from . import mcp_catalog, mcp_tools
from .host import Host
from .mcp_library import Library
from .mcp_router import ReplyRouter


async def serve(host: Host) -> None:
    library: Library = importlib.import_module(f".mcp_{sdk.mcp_library()}", __package__).Server(host)
    catalog: mcp_catalog.Catalog | None = host.config.get("content")
    mcp_tools.add(library, omit=catalog["omit"] if catalog else [])
    if catalog:
        mcp_catalog.add(library, catalog)
    if host.options.get("transport") == "stdio":
        return await host.run_in_background(library.run_stdio)

    events = await library.open_app(plain_json=False)
    if host.options.get("response") == "sse":
        await host.serve(events)
    else:
        await host.serve(ReplyRouter(await library.open_app(plain_json=True), events, stateful=library.stateful))

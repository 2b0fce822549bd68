"""The client of the official SDK's 1.x line."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import httpx
from mcp import ClientSession, types
from mcp.client import streamable_http

from .. import control, sdk, web
from .mcp_session import Hear, ToolSession, pipes
from .meter import Meter
from .session import Config, Session


@asynccontextmanager
async def connect(config: Config, meter: Meter) -> AsyncIterator[Session]:
    on_stdio = (config.get("options") or {}).get("transport") == "stdio"
    transport = pipes(meter, types.JSONRPCMessage.model_validate_json) if on_stdio else _http(config, meter)
    identity = types.Implementation(name="wirecost", version="1")
    async with transport as streams, ClientSession(streams[0], streams[1], client_info=identity) as client:

        async def call(name: str, arguments: dict[str, object], hear: Hear | None) -> tuple[types.CallToolResult, bool]:
            # 1.8 takes no callback, so bench skips streaming with its client.
            calling = (
                client.call_tool(name, arguments, progress_callback=hear) if hear else client.call_tool(name, arguments)
            )
            result = await calling
            return result, result.isError

        opened = await client.initialize()
        await client.list_tools()
        yield ToolSession(call, str(opened.protocolVersion), meter if on_stdio else None)


def _http(config: Config, meter: Meter) -> AbstractAsyncContextManager[tuple[Any, ...]]:
    http = httpx.AsyncClient(limits=httpx.Limits(**web.KEEP_ALL), **meter.http_settings(config, httpx.AsyncByteStream))
    if hasattr(streamable_http, "streamable_http_client"):
        limit = sdk.if_supported(streamable_http.streamable_http_client, max_sse_event_size=control.MAX_MESSAGE)
        return streamable_http.streamable_http_client(config["url"], http_client=http, **limit)

    # Before 1.24.0 the transport makes its HTTP client through a factory, and before 1.9.2 always through its own.
    def factory(**_: object) -> httpx.AsyncClient:
        return http

    vars(streamable_http)["create_mcp_http_client"] = factory
    own = sdk.if_supported(streamable_http.streamablehttp_client, httpx_client_factory=factory)
    return streamable_http.streamablehttp_client(config["url"], **own)

"""The client of the official SDK's 2.x line."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, types
from mcp.client._transport import Transport
from mcp.client.streamable_http import streamable_http_client

from .. import control, sdk, web
from .mcp_session import Hear, ToolSession, pipes
from .meter import Meter
from .session import Config, Session

_HANDSHAKE_REVISION = "2025-11-25"


@asynccontextmanager
async def connect(config: Config, meter: Meter) -> AsyncIterator[Session]:
    options = config.get("options") or {}
    on_stdio = options.get("transport") == "stdio"
    transport = pipes(meter, _parse) if on_stdio else _http(config, meter)
    mode = "legacy" if options.get("version") == _HANDSHAKE_REVISION else "auto"
    async with Client(transport, mode=mode, client_info=types.Implementation(name="wirecost", version="1")) as client:

        async def call(name: str, arguments: dict[str, object], hear: Hear | None) -> tuple[types.CallToolResult, bool]:
            result = await client.call_tool(name, arguments, progress_callback=hear)
            return result, result.is_error

        await client.list_tools()
        yield ToolSession(call, client.protocol_version, meter if on_stdio else None)


def _parse(line: bytes) -> types.JSONRPCMessage:
    return types.jsonrpc_message_adapter.validate_json(line, by_name=False)


def _http(config: Config, meter: Meter) -> Transport:
    http = httpx2.AsyncClient(
        limits=httpx2.Limits(**web.KEEP_ALL), **meter.http_settings(config, httpx2.AsyncByteStream)
    )
    extra = sdk.if_supported(
        streamable_http_client, max_sse_event_size=control.MAX_MESSAGE, keep_open_on_network_error=True
    )
    return streamable_http_client(config["url"], http_client=http, **extra)

"""The official MCP client, over Streamable HTTP or stdio."""

import asyncio
import dataclasses
import json
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio
import httpx2
from mcp import Client, types
from mcp.client._transport import Transport, TransportStreams
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.message import SessionMessage

from .. import control, sdk, web
from ..jobs import Webhook
from ..work import Job
from .meter import Meter
from .session import Config, FailedError, Session, Update

_HANDSHAKE_REVISION = "2025-11-25"


@asynccontextmanager
async def connect(config: Config, meter: Meter) -> AsyncIterator[Session]:
    options = config.get("options") or {}
    on_stdio = options.get("transport") == "stdio"
    transport = _stdio(meter) if on_stdio else _http(config, meter)
    mode = "legacy" if options.get("version") == _HANDSHAKE_REVISION else "auto"
    async with Client(transport, mode=mode, client_info=types.Implementation(name="wirecost", version="1")) as client:
        await client.list_tools()
        yield _Session(client, meter if on_stdio else None)


def _http(config: Config, meter: Meter) -> Transport:
    http = httpx2.AsyncClient(
        limits=httpx2.Limits(**web.KEEP_ALL), **meter.http_settings(config, httpx2.AsyncByteStream)
    )
    extra = sdk.if_supported(
        streamable_http_client, max_sse_event_size=control.MAX_MESSAGE, keep_open_on_network_error=True
    )
    return streamable_http_client(config["url"], http_client=http, **extra)


@asynccontextmanager
async def _stdio(meter: Meter) -> AsyncIterator[TransportStreams]:
    """Speak on this process's own pipes. The SDK's stdio transport would start a server itself."""
    loop = asyncio.get_running_loop()
    lines = asyncio.StreamReader(control.MAX_MESSAGE)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    output, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout)
    to_client, from_server = anyio.create_memory_object_stream[SessionMessage | Exception]()
    to_server, from_client = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        async with to_client:
            async for line in lines:
                message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                meter.counts.response_body_bytes += len(line.rstrip(b"\r\n"))
                meter.counts.events += isinstance(message, types.JSONRPCNotification)
                await to_client.send(SessionMessage(message))

    async def write() -> None:
        async for outgoing in from_client:
            line = outgoing.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
            meter.sent(len(line))
            output.write(line + b"\n")

    async with anyio.create_task_group() as group:
        group.start_soon(read)
        group.start_soon(write)
        yield from_server, to_server
        group.cancel_scope.cancel()


class _Session:
    def __init__(self, client: Client, stdio_meter: Meter | None) -> None:
        self._client, self._stdio_meter = client, stdio_meter
        self.revision = client.protocol_version

    async def call(self, job: Job) -> Update:
        return Update(completed=True, result=await self._call_tool("work", job.arguments()))

    async def start(self, job: Job, webhook: Webhook | None) -> Update:
        extra = {"webhook": dataclasses.asdict(webhook)} if webhook else {}
        return Update.of(json.loads(await self._call_tool("start", {**job.arguments(), **extra})))

    async def status(self, job_id: str) -> Update:
        return Update.of(json.loads(await self._call_tool("status", {"job": job_id})))

    async def stream(self, job: Job, emit: Callable[[Update], None]) -> None:
        async def hear(progress: float, total: float | None, message: str | None) -> None:
            emit(Update())

        emit(Update(completed=True, result=await self._call_tool("work", job.arguments(), hear)))
        if self._stdio_meter:
            self._stdio_meter.counts.events += 1  # A streamed call's result is its last event.

    def read_callback(self, body: bytes) -> Update:
        return Update.of(json.loads(body))

    async def _call_tool(self, name: str, arguments: dict[str, object], hear: ProgressFnT | None = None) -> str:
        result = await self._client.call_tool(name, arguments, progress_callback=hear)
        text = "".join(part.text for part in result.content if isinstance(part, types.TextContent))
        if result.is_error:
            raise FailedError("job_failed", f"the tool failed: {text}")
        return text

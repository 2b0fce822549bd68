"""What the two lines of the official MCP client share: the calls of the tools, and the pipes."""

import asyncio
import dataclasses
import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Protocol

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from .. import control
from ..jobs import Webhook
from ..work import Job
from .meter import Meter
from .session import FailedError, Update

Streams = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]


class Hear(Protocol):
    async def __call__(self, progress: float, total: float | None, message: str | None) -> None: ...


CallTool = Callable[[str, dict[str, object], Hear | None], Awaitable[tuple[types.CallToolResult, bool]]]
"""Returns a tool's result and whether it is an error, which the two lines spell differently."""


@asynccontextmanager
async def pipes(meter: Meter, parse: Callable[[bytes], types.JSONRPCMessage]) -> AsyncIterator[Streams]:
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
                message = parse(line)
                meter.counts.response_body_bytes += len(line.rstrip(b"\r\n"))
                # In 1.x a message is wrapped in a root model.
                meter.counts.events += isinstance(getattr(message, "root", message), types.JSONRPCNotification)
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


class ToolSession:
    def __init__(self, call_tool: CallTool, revision: str, stdio_meter: Meter | None) -> None:
        self._call, self.revision, self._stdio_meter = call_tool, revision, stdio_meter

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

    async def _call_tool(self, name: str, arguments: dict[str, object], hear: Hear | None = None) -> str:
        result, failed = await self._call(name, arguments, hear)
        text = "".join(part.text for part in result.content if isinstance(part, types.TextContent))
        if failed:
            raise FailedError("job_failed", f"the tool failed: {text}")
        return text

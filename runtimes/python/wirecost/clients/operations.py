"""The process around a client. It does whole operations for bench, and times them on its own clock."""

import asyncio
import dataclasses
import gc
import importlib
import os
import secrets
import ssl
import time
from contextlib import AsyncExitStack
from typing import NotRequired, TypedDict

from starlette.requests import Request as HTTPRequest
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from .. import control, sdk, web
from ..jobs import Webhook
from ..work import Job
from .meter import Meter
from .session import Config, FailedError, Session, Update


class Connect(TypedDict):
    timeout_ns: int
    webhook_url: NotRequired[str]


class Order(TypedDict):
    mode: str
    job: dict[str, object]
    poll_ns: NotRequired[int]
    timeout_ns: int
    reuse: NotRequired[bool]


class Request(TypedDict):
    id: int
    connect: NotRequired[Connect | None]
    operation: NotRequired[Order | None]
    counts: NotRequired[bool]
    close: NotRequired[bool]


class Failure(TypedDict):
    kind: str
    status: int
    message: str


class Reply(TypedDict, total=False):
    id: int
    revision: str
    result: str
    start_ns: int
    done_ns: int
    first_event_ns: int
    counts: dict[str, int]
    cpu_ns: int
    failure: Failure


async def run() -> None:
    connection = await control.Control.open()
    config: Config = await connection.receive()
    # The options about the server's inside do not concern a client.
    sdk.prepare(config["protocol"], {"binding": (config.get("options") or {}).get("binding", "")})
    client = _Client(config)

    async def answer(request: Request) -> None:
        connection.send(await client.answer(request))

    async with AsyncExitStack() as stack, asyncio.TaskGroup() as requests:
        address = ""
        if config.get("push"):
            listener = web.listen("")
            address = web.address_of(listener)
            await stack.enter_async_context(web.serving(client.receive_callback, listener, config.get("tls")))
        connection.send(control.hello(config["protocol"], address))
        while (request := await connection.receive()) is not None:
            requests.create_task(answer(request))
        os._exit(0)


class _Operation:
    """Gathers what a server says about one job, and when."""

    def __init__(self) -> None:
        self.job_id = self.result = ""
        self.first_event_ns = self.done_ns = 0
        self.start_ns = time.perf_counter_ns()

    def elapsed_ns(self) -> int:
        return time.perf_counter_ns() - self.start_ns

    def note(self, update: Update) -> None:
        if self.job_id and update.job_id and update.job_id != self.job_id:
            raise FailedError("wrong_id", f"asked about the job {self.job_id!r} and heard of {update.job_id!r}")
        self.job_id, self.result = self.job_id or update.job_id, update.result or self.result
        if update.completed:
            self.done_ns = self.elapsed_ns()

    def note_event(self, update: Update) -> None:
        self.first_event_ns = self.first_event_ns or self.elapsed_ns()
        if not self.done_ns:
            self.note(update)


class _Client:
    _session: Session

    def __init__(self, config: Config) -> None:
        self._config = config
        self._protocol = importlib.import_module(f".{config['protocol']}", __package__)
        self._meter = Meter()
        self._holder: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self._webhook_url = ""
        self._token = secrets.token_hex(13)
        self._inboxes: dict[str, asyncio.Queue[bytes]] = {}

    async def answer(self, request: Request) -> Reply:
        reply: Reply = {"id": request["id"]}
        try:
            if order := request.get("operation"):
                await self._perform(order, reply)
            elif connect := request.get("connect"):
                await self._connect(connect)
                reply["revision"] = self._session.revision
            elif request.get("counts"):
                reply["counts"], reply["cpu_ns"] = dataclasses.asdict(self._meter.counts), time.process_time_ns()
            elif request.get("close") and self._holder:
                self._closing.set()
                await self._holder
        except Exception as error:
            reply["failure"] = _classify(error, self._meter.refusal)
        return reply

    async def _connect(self, connect: Connect) -> None:
        """Hold the session in a task of its own, since an SDK's context must end in the task where it began."""
        ready = asyncio.get_running_loop().create_future()

        async def hold() -> None:
            async with self._protocol.connect(self._config, self._meter) as self._session:
                ready.set_result(None)
                await self._closing.wait()

        self._webhook_url = connect.get("webhook_url", "")
        self._holder = asyncio.create_task(hold())
        async with asyncio.timeout(connect["timeout_ns"] / 1e9):
            await asyncio.wait([ready, self._holder], return_when=asyncio.FIRST_COMPLETED)
        if self._holder.done():
            self._holder.result()
        gc.collect()  # The garbage of starting up is no cost of the first calls.

    async def _perform(self, order: Order, reply: Reply) -> None:
        job, session = Job.read(order["job"]), self._session
        self._meter.reuse = order.get("reuse", False)
        async with asyncio.timeout(order["timeout_ns"] / 1e9):
            operation = _Operation()
            try:
                match order["mode"]:
                    case "blocking":
                        operation.note(await session.call(job))
                    case "polling":
                        operation.note(await session.start(job, None))
                        while not operation.done_ns:
                            await asyncio.sleep(order.get("poll_ns", 0) / 1e9)
                            operation.note(await session.status(operation.job_id))
                    case "streaming":
                        await session.stream(job, operation.note_event)
                    case "push":
                        await self._push(operation, job, str(reply["id"]))
            finally:
                reply["start_ns"] = operation.start_ns
                reply["done_ns"] = operation.done_ns or operation.elapsed_ns()
        if not operation.done_ns:
            kind = "truncated" if order["mode"] == "streaming" else "job_failed"
            raise FailedError(kind, "the reply ended before its job was done")
        reply["result"], reply["first_event_ns"] = operation.result, operation.first_event_ns

    async def _push(self, operation: _Operation, job: Job, name: str) -> None:
        inbox = self._inboxes[name] = asyncio.Queue[bytes]()
        try:
            started = await self._session.start(job, Webhook(f"{self._webhook_url}/{name}", self._token))
            operation.job_id = started.job_id  # Even if this reply has the result, push is about the callback.
            while not operation.done_ns:
                operation.note_event(self._session.read_callback(await inbox.get()))
        finally:
            del self._inboxes[name]
        if not operation.result:
            operation.note(await self._session.status(operation.job_id))

    async def receive_callback(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPRequest(scope, receive)
        body = await request.body()
        self._meter.counts.callbacks += 1
        self._meter.counts.response_body_bytes += len(body)
        known = any(value.removeprefix("Bearer ") == self._token for value in request.headers.values())
        await Response(status_code=204 if known else 401)(scope, receive, send)
        if known and (inbox := self._inboxes.get(scope["path"].rpartition("/")[2])):
            inbox.put_nowait(body)


_KINDS = {
    "TimeoutError": "timeout",
    "ConnectError": "unreachable",
    "TransportError": "connection",
    "ConnectionClosedError": "connection",
    "MCPError": "rpc_error",
    "A2AClientError": "malformed",
    "A2AError": "rpc_error",
}
"""The kinds of the libraries' errors, by the name of a class, since only one protocol's libraries are loaded."""


def _classify(error: BaseException, refusal: int) -> Failure:
    """An SDK wraps the network's errors in its own, so the innermost error of a known kind decides."""
    kind, message = "malformed", repr(error)
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, FailedError):
            return {"kind": cause.kind, "status": cause.status, "message": str(cause)}
        if isinstance(cause, ssl.SSLError):
            kind, message = "tls", repr(cause)
        elif known := [_KINDS[base.__name__] for base in type(cause).__mro__ if base.__name__ in _KINDS]:
            kind, message = known[0], repr(cause)
        cause = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause.__cause__
    if refusal and kind in ("malformed", "rpc_error"):
        return {"kind": f"http_{refusal}", "status": refusal, "message": f"HTTP {refusal}: {message}"}
    return {"kind": kind, "status": 0, "message": "no complete reply in time" if kind == "timeout" else message}

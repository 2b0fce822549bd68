"""The process around a server: its config, its token check, and the readings that bench asks for."""

import asyncio
import gc
import hmac
import importlib
import os
import re
import shutil
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .. import control, sdk, web
from ..work import Worker
from .profile import ProfileQuery, Profiler


class Config(TypedDict):
    protocol: str
    options: dict[str, str] | None
    listen: str
    handicap_ns: int
    dir: str
    backend: str
    token: str
    require_token: bool
    tls: web.Credentials | None
    content: NotRequired[Any]


class Query(TypedDict, total=False):
    reset_peak: bool
    held: bool
    profile: ProfileQuery


class Reading(TypedDict):
    cpu_ns: int
    rss_bytes: int
    peak_rss_bytes: int
    jobs_started: int
    jobs_running: int


class Host:
    """What a protocol's server is given."""

    def __init__(self, config: Config, stack: AsyncExitStack) -> None:
        self.config = config
        self.options = config["options"] or {}
        self.worker = Worker(config["handicap_ns"])
        self.callbacks = web.callback_client(config["tls"])
        self.stack = stack
        """Holds what must stay open while the server runs."""
        self.address = ""
        self.grpc_address = ""

    def accepts(self, credential: str) -> bool:
        return hmac.compare_digest(credential.encode(), self.config["token"].encode())

    def accepts_bearer(self, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        return scheme.lower() == "bearer" and self.accepts(token)

    def listen(self) -> socket.socket:
        listener = web.listen(self.config["listen"])
        self.address = web.address_of(listener)
        return listener

    async def serve(self, app: ASGIApp) -> None:
        """Start to serve an application over HTTP, behind the token check if the arm has one."""

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            public = scope["path"].startswith("/.well-known/")
            if public or self.accepts_bearer(Headers(scope=scope).get("authorization", "")):
                await app(scope, receive, send)
            else:
                refusal = PlainTextResponse("a valid bearer token is required\n", 401, {"WWW-Authenticate": "Bearer"})
                await refusal(scope, receive, send)

        chosen = guarded if self.config["require_token"] else app
        await self.stack.enter_async_context(web.serving(chosen, self.listen(), self.config["tls"]))

    async def run_in_background(self, serving: Callable[[], Awaitable[None]]) -> None:
        """Run a server that ends by itself, as one on stdio does when its input closes. The process ends with it."""

        async def run() -> None:
            await serving()
            os._exit(0)

        (await self.stack.enter_async_context(asyncio.TaskGroup())).create_task(run())


async def run() -> None:
    connection = await control.Control.open()
    config: Config = await connection.receive()
    protocol = config["protocol"]
    sdk.prepare(protocol, config["options"] or {})
    async with AsyncExitStack() as stack:
        host = Host(config, stack)
        await importlib.import_module(f".{protocol}", __package__).serve(host)
        hello = control.hello(protocol, host.address, host.grpc_address)
        gc.collect()  # The garbage of starting up is no cost of the first calls.
        connection.send(hello)
        profiler = Profiler()
        while (query := await connection.receive()) is not None:
            if query.get("profile"):
                profiler.handle(query["profile"])
            if query.get("held"):
                gc.collect()
            connection.send(_read(query, host.worker))
        # Bench kills a server that it is done with. So bench was killed itself, and cannot clean up.
        shutil.rmtree(config["dir"], ignore_errors=True)
        os._exit(0)


def _read(query: Query, worker: Worker) -> Reading:
    """Reading the memory costs CPU time, so that stays outside the span at both its ends."""
    if query.get("reset_peak"):
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
        rss, peak = _memory()
        cpu = time.process_time_ns()
    else:
        cpu = time.process_time_ns()
        rss, peak = _memory()
    return {
        "cpu_ns": cpu,
        "rss_bytes": rss,
        "peak_rss_bytes": peak,
        "jobs_started": worker.started,
        "jobs_running": worker.running,
    }


def _memory() -> tuple[int, int]:
    """Return the resident size and its peak, or zeros on a system without Linux's /proc."""
    try:
        sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text()))
    except OSError:
        return 0, 0
    return int(sizes.get("VmRSS", 0)) << 10, int(sizes.get("VmHWM", 0)) << 10

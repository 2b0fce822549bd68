"""What the MCP server needs of a library. The modules mcp_v1, mcp_v2 and mcp_fastmcp each provide it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from starlette.applications import Starlette
from starlette.types import ASGIApp

from .. import control
from ..jobs import Table
from ..work import Ask, Job, JobError
from .host import Host

BRIEF_MS = 10
"""A plain function waits this long by itself, as a user's does for a query. Some libraries then serve nobody else."""

Function = Callable[..., Any]
Report = Callable[[int, str], Awaitable[None]]
"""Sends a progress notification with a count and a message."""


class Library(ABC):
    tool_error: type[Exception]
    """The exception whose message the library passes on to the client."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.table = Table(host.worker, host.callbacks)
        self.structured = host.options.get("output") == "structured"
        self.plain = host.options.get("handler") == "plain"
        self.stateful = host.options.get("session") == "stateful"
        self.interface = control.split_address(host.config["listen"] or "127.0.0.1:0")[0]

    @abstractmethod
    def add_tool(self, function: Function) -> None:
        """Add a tool, with the function's name and docstring."""

    @abstractmethod
    def add_work(self, plain: Function | None) -> None:
        """Add the work tool as a coroutine. A plain function, if given, takes the calls that need no coroutine."""

    @abstractmethod
    def add_resource(self, function: Function, uri: str, mime_type: str) -> None: ...

    @abstractmethod
    def add_prompt(self, function: Function) -> None: ...

    @abstractmethod
    def new_app(self, *, plain_json: bool) -> Starlette:
        """Return a Streamable HTTP application for /mcp. Each has sessions of its own."""

    @abstractmethod
    async def run_stdio(self) -> None: ...

    async def open_app(self, *, plain_json: bool) -> ASGIApp:
        app = self.new_app(plain_json=plain_json)
        await self.host.stack.enter_async_context(app.router.lifespan_context(app))
        return app

    async def run_job(
        self, text: str, work_ms: int, steps: int, ask: bool, report: Report | None, answer: Ask | None
    ) -> str:
        """Be the body of the work tool's coroutine. There is a report if the client asked for progress."""
        sent = 0

        async def tell(state: str) -> None:
            nonlocal sent
            sent += 1
            if report:
                await report(sent, state)

        try:
            job = Job(text, work_ms, steps, ask)
            if not report:
                return await self.host.worker.work(job, None, answer)
            await tell("submitted")
            await tell("working")
            return await self.host.worker.work(job, lambda _: tell("working"), answer)
        except JobError as error:
            raise self.tool_error(str(error)) from error


def needs_coroutine(arguments: Mapping[str, object], *, wants_progress: bool) -> bool:
    """Tell whether a call of the work tool is long or reports progress, for which a user would write a coroutine."""
    wait = arguments.get("work_ms", 0)
    brief = isinstance(wait, int) and 0 <= wait <= BRIEF_MS
    return wants_progress or not brief or any(map(arguments.get, ("steps", "ask")))

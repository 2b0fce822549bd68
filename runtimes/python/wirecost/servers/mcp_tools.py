"""The work function and the job table as typed functions, from which any library makes its tools."""

import json
from collections.abc import Callable, Container
from typing import Any, cast

from ..jobs import Status, Webhook
from ..work import Job, JobError, block, finish
from .mcp_library import Function, Library

Fields = dict[str, Any]
"""A job's status. Some versions would fill a TypedDict's missing keys with nulls, which their own schema refuses."""


def add(library: Library, omit: Container[str]) -> None:
    """The tools that start, stop or wake a job are always coroutines, since the job runs on the event loop."""
    table = library.table

    def work(text: str, work_ms: int = 0, steps: int = 0, ask: bool = False) -> str:
        """Do a job and return its result."""
        return finish(table.worker.work(Job(text, work_ms), sleep=block))

    def show(action: Callable[[], Status]) -> Fields:
        try:
            found = action()
        except JobError as error:
            raise library.tool_error(str(error)) from error
        # Without an output schema no library looks at the type, and FastMCP would still send a dict twice.
        return cast(Fields, found if library.structured else json.dumps(found, separators=(",", ":")))

    async def start(
        text: str, work_ms: int = 0, steps: int = 0, ask: bool = False, webhook: Webhook | None = None
    ) -> Fields:
        """Start a job and return at once."""
        return show(lambda: table.start(Job(text, work_ms, steps, ask), webhook))

    def status(job: str) -> Fields:
        """Tell how a job stands."""
        return show(lambda: table.status(job))

    async def status_on_loop(job: str) -> Fields:
        return status(job)

    async def cancel(job: str) -> Fields:
        """Stop a job."""
        return show(lambda: table.cancel(job))

    async def answer(job: str, answer: str = "") -> Fields:
        """Answer a job's question."""
        return show(lambda: table.answer(job, answer))

    library.add_work(work if library.plain else None)
    for tool in (start, status if library.plain else named(status_on_loop, "status", status.__doc__), cancel, answer):
        if tool.__name__ not in omit:
            library.add_tool(tool)


def named(function: Function, name: str, description: str | None) -> Function:
    """Give a function the name and the docstring that a library will list."""
    function.__name__, function.__doc__ = name, description
    return function

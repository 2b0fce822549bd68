"""FastMCP, from 2.10.0 on. It rests on the official SDK: 1.x before FastMCP 4, and 2.x since."""

from typing import Any, cast

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_context
from fastmcp.tools import FunctionTool, Tool
from pydantic import PrivateAttr
from starlette.applications import Starlette

from .. import sdk, web
from ..work import Asked
from .host import Host
from .mcp_library import Function, Library, needs_coroutine


class _PlainWork(FunctionTool):
    """The work tool as a plain function, which hands the calls that need a coroutine to one."""

    _coroutine: Tool = PrivateAttr()

    async def run(self, arguments: dict[str, Any]) -> Any:  # noqa: ANN401 - the result's class moves between versions
        if needs_coroutine(arguments, wants_progress=_wants_progress(get_context())):
            return await self._coroutine.run(arguments)
        return await super().run(arguments)


class Server(Library):
    tool_error = ToolError

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._server: FastMCP[None] = FastMCP("wirecost", version="1")
        self._output: dict[str, Any] = {} if self.structured else {"output_schema": None}

    def add_tool(self, function: Function) -> None:
        self._server.tool(function, **self._output)

    def add_work(self, plain: Function | None) -> None:
        asks = sdk.mcp_line() == "v2"
        if asks:
            from mcp.types import InputRequiredResult

            from . import mcp_tasks

        async def work(context: Context, text: str, work_ms: int = 0, steps: int = 0, ask: bool = False) -> str:
            """Do a job and return its result."""

            async def report(count: int, message: str) -> None:
                await context.report_progress(count, message=message)

            try:
                answer = mcp_tasks.asker(context.input_responses) if ask and asks else None
                return await self.run_job(
                    text, work_ms, steps, ask, report if _wants_progress(context) else None, answer
                )
            except Asked:
                # The signature cannot name this class, which the versions on 1.x lack.
                return InputRequiredResult(input_requests=mcp_tasks.input_requests())  # type: ignore[return-value]

        if not plain:
            return self.add_tool(work)
        tool = cast(_PlainWork, _PlainWork.from_function(plain, **self._output))
        tool._coroutine = FunctionTool.from_function(work, **self._output)
        self._server.add_tool(tool)

    def add_resource(self, function: Function, uri: str, mime_type: str) -> None:
        self._server.resource(uri, mime_type=mime_type)(function)

    def add_prompt(self, function: Function) -> None:
        self._server.prompt(function)

    def new_app(self, *, plain_json: bool) -> Starlette:
        # The method run guards a server on loopback against DNS rebinding, and http_app must be told to.
        guard = "auto" if self.interface in ("127.0.0.1", "localhost", "::1") else False
        newer = sdk.if_supported(
            self._server.http_app, max_request_body_size=web.MAX_REQUEST, host_origin_protection=guard
        )
        return self._server.http_app("/mcp", json_response=plain_json, stateless_http=not self.stateful, **newer)

    async def run_stdio(self) -> None:
        await self._server.run_stdio_async(show_banner=False)  # The banner would ask the network for a newer version.


def _wants_progress(context: Context) -> bool:
    meta = context.request_context.meta if context.request_context else None
    return dict(meta or {}).get("progressToken") is not None

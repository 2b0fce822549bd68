"""The official SDK's 2.x line, with its MCPServer."""

from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult
from starlette.applications import Starlette

from .. import sdk, web
from ..work import Asked
from . import mcp_tasks
from .host import Host
from .mcp_library import Function, Library, needs_coroutine


class _Server(MCPServer):
    coroutines: MCPServer | None = None
    """Holds the work tool as a coroutine, if this server lists it as a plain function."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if self.coroutines and name == "work" and needs_coroutine(arguments, wants_progress=_wants_progress(context)):
            return await self.coroutines.call_tool(name, arguments, context)
        return await super().call_tool(name, arguments, context)


class Server(Library):
    tool_error = ToolError

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        extensions = [mcp_tasks.Tasks(self.table)] if host.options.get("tasks") == "extension" else []
        # At the default level the SDK writes a log line for each request.
        self._server = _Server("wirecost", version="1", log_level="WARNING", extensions=extensions)
        if host.options.get("tracing") == "off":
            from mcp.server._otel import OpenTelemetryMiddleware

            chain = self._server.middleware
            chain[:] = [step for step in chain if not isinstance(step, OpenTelemetryMiddleware)]
        self._structured_output = None if self.structured else False

    def add_tool(self, function: Function) -> None:
        self._server.add_tool(function, structured_output=self._structured_output)

    def add_work(self, plain: Function | None) -> None:
        async def work(
            context: Context[Any, Any], text: str, work_ms: int = 0, steps: int = 0, ask: bool = False
        ) -> str | InputRequiredResult:
            """Do a job and return its result."""

            async def report(count: int, message: str) -> None:
                await context.report_progress(count, message=message)

            try:
                answer = mcp_tasks.asker(context.input_responses) if ask else None
                return await self.run_job(
                    text, work_ms, steps, ask, report if _wants_progress(context) else None, answer
                )
            except Asked:
                return InputRequiredResult(input_requests=mcp_tasks.input_requests())

        self.add_tool(plain or work)
        if plain:
            self._server.coroutines = MCPServer("coroutines", log_level="WARNING")
            self._server.coroutines.add_tool(work, structured_output=self._structured_output)

    def add_resource(self, function: Function, uri: str, mime_type: str) -> None:
        self._server.resource(uri, mime_type=mime_type)(function)

    def add_prompt(self, function: Function) -> None:
        self._server.prompt()(function)

    def new_app(self, *, plain_json: bool) -> Starlette:
        return self._server.streamable_http_app(
            json_response=plain_json,
            stateless_http=not self.stateful,
            max_request_body_size=web.MAX_REQUEST,
            host=self.interface,
            **sdk.if_supported(self._server.streamable_http_app, json_cancel_on_disconnect=plain_json),
        )

    async def run_stdio(self) -> None:
        await self._server.run_stdio_async()


def _wants_progress(context: Context[Any, Any] | None) -> bool:
    return context is not None and (context.request_context.meta or {}).get("progress_token") is not None

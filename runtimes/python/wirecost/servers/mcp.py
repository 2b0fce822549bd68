"""The MCP server, on the official SDK's MCPServer. It has the same tools as arms/mcp/server."""

import json
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import InputRequiredResult
from starlette.types import ASGIApp

from .. import control, sdk, web
from ..jobs import Status, Table, Webhook
from ..work import Asked, Job, JobError
from . import mcp_catalog, mcp_tasks
from .host import Host
from .mcp_router import ReplyRouter


async def serve(host: Host) -> None:
    table = Table(host.worker, host.callbacks)
    extensions = [mcp_tasks.Tasks(table)] if host.options.get("tasks") == "extension" else []
    catalog: mcp_catalog.Catalog | None = host.config.get("content")
    listed = mcp_catalog.tools(catalog) if catalog else None
    # At the default level the SDK writes a log line for each request.
    server: MCPServer = MCPServer("wirecost", version="1", log_level="WARNING", extensions=extensions, tools=listed)
    _add_tools(server, table)
    if catalog:
        mcp_catalog.complete(server, catalog)
    if host.options.get("transport") == "stdio":
        return await host.run_in_background(server.run_stdio_async)

    stateful = host.options.get("session") == "stateful"

    async def new_app(*, plain_json: bool) -> ASGIApp:
        app = server.streamable_http_app(
            json_response=plain_json,
            stateless_http=not stateful,
            max_request_body_size=web.MAX_REQUEST,
            host=control.split_address(host.config["listen"] or "127.0.0.1:0")[0],
            **sdk.if_supported(server.streamable_http_app, json_cancel_on_disconnect=True),
        )
        await host.stack.enter_async_context(server.session_manager.run())
        return app

    events = await new_app(plain_json=False)
    if host.options.get("response") == "sse":
        await host.serve(events)
    else:
        await host.serve(ReplyRouter(await new_app(plain_json=True), events, stateful=stateful))


def _add_tools(server: MCPServer, table: Table) -> None:
    """The tools have no structured output, with which the SDK would send each result twice.

    All are coroutines, since the SDK would run a plain function on another thread.
    """

    @server.tool(structured_output=False)
    async def work(
        context: Context[Any, Any], text: str, work_ms: int = 0, steps: int = 0, ask: bool = False
    ) -> str | InputRequiredResult:
        """Do a job and return its result."""
        sent = 0

        async def report(state: str) -> None:
            nonlocal sent
            sent += 1
            await context.report_progress(sent, message=state)

        async def read_answer() -> str:
            if not context.input_responses:
                raise Asked
            return mcp_tasks.read_answer(context.input_responses)

        try:
            job = Job(text, work_ms, steps, ask)
            if (context.request_context.meta or {}).get("progress_token") is None:
                return await table.worker.work(job, None, read_answer)
            await report("submitted")
            await report("working")
            return await table.worker.work(job, lambda _: report("working"), read_answer)
        except Asked:
            # The client calls again with the answer, and the job begins again.
            return InputRequiredResult(input_requests=mcp_tasks.input_requests())
        except JobError as error:
            raise ToolError(str(error)) from error

    @server.tool(structured_output=False)
    async def start(
        text: str, work_ms: int = 0, steps: int = 0, ask: bool = False, webhook: Webhook | None = None
    ) -> str:
        """Start a job and return at once."""
        return _as_text(lambda: table.start(Job(text, work_ms, steps, ask), webhook))

    @server.tool(structured_output=False)
    async def status(job: str) -> str:
        """Tell how a job stands."""
        return _as_text(lambda: table.status(job))

    @server.tool(structured_output=False)
    async def cancel(job: str) -> str:
        """Stop a job."""
        return _as_text(lambda: table.cancel(job))

    @server.tool(structured_output=False)
    async def answer(job: str, answer: str = "") -> str:
        """Answer a job's question."""
        return _as_text(lambda: table.answer(job, answer))


def _as_text(action: Callable[[], Status]) -> str:
    try:
        return json.dumps(action(), separators=(",", ":"))
    except JobError as error:
        raise ToolError(str(error)) from error

"""The official SDK's 1.x line, from 1.8.0 on. Its server class is named FastMCP, like the library that grew from it."""

import copy
from typing import Any

from mcp import types
from mcp.server.fastmcp import Context, FastMCP
from mcp.server.fastmcp.exceptions import ToolError
from starlette.applications import Starlette
from starlette.routing import Mount

from .. import sdk, web
from .host import Host
from .mcp_library import Function, Library, needs_coroutine


class _Server(FastMCP):
    coroutines: FastMCP | None = None
    """Holds the work tool as a coroutine, if this server lists it as a plain function."""

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> Any:  # noqa: ANN401 - it differs by version
        if self.coroutines and name == "work":
            token = _progress_token(self._mcp_server.request_context.meta)
            if needs_coroutine(arguments, wants_progress=token is not None):
                return await self.coroutines.call_tool(name, arguments)
        return await super().call_tool(name, arguments)


class Server(Library):
    tool_error = ToolError

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        limit = sdk.if_supported(FastMCP, max_request_body_size=web.MAX_REQUEST)
        # At the default level the SDK writes a log line for each request.
        self._server = _Server(
            "wirecost", log_level="WARNING", host=self.interface, stateless_http=not self.stateful, **limit
        )
        self._output = sdk.if_supported(FastMCP.add_tool, structured_output=None if self.structured else False)

    def add_tool(self, function: Function) -> None:
        self._server.add_tool(function, **self._output)

    def add_work(self, plain: Function | None) -> None:
        # Early versions know a context by its bare class.
        async def work(
            context: Context,  # type: ignore[type-arg]
            text: str,
            work_ms: int = 0,
            steps: int = 0,
            ask: bool = False,
        ) -> str:
            """Do a job and return its result."""
            token = _progress_token(context.request_context.meta)

            async def report(count: int, message: str) -> None:
                # Most versions' report_progress uses the standing stream, which a client need not open.
                step = types.ProgressNotificationParams(progressToken=token or 0, progress=count, message=message)
                notification = types.ProgressNotification(method="notifications/progress", params=step)
                await context.session.send_notification(types.ServerNotification(notification), context.request_id)

            return await self.run_job(text, work_ms, steps, ask, None if token is None else report, None)

        self.add_tool(plain or work)
        if plain:
            self._server.coroutines = FastMCP("coroutines", log_level="WARNING")
            self._server.coroutines.add_tool(work, **self._output)

    def add_resource(self, function: Function, uri: str, mime_type: str) -> None:
        self._server.resource(uri, mime_type=mime_type)(function)

    def add_prompt(self, function: Function) -> None:
        self._server.prompt()(function)

    def new_app(self, *, plain_json: bool) -> Starlette:
        server = copy.copy(self._server)  # A server makes only one application. The copy shares its tools.
        server.settings = server.settings.model_copy(update={"json_response": plain_json})
        app = server.streamable_http_app()
        if isinstance(route := app.routes[0], Mount):  # Before 1.12.0, each request for /mcp is redirected to /mcp/.
            app.routes[0] = Mount("", route.app)
        return app

    async def run_stdio(self) -> None:
        await self._server.run_stdio_async()


def _progress_token(meta: types.RequestParams.Meta | None) -> types.ProgressToken | None:
    return meta.progressToken if meta else None

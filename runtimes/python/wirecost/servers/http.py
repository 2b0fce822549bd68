"""The baseline: bare JSON-RPC on uvicorn and Starlette, which is the stack under both SDKs."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Send

from ..jobs import Table
from . import rpc
from .host import Host


async def serve(host: Host) -> None:
    table = Table(host.worker, host.callbacks)
    if host.options.get("stack") == "stdlib":
        from . import http_stdlib

        return http_stdlib.serve(host, table)

    async def endpoint(request: Request) -> Response:
        try:
            call = rpc.Call.parse(await request.body())
            if call.method == "stream":
                return _Events(call, table)
            reply = await call.answer(table)
        except rpc.RefusedError as refusal:
            reply = refusal.reply
        return Response(reply, media_type="application/json")

    await host.serve(Starlette(routes=[Route("/", endpoint, methods=["POST"])]))


class _Events(StreamingResponse):
    """Writes events straight from the work. A generator would need a queue and a second task."""

    def __init__(self, call: rpc.Call, table: Table) -> None:
        super().__init__((), headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"})
        self._call, self._job, self._table = call, call.job(), table

    async def stream_response(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        await self._call.stream(
            self._job, self._table, lambda event: send({"type": "http.response.body", "body": event, "more_body": True})
        )
        await send({"type": "http.response.body"})

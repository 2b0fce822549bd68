"""Bare JSON-RPC on the standard library's http.server, with a thread for each connection.

A call does its work on its own thread, as a plain function. Only the job table lives on the event loop.
"""

import asyncio
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .. import web
from ..jobs import Table
from ..work import block, finish
from . import rpc
from .host import Host


def serve(host: Host, table: Table) -> None:
    loop = asyncio.get_running_loop()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        # The head and the body are two writes, and Nagle's algorithm would hold back the second for 40 ms.
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if host.config["require_token"] and not host.accepts_bearer(self.headers.get("Authorization", "")):
                return self._begin(401, {"WWW-Authenticate": "Bearer", "Content-Length": "0"})
            try:
                call = rpc.Call.parse(body)
                if call.method == "stream":
                    return self._stream(call)
                if call.method == "work":
                    reply = finish(call.answer(table, block))
                else:
                    reply = asyncio.run_coroutine_threadsafe(call.answer(table), loop).result()
            except rpc.RefusedError as refusal:
                reply = refusal.reply
            self._begin(200, {"Content-Type": "application/json", "Content-Length": str(len(reply))})
            self.wfile.write(reply)

        def _stream(self, call: rpc.Call) -> None:
            async def write_chunk(data: bytes) -> None:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

            job = call.job()
            self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
            finish(call.stream(job, table, write_chunk, block))
            finish(write_chunk(b""))

        def _begin(self, status: int, headers: dict[str, str]) -> None:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            if self.close_connection:
                self.send_header("Connection", "close")
            self.end_headers()

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            """No server logs its requests."""

    server = ThreadingHTTPServer(("", 0), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = host.listen()
    if credentials := host.config["tls"]:
        # Each handshake is left to its connection's thread.
        context = web.tls_context(credentials, server=True)
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()

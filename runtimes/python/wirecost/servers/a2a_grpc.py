"""The agent's gRPC binding. Python's gRPC server cannot share a port, so it has its own, which the card names."""

from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from a2a.compat.v0_3 import a2a_v0_3_pb2_grpc
from a2a.compat.v0_3.grpc_handler import CompatGrpcHandler
from a2a.server.request_handlers import RequestHandler
from a2a.server.request_handlers.grpc_handler import GrpcHandler
from a2a.types import a2a_pb2_grpc

from .. import control, web
from .a2a_guard import REFUSAL, Guard
from .host import Host


async def serve(host: Host, handler: RequestHandler, guard: Guard) -> None:
    server = grpc.aio.server(
        interceptors=[_Gate(guard)] if guard.hardened or host.config["require_token"] else [],
        options=[("grpc.max_receive_message_length", web.MAX_REQUEST), ("grpc.so_reuseport", 0)],
    )
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), server)
    a2a_v0_3_pb2_grpc.add_A2AServiceServicer_to_server(CompatGrpcHandler(handler), server)

    name = control.split_address(host.config["listen"] or "127.0.0.1:0")[0] or "0.0.0.0"
    if tls := host.config["tls"]:
        key, cert = web.pem(tls)
        credentials = grpc.ssl_server_credentials([(key, cert)], cert, require_client_auth=tls["mutual"])
        port = server.add_secure_port(control.join_address(name, 0), credentials)
    else:
        port = server.add_insecure_port(control.join_address(name, 0))
    await server.start()
    host.stack.push_async_callback(server.stop, None)
    host.grpc_address = control.join_address(name, port)


class _Gate(grpc.aio.ServerInterceptor):
    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable["grpc.RpcMethodHandler[Any, Any] | None"]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "grpc.RpcMethodHandler[Any, Any] | None":
        if self._guard.admits({name: str(value) for name, value in handler_call_details.invocation_metadata}):
            return await continuation(handler_call_details)
        return grpc.unary_unary_rpc_method_handler(_refuse)


async def _refuse(_: bytes, context: "grpc.aio.ServicerContext[Any, Any]") -> None:
    await context.abort(grpc.StatusCode.UNAUTHENTICATED, REFUSAL)

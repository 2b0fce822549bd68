"""The channel for the A2A SDK's gRPC client."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, cast
from urllib.parse import urlsplit

import grpc

from .. import control, web
from .meter import Meter
from .session import Config


@asynccontextmanager
async def open_channel(config: Config, meter: Meter) -> AsyncIterator[grpc.aio.Channel]:
    target = config.get("grpc_target") or urlsplit(config["url"]).netloc
    options = [("grpc.max_receive_message_length", control.MAX_MESSAGE), ("grpc.enable_http_proxy", 0)]
    if tls := config.get("tls"):
        key, cert = web.pem(tls)
        credentials = grpc.ssl_channel_credentials(cert, *((key, cert) if tls["mutual"] else ()))
        channel = grpc.aio.secure_channel(target, credentials, options)
    else:
        channel = grpc.aio.insecure_channel(target, options)
    async with channel:
        await channel.channel_ready()
        yield cast("grpc.aio.Channel", _MeteredChannel(channel, config, meter))


class _MeteredChannel:
    """Offers what a stub needs of a channel. It adds the arm's headers, and counts messages as they are encoded.

    An interceptor would cost a task for each call, and would have to encode each message again to know its size.
    """

    def __init__(self, channel: grpc.aio.Channel, config: Config, meter: Meter) -> None:
        self._meter = meter
        self._headers = [(name.lower(), value) for name, value in (config.get("headers") or {}).items()]
        self.unary_unary = partial(self._method, channel.unary_unary, False)
        self.unary_stream = partial(self._method, channel.unary_stream, True)

    def _method(
        self,
        declare: Callable[..., Any],
        streams: bool,
        name: str,
        request_serializer: Callable[[object], bytes],
        response_deserializer: Callable[[bytes], object],
        **rest: object,
    ) -> Callable[..., object]:
        def encode(message: object) -> bytes:
            data = request_serializer(message)
            self._meter.sent(len(data))
            return data

        def decode(data: bytes) -> object:
            self._meter.counts.response_body_bytes += len(data)
            self._meter.counts.events += streams
            return response_deserializer(data)

        method = declare(name, request_serializer=encode, response_deserializer=decode, **rest)
        return lambda request, metadata=(), **other: method(request, metadata=[*metadata, *self._headers], **other)

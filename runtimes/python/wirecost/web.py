"""The HTTP stack. Every protocol gets the same server, the same TLS and the same client settings."""

import asyncio
import base64
import socket
import ssl
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypedDict

import anyio
import httpx
import uvicorn
from starlette.types import ASGIApp

from .control import join_address, split_address

MAX_REQUEST = 32 << 20
"""The largest request that a server must take."""

BACKLOG = 4096


class Credentials(TypedDict):
    """A certificate that is its own authority, and its key, as base64 of PEM. Both ends of an arm hold it."""

    cert: str
    key: str
    mutual: bool


def pem(credentials: Credentials) -> tuple[bytes, bytes]:
    """Return the key and the certificate."""
    return base64.b64decode(credentials["key"]), base64.b64decode(credentials["cert"])


def tls_context(credentials: Credentials, *, server: bool) -> ssl.SSLContext:
    key, cert = pem(credentials)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.load_verify_locations(cadata=cert.decode())
    if server and credentials["mutual"]:
        context.verify_mode = ssl.CERT_REQUIRED
    if server or credentials["mutual"]:
        with tempfile.TemporaryDirectory() as folder:  # The ssl module reads a key only from a file.
            chain = Path(folder, "chain.pem")
            chain.write_bytes(key + cert)
            context.load_cert_chain(chain)
    return context


class ClientSettings(TypedDict):
    """Arguments for AsyncClient that httpx and httpx2 have in common."""

    verify: ssl.SSLContext | bool
    trust_env: bool


def client_settings(credentials: Credentials | None) -> ClientSettings:
    """A proxy from the environment is ignored, since it would be measured too."""
    return {"verify": tls_context(credentials, server=False) if credentials else True, "trust_env": False}


class PoolLimits(TypedDict):
    max_connections: None
    max_keepalive_connections: None
    keepalive_expiry: None


KEEP_ALL: PoolLimits = {"max_connections": None, "max_keepalive_connections": None, "keepalive_expiry": None}
"""With httpx's default limits, a run under load would measure waiting for a connection and dialling."""


def callback_client(credentials: Credentials | None) -> httpx.AsyncClient:
    return httpx.AsyncClient(timeout=30, limits=httpx.Limits(**KEEP_ALL), **client_settings(credentials))


def listen(address: str) -> socket.socket:
    """Listen at HOST:PORT, or on a free port on loopback if that is empty."""
    host, port = split_address(address or "127.0.0.1:0")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    plain = socket.create_server((host, port), family=family, backlog=BACKLOG)
    # Only for a socket that names TCP does asyncio turn off Nagle's algorithm, which would delay replies by 40 ms.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, plain.detach())


def address_of(listener: socket.socket) -> str:
    return join_address(*listener.getsockname()[:2])


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket, credentials: Credentials | None) -> AsyncIterator[None]:
    """Run uvicorn as the SDKs install it, with h11 and asyncio, but without a log line for each request.

    Idle connections stay open, as on the Go servers. By default uvicorn would close them between two windows.
    """
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http="h11",
        ws="none",
        lifespan="off",
        log_level="warning",
        timeout_keep_alive=86_400,
        backlog=BACKLOG,
    )
    config.load()
    config.ssl = tls_context(credentials, server=True) if credentials else None
    server = uvicorn.Server(config)
    async with asyncio.TaskGroup() as group:
        task = group.create_task(server.serve([listener]))
        while not server.started:  # noqa: ASYNC110 - uvicorn has no event for this
            await anyio.sleep(0.001)  # This also loads anyio's backend, which would delay the first stream or webhook.
        yield
        task.cancel()

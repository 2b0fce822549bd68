"""The control connection to bench, and what a process tells about itself on it."""

import asyncio
import importlib.metadata
import json
import os
import platform
import sys
from pathlib import Path
from typing import Any, TypedDict

MAX_MESSAGE = 128 << 20
"""The largest message from bench, and the largest reply from a server."""

_PACKAGES = {
    **{name: name for name in ("mcp", "fastmcp", "uvicorn", "starlette", "httpx", "httpx2", "pydantic")},
    "a2a-sdk": "a2a",
    "protobuf": "google.protobuf",
    "grpcio": "grpc",
}
"""The packages whose versions matter most, each with the module by which to tell that it is in use."""


class Hello(TypedDict):
    address: str
    grpc_address: str
    runtime: str
    modules: dict[str, str]
    sdk_path: str


class Control:
    """Carries one JSON value a line. The connection closes when bench ends, however it ends."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def open(cls) -> "Control":
        address, _, password = os.environ.pop("WIRECOST_CONTROL", "").partition(" ")
        if not password:
            sys.exit("this program is started by bench")
        control = cls(*await asyncio.open_connection(*split_address(address), limit=MAX_MESSAGE))
        control.send(password)
        return control

    def send(self, message: object) -> None:
        self._writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Any:  # noqa: ANN401 - the caller knows which message is due
        """Return the next message, or None once bench has gone."""
        try:
            return json.loads(await self._reader.readuntil())
        except (asyncio.IncompleteReadError, ConnectionError):
            return None


def hello(protocol: str, address: str, grpc_address: str = "") -> Hello:
    """Describe this process. The protocol's SDK must have been imported."""
    modules = {name: importlib.metadata.version(name) for name, module in _PACKAGES.items() if sys.modules.get(module)}
    sdk = None if protocol == "http" else sys.modules.get("fastmcp") or sys.modules[protocol]
    return {
        "address": address,
        "grpc_address": grpc_address,
        "runtime": f"python {platform.python_version()}",
        "modules": modules,
        "sdk_path": str(Path(sdk.__file__).parent) if sdk and sdk.__file__ else "",
    }


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

"""Lets one installation and one source serve every arm and every supported version of the SDKs."""

import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def if_supported(function: Callable[..., object], **arguments: object) -> dict[str, Any]:
    """Return those keyword arguments that this version of an SDK's function takes."""
    known = inspect.signature(function).parameters
    return {name: value for name, value in arguments.items() if name in known}


def mcp_line() -> str:
    """Name the installed line of the official MCP SDK. Its modules tell, since a checkout's version may not."""
    (folder,) = getattr(importlib.util.find_spec("mcp"), "submodule_search_locations", [""])
    return "v2" if Path(folder, "server", "mcpserver").exists() else "v1"


def mcp_library() -> str:
    """Name what the MCP server rests on. Only an installation for FastMCP has that package."""
    return "fastmcp" if importlib.util.find_spec("fastmcp") else mcp_line()


def prepare(protocol: str, options: Mapping[str, str]) -> None:
    """Set what a library reads as it is imported, and make the A2A SDK behave as it does when installed alone.

    That SDK loads every optional package that it finds, and other arms bring gRPC and SQLAlchemy. OpenTelemetry stays:
    the SDK's own dependencies bring it.
    """
    tracing = options.get("tracing") != "off"
    os.environ["FASTMCP_TELEMETRY_MODE"] = "native" if tracing else "off"
    os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "true" if tracing else "false"
    if protocol != "a2a":
        return
    needed = {
        "grpc": options.get("binding") == "grpc",
        "sqlalchemy": options.get("store") == "disk",
        "httpx2": options.get("backend") == "mcp",
    }
    for name in needed:
        if not needed[name]:
            sys.modules[name] = None  # type: ignore[assignment]  # Importing it now raises ImportError.

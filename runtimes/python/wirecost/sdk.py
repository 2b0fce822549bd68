"""Lets one installation and one source serve every arm and every supported version of the SDKs."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any


def if_supported(function: Callable[..., object], **arguments: object) -> dict[str, Any]:
    """Return those keyword arguments that this version of an SDK's function takes."""
    known = inspect.signature(function).parameters
    return {name: value for name, value in arguments.items() if name in known}


def hide_unused_packages(protocol: str, options: Mapping[str, str]) -> None:
    """Make the A2A SDK behave as it does when it is installed alone. Call this before importing it.

    That SDK loads every optional package that it finds, and with OpenTelemetry it traces each call. The MCP SDK
    brings OpenTelemetry into the installation, and other arms bring gRPC and SQLAlchemy.
    """
    if protocol != "a2a":
        return
    os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"
    needed = {
        "grpc": options.get("binding") == "grpc",
        "sqlalchemy": options.get("store") == "disk",
        "opentelemetry": options.get("backend") == "mcp",
        "httpx2": options.get("backend") == "mcp",
    }
    for name in needed:
        if not needed[name]:
            sys.modules[name] = None  # type: ignore[assignment]  # Importing it now raises ImportError.

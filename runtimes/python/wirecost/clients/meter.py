"""Counts a client's messages. Bench's relay counts the bytes around them, but cannot see into TLS."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from .. import web
from .session import Config


@dataclass(slots=True)
class Counts:
    round_trips: int = 0
    events: int = 0
    callbacks: int = 0
    request_body_bytes: int = 0
    response_body_bytes: int = 0


class HTTPSettings(web.ClientSettings):
    timeout: None
    headers: dict[str, str]
    event_hooks: dict[str, list[Callable[[Any], Awaitable[None]]]]


class Meter:
    def __init__(self) -> None:
        self.counts = Counts()
        self.reuse = True
        """Whether connections are kept. All the operations of a window agree on this."""
        self.refusal = 0
        """The status of the latest HTTP reply, if it was an error. Some SDKs tell it only in words."""

    def sent(self, size: int) -> None:
        self.counts.round_trips += 1
        self.counts.request_body_bytes += size

    def http_settings(self, config: Config, stream_type: type) -> HTTPSettings:
        """Return the arguments for an AsyncClient of httpx or httpx2, given that library's AsyncByteStream."""
        counted = type("CountedStream", (_CountedStream, stream_type), {})  # Each library checks for its own type.

        async def on_request(request: Any) -> None:  # noqa: ANN401 - it is of either library
            self.sent(int(request.headers.get("content-length", 0)))
            if not self.reuse:
                request.headers["Connection"] = "close"

        async def on_response(response: Any) -> None:  # noqa: ANN401 - it is of either library
            self.refusal = response.status_code if response.is_error else 0
            has_events = response.headers.get("content-type", "").startswith("text/event-stream")
            response.stream = counted(response.stream, self.counts, has_events)

        return {
            **web.client_settings(config.get("tls")),
            "timeout": None,  # Each operation has its own time limit.
            "headers": config.get("headers") or {},
            "event_hooks": {"request": [on_request], "response": [on_response]},
        }


class _Stream(Protocol):
    def __aiter__(self) -> AsyncIterator[bytes]: ...
    async def aclose(self) -> None: ...


_EVENT = b"\ndata: {"
"""The built-in servers send each event as one line of data."""


@dataclass
class _CountedStream:
    """The body of an HTTP reply."""

    inner: _Stream
    counts: Counts
    has_events: bool

    async def __aiter__(self) -> AsyncIterator[bytes]:
        recent = b"\n"
        async for chunk in self.inner:
            self.counts.response_body_bytes += len(chunk)
            if self.has_events:
                recent = recent[1 - len(_EVENT) :] + chunk  # A line's start may be split between two chunks.
                self.counts.events += recent.count(_EVENT)
            yield chunk

    async def aclose(self) -> None:
        await self.inner.aclose()

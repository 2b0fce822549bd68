"""Counts a client's messages. Bench's relay counts the bytes around them, but cannot see into TLS."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any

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

    def http_settings(self, config: Config) -> HTTPSettings:
        """Return the arguments for an AsyncClient of httpx or httpx2. Each operation has its own time limit."""
        return {
            **web.client_settings(config.get("tls")),
            "timeout": None,
            "headers": config.get("headers") or {},
            "event_hooks": {"request": [self._on_request], "response": [self._on_response]},
        }

    async def _on_request(self, request: Any) -> None:  # noqa: ANN401 - it is of either library
        self.sent(int(request.headers.get("content-length", 0)))
        if not self.reuse:
            request.headers["Connection"] = "close"

    async def _on_response(self, response: Any) -> None:  # noqa: ANN401 - it is of either library
        self.refusal = response.status_code if response.is_error else 0
        read = response.aiter_raw
        events = _EventCounter() if response.headers.get("content-type", "").startswith("text/event-stream") else None

        async def counted(chunk_size: int | None = None) -> AsyncIterator[bytes]:
            async for chunk in read(chunk_size):
                self.counts.response_body_bytes += len(chunk)
                if events:
                    self.counts.events += events.count(chunk)
                yield chunk

        response.aiter_raw = counted  # Every way to read a body goes through this method.


class _EventCounter:
    """Counts lines of data, since the built-in servers send one for each event."""

    def __init__(self) -> None:
        self._tail = b"\n"

    def count(self, chunk: bytes) -> int:
        marker = b"\ndata: {"
        text = self._tail + chunk
        self._tail = text[1 - len(marker) :]
        return text.count(marker)

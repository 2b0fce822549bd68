"""Chooses the form of each MCP reply, as arms/mcp/server does."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..web import MAX_REQUEST

_SESSION = "mcp-session-id"


class ReplyRouter:
    """Answers in plain JSON unless a request asks for progress.

    The protocol lets a server choose for each request. But an SDK application has one form of reply, and in JSON a
    reply cannot carry notifications. A session belongs to one application, so each gets a twin in the other. Only
    the handshake, notifications and the end of the session go to both.
    """

    def __init__(self, plain: ASGIApp, events: ASGIApp, *, stateful: bool) -> None:
        self._plain, self._events, self._stateful = plain, events, stateful
        self._twins: dict[str, str] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        chunks, size, more = [], 0, True
        while more and size <= MAX_REQUEST:  # The SDK refuses what is larger.
            message = await receive()
            if message["type"] != "http.request":
                return
            chunks.append(message.get("body", b""))
            size, more = size + len(chunks[-1]), message.get("more_body", False)
        body = b"".join(chunks)

        # Searching costs far less than parsing, and a false match only changes the form of the reply.
        wants_progress = b'"progressToken"' in body
        if not self._stateful:
            return await (self._events if wants_progress else self._plain)(scope, _replay(body, receive), send)

        session = Headers(scope=scope).get(_SESSION)
        twin = self._twins.get(session or "")
        if session and twin and wants_progress:
            return await self._events(_in_session(scope, twin), _replay(body, receive), _naming(session, send))
        if not session and b'"initialize"' in body:
            send = self._opening_twin(scope, body, send)
        elif twin and (scope["method"] == "DELETE" or (scope["method"] == "POST" and b'"id"' not in body)):
            await self._tell_twin(_in_session(scope, twin), body)
            if scope["method"] == "DELETE":
                self._twins.pop(session or "", None)
        await self._plain(scope, _replay(body, receive), send)

    def _opening_twin(self, scope: Scope, body: bytes, send: Send) -> Send:
        """Open the twin before the client hears of its session."""

        async def send_after_twin(message: Message) -> None:
            if session := _opened(message):
                self._twins[session] = await self._tell_twin(dict(scope), body)
            await send(message)

        return send_after_twin

    async def _tell_twin(self, scope: Scope, body: bytes) -> str:
        """Send a request whose reply no client gets, and return the session that the reply names."""
        session = ""

        async def note_session(message: Message) -> None:
            nonlocal session
            session = session or _opened(message)

        await self._events(scope, _replay(body, asyncio.Queue[Message]().get), note_session)
        return session


def _opened(message: Message) -> str:
    return Headers(raw=list(message.get("headers", ()))).get(_SESSION, "")


def _in_session(message: Message, session: str) -> Message:
    others = [header for header in message["headers"] if header[0] != _SESSION.encode()]
    return {**message, "headers": [*others, (_SESSION.encode(), session.encode())]}


def _naming(session: str, send: Send) -> Send:
    """Keep the twin's id from the client, which may go on with the last id that it was sent."""
    return lambda message: send(_in_session(message, session) if "headers" in message else message)


def _replay(body: bytes, then: Receive) -> Receive:
    unread = [body]

    async def receive() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await then()

    return receive

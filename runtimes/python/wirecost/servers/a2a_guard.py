"""Enforces the card's three security schemes, which the SDK leaves to the application."""

import base64
from collections.abc import Mapping
from urllib.parse import parse_qs

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from .host import Host

API_KEY_HEADER = "X-API-Key"
TOKEN_PATH = "/oauth/token"
REFUSAL = "a valid API key or bearer token is required"


class Guard:
    """All three schemes rest on the host's token."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.hardened = host.options.get("profile") == "hardened"

    def admits(self, headers: Mapping[str, str]) -> bool:
        if self._host.accepts_bearer(headers.get("authorization", "")):
            return True
        return not self._host.config["require_token"] and self._host.accepts(headers.get(API_KEY_HEADER.lower(), ""))

    def around(self, app: ASGIApp) -> ASGIApp:
        error = {"error": {"code": 401, "status": "UNAUTHENTICATED", "message": REFUSAL}}
        refusal = JSONResponse(error, 401, {"WWW-Authenticate": "Bearer"})

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            public = scope["path"] in ("/.well-known/agent-card.json", TOKEN_PATH)
            await (app if public or self.admits(Headers(scope=scope)) else refusal)(scope, receive, send)

        return guarded

    def token_route(self) -> Route:
        """The least of an OAuth2 token endpoint: the token is both the client's secret and what that buys."""

        async def issue(request: Request) -> Response:
            headers = {"Cache-Control": "no-store"}
            if not self._host.accepts(_basic_password(request.headers.get("authorization", ""))):
                headers["WWW-Authenticate"] = 'Basic realm="wirecost"'
                return JSONResponse({"error": "invalid_client"}, 401, headers)
            if parse_qs(await request.body()).get(b"grant_type") != [b"client_credentials"]:
                return JSONResponse({"error": "unsupported_grant_type"}, 400, headers)
            return JSONResponse({"access_token": self._host.config["token"], "token_type": "Bearer"}, 200, headers)

        return Route(TOKEN_PATH, issue, methods=["POST"])


def _basic_password(authorization: str) -> str:
    try:
        return base64.b64decode(authorization.removeprefix("Basic ")).decode().partition(":")[2]
    except ValueError:
        return ""

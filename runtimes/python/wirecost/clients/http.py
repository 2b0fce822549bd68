"""Bare JSON-RPC has no SDK. Its client is httpx, the library under the SDKs' clients."""

import dataclasses
import itertools
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx

from .. import web
from ..jobs import Webhook
from ..work import Job
from .meter import Meter
from .session import Config, FailedError, Session, Update


@asynccontextmanager
async def connect(config: Config, meter: Meter) -> AsyncIterator[Session]:
    settings = meter.http_settings(config, httpx.AsyncByteStream)
    async with httpx.AsyncClient(limits=httpx.Limits(**web.KEEP_ALL), **settings) as http:
        yield _Session(http, config["url"])


class _Session:
    revision = "2.0"

    def __init__(self, http: httpx.AsyncClient, url: str) -> None:
        self._http, self._url = http, url
        self._ids = itertools.count(1)

    async def call(self, job: Job) -> Update:
        return Update(completed=True, result=(await self._ask("work", job.arguments()))["text"])

    async def start(self, job: Job, webhook: Webhook | None) -> Update:
        extra = {"webhook": dataclasses.asdict(webhook)} if webhook else {}
        return Update.of(await self._ask("start", {**job.arguments(), **extra}))

    async def status(self, job_id: str) -> Update:
        return Update.of(await self._ask("status", {"job": job_id}))

    async def stream(self, job: Job, emit: Callable[[Update], None]) -> None:
        request = self._request("stream", job.arguments())
        async with self._http.stream("POST", self._url, json=request) as response:
            async for line in response.raise_for_status().aiter_lines():
                if line:
                    emit(Update.of(_result(line.removeprefix("data:"), request["id"])))

    def read_callback(self, body: bytes) -> Update:
        return Update.of(json.loads(body))

    def _request(self, method: str, params: object) -> dict[str, object]:
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    async def _ask(self, method: str, params: object) -> Any:  # noqa: ANN401 - each method has its own result
        request = self._request(method, params)
        response = await self._http.post(self._url, json=request)
        return _result(response.raise_for_status().content, request["id"])


def _result(message: str | bytes, request_id: object) -> Any:  # noqa: ANN401 - each method has its own result
    reply = json.loads(message)
    if "error" in reply:
        raise FailedError("rpc_error", f"JSON-RPC error: {reply['error']}")
    if reply["id"] != request_id:
        raise FailedError("wrong_id", f"the reply to request {request_id} has another id")
    return reply["result"]

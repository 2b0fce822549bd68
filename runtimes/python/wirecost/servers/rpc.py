"""Bare JSON-RPC 2.0, apart from any HTTP server. The methods are work, stream, start, status, cancel and answer."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ..jobs import Status, Table, UnknownJobError, Webhook
from ..work import Job, JobError, Sleep

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
JOB_FAILED = -32000
UNKNOWN_JOB = -32001

_encode = json.JSONEncoder(separators=(",", ":")).encode


class RefusedError(Exception):
    """A request gets a JSON-RPC error."""

    def __init__(self, request_id: object, code: int, message: str) -> None:
        super().__init__(message)
        self.reply = _encode({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}).encode()


@dataclass(slots=True)
class Call:
    """One request. Each of its methods raises RefusedError for a request that is wrong."""

    id: object
    method: object
    params: dict[str, object]

    @classmethod
    def parse(cls, body: bytes) -> "Call":
        try:
            request = json.loads(body)
        except ValueError as error:
            raise RefusedError(None, PARSE_ERROR, str(error)) from error
        if not isinstance(request, dict):
            raise RefusedError(None, INVALID_REQUEST, "a request must be an object")
        if request.get("jsonrpc") != "2.0":
            raise RefusedError(request.get("id"), INVALID_REQUEST, 'jsonrpc must be "2.0"')
        if not isinstance(params := request.get("params", {}), dict):
            raise RefusedError(request.get("id"), INVALID_PARAMS, "params must be an object")
        return cls(request.get("id"), request.get("method"), params)

    def job(self) -> Job:
        try:
            return Job.read(self.params)
        except JobError as error:
            raise RefusedError(self.id, INVALID_PARAMS, str(error)) from error

    def reply(self, result: object) -> bytes:
        return _encode({"jsonrpc": "2.0", "id": self.id, "result": result}).encode()

    async def answer(self, table: Table, sleep: Sleep = asyncio.sleep) -> bytes:
        """Run any method but stream."""
        job_id = str(self.params.get("job"))
        try:
            match self.method:
                case "work":
                    return self.reply({"text": await table.worker.work(self.job(), sleep=sleep)})
                case "start":
                    return self.reply(table.start(self.job(), self._webhook()))
                case "status":
                    return self.reply(table.status(job_id))
                case "cancel":
                    return self.reply(table.cancel(job_id))
                case "answer":
                    return self.reply(table.answer(job_id, str(self.params.get("answer", ""))))
        except JobError as error:
            code = UNKNOWN_JOB if isinstance(error, UnknownJobError) else JOB_FAILED
            raise RefusedError(self.id, code, str(error)) from error
        raise RefusedError(self.id, METHOD_NOT_FOUND, "method not found")

    async def stream(
        self, job: Job, table: Table, write: Callable[[bytes], Awaitable[None]], sleep: Sleep = asyncio.sleep
    ) -> None:
        """Write each change of state as a server-sent event."""

        def send(status: Status) -> Awaitable[None]:
            return write(b"data: " + self.reply(status) + b"\n\n")

        await send({"state": "submitted"})
        await send({"state": "working"})
        try:
            text = await table.worker.work(job, lambda step: send({"state": "working", "step": step}), sleep=sleep)
        except JobError as error:
            await send({"state": "failed", "error": str(error)})
        else:
            await send({"state": "completed", "text": text})

    def _webhook(self) -> Webhook | None:
        match self.params.get("webhook"):
            case None:
                return None
            case {"url": str(url), **rest}:
                return Webhook(url, str(rest.get("token", "")))
        raise RefusedError(self.id, INVALID_PARAMS, "a webhook must have a url")

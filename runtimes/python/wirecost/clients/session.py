"""What every protocol's client offers to `operations`, and what it is given."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import NotRequired, Protocol, TypedDict

from ..jobs import Status, Webhook
from ..web import Credentials
from ..work import Job


class Config(TypedDict):
    protocol: str
    options: NotRequired[dict[str, str] | None]
    url: NotRequired[str]
    grpc_target: NotRequired[str]
    headers: NotRequired[dict[str, str] | None]
    tls: NotRequired[Credentials | None]
    push: NotRequired[bool]


class FailedError(Exception):
    """An operation failed. The kinds are those of arms/failure.go."""

    def __init__(self, kind: str, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.kind, self.status = kind, status


@dataclass(frozen=True, slots=True)
class Update:
    """What one message says about a job."""

    job_id: str = ""
    completed: bool = False
    result: str = ""

    @classmethod
    def of(cls, status: Status) -> "Update":
        """Read a status from the job table."""
        if status["state"] not in ("submitted", "working", "completed"):
            raise FailedError("job_failed", f"the job is {status['state']}: {json.dumps(status)}")
        return cls(status.get("job", ""), status["state"] == "completed", status.get("text", ""))


class Session(Protocol):
    """A connected client. Many operations use it at once. It never retries."""

    revision: str

    async def call(self, job: Job) -> Update:
        """Hand over the job and wait for its result."""

    async def start(self, job: Job, webhook: Webhook | None) -> Update:
        """Hand over the job and return at once."""

    async def status(self, job_id: str) -> Update:
        """Ask once about a job that was started."""

    async def stream(self, job: Job, emit: Callable[[Update], None]) -> None:
        """Hand over the job and pass on each event, until the stream ends."""

    def read_callback(self, body: bytes) -> Update:
        """Read what the server posted to a webhook."""

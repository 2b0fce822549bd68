"""What an application must build when its protocol has no tasks: a table of jobs and a webhook.

The messages are those of arms/jobs.
"""

import asyncio
import logging
import secrets
from collections import deque
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

import httpx

from .work import QUESTION, Job, JobError, Worker

KEEP_FINISHED = 100_000
FINAL = ("completed", "failed", "canceled")


class Status(TypedDict):
    """The message that tells a client about a job."""

    job: NotRequired[str]
    state: str
    step: NotRequired[int]
    text: NotRequired[str]
    question: NotRequired[str]
    error: NotRequired[str]


@dataclass(frozen=True)
class Webhook:
    url: str
    token: str = ""


class UnknownJobError(JobError):
    def __init__(self) -> None:
        super().__init__("unknown job")


@dataclass(slots=True)
class _Entry:
    status: Status
    task: asyncio.Task[None] | None = None
    answer: asyncio.Future[str] | None = None
    outbox: asyncio.Queue[Status] | None = None


@dataclass
class Table:
    """Runs jobs in the background and remembers them, in memory."""

    worker: Worker
    callbacks: httpx.AsyncClient
    _entries: dict[str, _Entry] = field(default_factory=dict)
    _finished: deque[str] = field(default_factory=deque)
    _posters: set[asyncio.Task[None]] = field(default_factory=set)

    def __contains__(self, job_id: str) -> bool:
        return job_id in self._entries

    def start(self, job: Job, webhook: Webhook | None = None) -> Status:
        """Begin a job and return at once."""
        job_id = secrets.token_hex(13)  # This is as long as the Go server's ids.
        submitted: Status = {"job": job_id, "state": "submitted"}
        entry = self._entries[job_id] = _Entry(submitted)
        if webhook:
            entry.outbox = asyncio.Queue()
            entry.outbox.put_nowait(submitted)
            poster = asyncio.create_task(self._post(entry.outbox, webhook))
            self._posters.add(poster)
            poster.add_done_callback(self._posters.discard)
        entry.task = asyncio.create_task(self._run(job_id, job))
        return submitted

    def status(self, job_id: str) -> Status:
        return self._find(job_id).status

    def cancel(self, job_id: str) -> Status:
        entry = self._find(job_id)
        if entry.task is None:
            raise JobError("the job has finished")
        entry.task.cancel()
        self._record({"job": job_id, "state": "canceled"})
        return entry.status

    def answer(self, job_id: str, answer: str) -> Status:
        """Let a job that asked a question go on from where it waits."""
        entry = self._find(job_id)
        if entry.answer is None or entry.answer.done():
            raise JobError("the job has asked nothing")
        entry.answer.set_result(answer)
        entry.status = {"job": job_id, "state": "working"}
        return entry.status

    def _find(self, job_id: str) -> _Entry:
        if entry := self._entries.get(job_id):
            return entry
        raise UnknownJobError

    async def _run(self, job_id: str, job: Job) -> None:
        async def progress(step: int) -> None:
            self._record({"job": job_id, "state": "working", "step": step})

        async def ask() -> str:
            answer = self._entries[job_id].answer = asyncio.Future[str]()
            self._record({"job": job_id, "state": "input_required", "question": QUESTION})
            return await answer

        self._record({"job": job_id, "state": "working"})
        self._record({"job": job_id, "state": "completed", "text": await self.worker.work(job, progress, ask)})

    def _record(self, status: Status) -> None:
        entry = self._entries[status["job"]]
        entry.status = status
        if entry.outbox:
            entry.outbox.put_nowait(status)
        if status["state"] in FINAL:
            entry.task = entry.answer = entry.outbox = None
            self._finished.append(status["job"])
            if len(self._finished) > KEEP_FINISHED:
                del self._entries[self._finished.popleft()]

    async def _post(self, outbox: asyncio.Queue[Status], webhook: Webhook) -> None:
        """Post each status once, in order. As in the A2A SDK, the job does not wait for that."""
        headers = {"Authorization": f"Bearer {webhook.token}".strip()}
        while True:
            status = await outbox.get()
            try:
                await self.callbacks.post(webhook.url, json=status, headers=headers)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                logging.warning("webhook: %r", error)
            if status["state"] in FINAL:
                return

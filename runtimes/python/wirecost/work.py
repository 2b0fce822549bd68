"""The work function that every server wraps. It gives the same results as workloads/work.go."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import TypeVar

MAX_WORK_MS = 24 * 60 * 60 * 1000
MAX_STEPS = 100_000
QUESTION = "Go on?"

T = TypeVar("T")


class JobError(Exception):
    """A job cannot be done. The message is for the client."""


class Asked(Exception):  # noqa: N818 - it is no error
    """Ends a job at its question, in a server that cannot wait in place for the answer."""


@dataclass(frozen=True, slots=True)
class Job:
    """The arguments of the work function."""

    text: str
    work_ms: int = 0
    steps: int = 0
    ask: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.work_ms <= MAX_WORK_MS:
            raise JobError(f"work_ms must be between 0 and {MAX_WORK_MS}")
        if not 0 <= self.steps <= MAX_STEPS:
            raise JobError(f"steps must be between 0 and {MAX_STEPS}")

    @classmethod
    def read(cls, fields: Mapping[str, object]) -> "Job":
        """Read a job from JSON. A whole number may come as a float, as it does in A2A's metadata."""
        text, ask = fields.get("text", ""), fields.get("ask", False)
        if not isinstance(text, str) or not isinstance(ask, bool):
            raise JobError("text must be a string and ask a boolean")
        return cls(text, _whole(fields, "work_ms"), _whole(fields, "steps"), ask)

    def options(self) -> dict[str, int]:
        """Return the arguments other than the text, without those that are zero."""
        fields = {"work_ms": self.work_ms, "steps": self.steps, "ask": self.ask}
        return {name: value for name, value in fields.items() if value}

    def arguments(self) -> dict[str, object]:
        return {"text": self.text, **self.options()}


def _whole(fields: Mapping[str, object], name: str) -> int:
    value = fields.get(name, 0)
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1 != 0:
        raise JobError(f"{name} must be a whole number")
    return int(value)


Progress = Callable[[int], Awaitable[None]]
"""Is told of each step, from 1 to Job.steps."""
Ask = Callable[[], Awaitable[str]]
"""Gets the answer to QUESTION."""
Sleep = Callable[[float], Awaitable[None]]
Work = Callable[[Job, Progress | None, Ask | None], Awaitable[str]]


class Worker:
    """Runs jobs, any number at once, and counts them."""

    def __init__(self, handicap_ns: int) -> None:
        self._handicap_ns = handicap_ns
        self._lock = threading.Lock()  # The standard library's server and a plain MCP tool work on other threads.
        self.started = 0
        self.running = 0

    async def work(
        self, job: Job, progress: Progress | None = None, ask: Ask | None = None, sleep: Sleep = asyncio.sleep
    ) -> str:
        """Wait for job.work_ms, report the steps evenly on the way, and return the result."""
        with self._lock:
            self.started += 1
            self.running += 1
        try:
            if self._handicap_ns:
                _spin(self._handicap_ns)
            seconds, suffix = job.work_ms / 1000, ""
            if not job.ask:
                await _wait(seconds, range(1, job.steps + 1), progress, sleep)
            elif ask is None:
                raise JobError("this call has no way to ask a question")
            else:
                await _wait(seconds / 2, range(1, job.steps // 2 + 1), progress, sleep)
                suffix = ":" + await ask()
                await _wait(seconds / 2, range(job.steps // 2 + 1, job.steps + 1), progress, sleep)
            size = len(job.text) if job.text.isascii() else len(job.text.encode(errors="replace"))
            return f"processed:{job.text}:{size}{suffix}"
        finally:
            with self._lock:
                self.running -= 1


async def block(seconds: float) -> None:
    """Sleep without suspending, for a job that finish runs."""
    time.sleep(seconds)  # noqa: ASYNC251 - to hold the thread is its purpose


def finish(coroutine: Coroutine[object, None, T]) -> T:
    """Run a coroutine that never suspends, without an event loop."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("the coroutine needs an event loop")


def _spin(length_ns: int) -> None:
    """Stay busy for a time. Interruptions do not count, since they would have delayed the job anyway."""
    interruption_ns = 2000
    last = time.perf_counter_ns()
    latest = last + 4 * length_ns  # With a very coarse clock, every tick looks like an interruption.
    while length_ns > 0 and last < latest:
        now = time.perf_counter_ns()
        if now - last < interruption_ns:
            length_ns -= now - last
        last = now


async def _wait(seconds: float, steps: range, progress: Progress | None, sleep: Sleep) -> None:
    """Count every deadline from one start, so that slow reporting does not stretch the job."""
    start = time.perf_counter()
    gap = seconds / (len(steps) + 1)
    for position, step in enumerate(steps, 1):
        if (left := start + gap * position - time.perf_counter()) > 0:
            await sleep(left)
        if progress:
            await progress(step)
    if (left := start + seconds - time.perf_counter()) > 0:
        await sleep(left)

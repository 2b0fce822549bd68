"""A sampling CPU profiler. A tracing one would make each small function look costly."""

import json
import os
import signal
import time
from collections import Counter
from pathlib import Path
from types import FrameType
from typing import TypedDict

_INTERVAL = 0.001
"""Seconds of CPU time between two samples. Linux gives no more than one for each tick of its clock."""

_OTHER_THREADS = ("(other threads)",)


class ProfileQuery(TypedDict):
    start: str
    dir: str


class Profiler:
    """Samples the main thread's stack. Time in C code counts for the Python function that called it."""

    def __init__(self) -> None:
        self._samples: Counter[tuple[str, ...]] = Counter()
        self._nanoseconds: Counter[tuple[str, ...]] = Counter()
        self._main = self._others = 0
        self._running = self._sampling = False

    def handle(self, query: ProfileQuery) -> None:
        """Start a CPU profile, or write the one that is running. Python has no sampler for allocations."""
        if query["start"] == "cpu":
            self._running = True
            self._main, self._others = _cpu_times()
            signal.signal(signal.SIGPROF, self._sample)
            signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)
        elif self._running:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._running = False
            stacks = [
                {"functions": stack, "samples": samples, "amount": self._nanoseconds[stack]}
                for stack, samples in self._samples.items()
            ]
            Path(query["dir"], f"{os.getpid()}.json").write_text(json.dumps(stacks))

    def _sample(self, _signal: int, frame: FrameType | None) -> None:
        """Signals that come during one long C call are delivered as one, so each sample is weighed by the clock."""
        if self._sampling or not self._running:
            return
        self._sampling = True
        main, others = _cpu_times()
        names: list[str] = []
        while frame:
            names.append(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}")
            frame = frame.f_back
        self._add(tuple(names), main - self._main)
        self._main = main
        if others - self._others > _INTERVAL * 1e9:
            self._add(_OTHER_THREADS, others - self._others)
            self._others = others
        self._sampling = False

    def _add(self, stack: tuple[str, ...], nanoseconds: int) -> None:
        self._samples[stack] += 1
        self._nanoseconds[stack] += nanoseconds


def _cpu_times() -> tuple[int, int]:
    """Return the CPU time of this thread, and that of all others."""
    main = time.thread_time_ns()
    return main, time.process_time_ns() - main

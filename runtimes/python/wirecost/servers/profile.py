"""Profiles of CPU time and of the heap. CPU time is sampled, since tracing would make each small function look costly.

A user's server loads this file alone, in Python 3.10 or later.
"""

import gc
import json
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import TypedDict

OWN_THREAD = "wirecost"
"""The name of the threads that are no part of the server."""

_INTERVAL = 0.001
"""Seconds of CPU time between two samples. Linux gives no more than one for each tick of its clock."""

_WAITING = ("selectors", "threading", "queue", "concurrent.futures.thread")
"""A thread in these modules has done its work elsewhere, so its time is kept for its next sample."""

_HEAP_FRAMES = 8
"""Each further frame makes every allocation slower."""

_HEAP_SAMPLE_BYTES = 1024
"""Every allocation is traced, and so many bytes count as one sample."""

_STANDARD_LIBRARY = str(Path(os.__file__).parent)

Stack = tuple[str, ...]


class ProfileQuery(TypedDict):
    start: str
    dir: str


class Profiler:
    """Must be made in the main thread. Time in C code counts for the Python function that called it."""

    def __init__(self, by_file: bool = False) -> None:
        """With by_file, a function outside all libraries is named as in server.py:search."""
        self._by_file = by_file
        self._samples: Counter[Stack] = Counter()
        self._amounts: Counter[Stack] = Counter()
        self._kind = ""
        self._main = 0
        self._sampling = False
        if hasattr(signal, "SIGPROF"):
            signal.signal(signal.SIGPROF, self._sample_main)
            signal.siginterrupt(signal.SIGPROF, False)

    def handle(self, query: ProfileQuery) -> None:
        """Start a profile, or write the one that is running. Python does not tell of allocations that were freed."""
        ended, self._kind = self._kind, query["start"]
        if self._kind == "cpu":
            self._watcher = threading.Thread(target=self._sample_threads, name=OWN_THREAD, daemon=True)
            self._watcher.start()
            signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)
        elif self._kind == "heap":
            import tracemalloc  # A server that is not profiled should not pay for loading it.

            tracemalloc.start(_HEAP_FRAMES)
        elif ended in ("cpu", "heap"):
            if ended == "cpu":
                signal.setitimer(signal.ITIMER_PROF, 0)
                self._watcher.join()
            else:
                self._read_heap()
            stacks = [
                {"functions": stack, "samples": samples, "amount": self._amounts[stack]}
                for stack, samples in self._samples.items()
            ]
            Path(query["dir"], f"{os.getpid()}.json").write_text(json.dumps(stacks))
            self._samples, self._amounts = Counter(), Counter()

    def _sample_main(self, _signal: int, frame: FrameType | None) -> None:
        """Signals that come during one long C call are delivered as one, so each sample is weighed by the clock."""
        if self._sampling or self._kind != "cpu":
            return
        self._sampling = True
        now = time.thread_time_ns()
        if not self._main or self._sample(frame, now - self._main):
            self._main = now
        self._sampling = False

    def _sample_threads(self) -> None:
        """Only the main thread runs signal handlers, and a plain tool usually runs on another."""
        began, counted, usual = time.process_time_ns(), dict(_thread_times()), sys.getswitchinterval()
        sys.setswitchinterval(_INTERVAL / 10)  # or a short call would be over before this thread got its turn
        while self._kind == "cpu":
            time.sleep(_INTERVAL * (2 if counted else 20))
            frames = sys._current_frames()
            for thread, now in _thread_times():
                used = now - counted.setdefault(thread, 0)
                if used > 0 and self._sample(frames.get(thread.ident or 0), used):
                    counted[thread] = now
        sys.setswitchinterval(usual)
        missed = time.process_time_ns() - began - time.thread_time_ns() - sum(list(self._amounts.values()))
        if (samples := int(missed / _INTERVAL / 1e9)) > 0:
            self._add(("(other threads)",), samples, missed)

    def _sample(self, frame: FrameType | None, nanoseconds: int) -> bool:
        if not frame or frame.f_globals.get("__name__") in _WAITING:
            return False
        names: list[str] = []
        while frame:
            names.append(self._name(frame.f_globals.get("__name__"), frame.f_code.co_filename, _qualname(frame.f_code)))
            frame = frame.f_back
        self._add(tuple(names), 1, nanoseconds)
        return True

    def _read_heap(self) -> None:
        """Add what has been allocated since tracing began, and is still in use."""
        import tracemalloc

        gc.collect()
        statistics = tracemalloc.take_snapshot().statistics("traceback")
        names = self._names({frame.filename for found in statistics for frame in found.traceback})
        for found in statistics:
            frames = [(frame.filename, frame.lineno) for frame in reversed(found.traceback)]
            if not any(file in (__file__, tracemalloc.__file__) for file, _ in frames):
                stack = (names.get(at) or self._name(Path(at[0]).stem, at[0], "<module>") for at in frames)
                self._add(tuple(stack), -(-found.size // _HEAP_SAMPLE_BYTES), found.size)

    def _names(self, files: set[str]) -> dict[tuple[str, int], str]:
        """Name the innermost function at each line of some files, since a trace has only the line."""
        codes = [
            (function.__code__, function.__globals__.get("__name__"))
            for function in gc.get_objects()
            if type(function) is FunctionType and function.__code__.co_filename in files
        ]
        for code, module in codes:
            codes.extend((inner, module) for inner in code.co_consts if isinstance(inner, CodeType))
        names: dict[tuple[str, int], str] = {}
        for code, module in sorted(dict(codes).items(), key=lambda entry: entry[0].co_firstlineno):
            name = self._name(module, code.co_filename, _qualname(code))
            names.update({(code.co_filename, line): name for _, _, line in code.co_lines() if line})
        return names

    def _name(self, module: object, file: str, function: str) -> str:
        if self._by_file and not file.startswith(("<", _STANDARD_LIBRARY)) and "-packages" not in file:
            return f"{file.rpartition(os.sep)[2]}:{function}"
        return f"{module}.{function}"

    def _add(self, stack: Stack, samples: int, amount: int) -> None:
        self._samples[stack] += samples
        self._amounts[stack] += amount


def _thread_times() -> Iterator[tuple[threading.Thread, int]]:
    """Yield the CPU time of the server's threads other than the main one, where the system tells."""
    for thread in threading.enumerate():
        if sys.platform == "linux" and thread.name != OWN_THREAD and thread is not threading.main_thread():
            # This is the number that pthread_getcpuclockid gives, which may crash if the thread has just ended.
            with suppress(OSError):
                if thread.native_id:
                    yield thread, time.clock_gettime_ns(~thread.native_id << 3 | 6)


def _qualname(code: CodeType) -> str:
    return getattr(code, "co_qualname", code.co_name)

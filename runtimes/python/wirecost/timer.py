"""An event loop whose timers are exact to well under a millisecond.

On Linux, asyncio rounds every wait up to a whole millisecond. A job would end late by a random part of that, which
is as much as a protocol costs. The loop here waits out the last part of a timer with select, which takes
microseconds. A loop with no timer about to expire makes the same system calls as the usual one.
"""

import asyncio
import select
import selectors
import sys

if sys.platform == "linux":

    class _ExactSelector(selectors.EpollSelector):
        def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
            if timeout is None or timeout <= 0:
                return super().select(timeout)
            if timeout > 0.002:
                # This returns early even if the kernel adds its usual thousandth. The loop then asks again.
                return super().select(timeout * 0.998 - 0.001)
            select.select([self.fileno()], [], [], timeout)
            return super().select(0)

    def new_loop() -> asyncio.AbstractEventLoop:
        return asyncio.SelectorEventLoop(_ExactSelector())

else:
    new_loop = asyncio.new_event_loop

"""The program that bench starts, as `main.py serve PROTOCOL` or `main.py client PROTOCOL`."""

import asyncio
import sys

from wirecost import timer


async def main(role: str) -> None:
    # A server does not load the clients, nor a client the servers.
    if role == "serve":
        from wirecost.servers.host import run
    else:
        from wirecost.clients.operations import run
    await run()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=timer.new_loop) as runner:
        runner.run(main(sys.argv[1]))

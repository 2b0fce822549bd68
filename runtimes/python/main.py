"""The program that bench starts, as `main.py serve PROTOCOL` or `main.py client PROTOCOL`.

`main.py load` imports every module and exits. It is the last step of an installation.
"""

import asyncio
import importlib
import pkgutil
import sys

import wirecost
from wirecost import timer


async def main(role: str) -> None:
    # A server does not load the clients, nor a client the servers.
    if role == "serve":
        from wirecost.servers.host import run
    else:
        from wirecost.clients.operations import run
    await run()


def load() -> None:
    # The libraries import these only on first use.
    late = ["httpcore", "httpcore2", "anyio._backends._asyncio", "uvicorn.protocols.http.h11_impl"]
    for name in [module.name for module in pkgutil.walk_packages(wirecost.__path__, "wirecost.")] + late:
        importlib.import_module(name)


if __name__ == "__main__":
    if sys.argv[1] == "load":
        load()
    else:
        with asyncio.Runner(loop_factory=timer.new_loop) as runner:
            runner.run(main(sys.argv[1]))

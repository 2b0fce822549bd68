"""The program that bench starts, as `main.py serve PROTOCOL` or `main.py client PROTOCOL`.

`main.py load` imports every module that fits the installed SDKs, and exits. It ends an installation.
"""

import asyncio
import importlib
import pkgutil
import sys

import wirecost
from wirecost import sdk, timer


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
    unfit = ("mcp_v1",) if sdk.mcp_line() == "v2" else ("mcp_v2", "mcp_tasks", "a2a_backend")
    absent = () if sdk.mcp_library() == "fastmcp" else ("mcp_fastmcp",)
    for name in [module.name for module in pkgutil.walk_packages(wirecost.__path__, "wirecost.")] + late:
        if not name.endswith(unfit + absent):
            importlib.import_module(name)


if __name__ == "__main__":
    if sys.argv[1] == "load":
        load()
    else:
        with asyncio.Runner(loop_factory=timer.new_loop) as runner:
            runner.run(main(sys.argv[1]))

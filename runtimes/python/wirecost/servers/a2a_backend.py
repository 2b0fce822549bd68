"""Does an agent's work through an MCP tool, with the official MCP client: the two protocols stacked."""

from dataclasses import replace

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from .. import sdk, web
from ..work import Ask, Job, JobError, Progress, Work
from .host import Host

_STATES_BEFORE_STEPS = 2
"""The tool's first notifications are submitted and working."""


async def connect(host: Host) -> Work:
    http = httpx2.AsyncClient(timeout=None, limits=httpx2.Limits(**web.KEEP_ALL), **web.client_settings(None))
    limit = sdk.if_supported(streamable_http_client, max_sse_event_size=web.MAX_REQUEST)
    transport = streamable_http_client(host.config["backend"], http_client=http, **limit)
    client = await host.stack.enter_async_context(Client(transport))

    async def work(job: Job, progress: Progress | None, ask: Ask | None) -> str:
        # A job's question is the agent's own, so it is asked before the tool is called.
        suffix = ":" + await ask() if job.ask and ask else ""
        reported = 0

        async def reach(step: int) -> None:
            nonlocal reported
            while progress and reported < step:
                reported += 1
                await progress(reported)

        async def hear(progress: float, total: float | None, message: str | None) -> None:
            await reach(int(progress) - _STATES_BEFORE_STEPS)

        arguments = replace(job, ask=False).arguments()
        result = await client.call_tool("work", arguments, progress_callback=hear if job.steps and progress else None)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if result.is_error:
            raise JobError(text)
        await reach(job.steps)  # The result can overtake the last notifications.
        # A typed tool must return an object, and Go's SDK gives that object's JSON as the text.
        return str((result.structured_content or {}).get("result", text)) + suffix

    return work

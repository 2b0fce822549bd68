"""The A2A agent, on the official SDK. One request handler stands behind every version and binding."""

from pathlib import Path

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskStore,
    TaskUpdater,
)
from a2a.types import ListTasksRequest, Message, Part, Task, TaskState, TaskStatus
from a2a.utils.errors import InvalidParamsError, UnsupportedOperationError
from google.protobuf.json_format import MessageToDict
from starlette.applications import Starlette

from ..work import QUESTION, Asked, Job, JobError, Work
from .a2a_card import Cards
from .a2a_guard import Guard
from .host import Host


async def serve(host: Host) -> None:
    work: Work = host.worker.work
    if host.options.get("backend") == "mcp":
        from . import a2a_backend

        work = await a2a_backend.connect(host)

    cards, guard = Cards(host), Guard(host)
    webhooks = InMemoryPushNotificationConfigStore()
    bare_message, chunks = host.options.get("reply") == "message", host.options.get("progress") == "chunks"
    handler = DefaultRequestHandler(
        _Executor(work, bare_message=bare_message, chunks=chunks),
        await _open_store(host),
        cards.public("localhost"),
        push_config_store=webhooks,
        push_sender=BasePushNotificationSender(host.callbacks, webhooks),
        extended_agent_card=cards.public("localhost"),
        extended_card_modifier=cards.extended,
    )
    if host.options.get("binding") == "grpc":
        from . import a2a_grpc

        await a2a_grpc.serve(host, handler, guard)

    rpc = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True)
    rest = create_rest_routes(handler, enable_v0_3_compat=True)
    app = Starlette(routes=[*rpc, cards.route(), guard.token_route(), *rest])
    await host.serve(guard.around(app) if guard.hardened else app)


async def _open_store(host: Host) -> TaskStore:
    if host.options.get("store") != "disk":
        return InMemoryTaskStore(use_copying=host.options.get("store") != "lean")

    from a2a.server.tasks.database_task_store import DatabaseTaskStore
    from sqlalchemy import URL
    from sqlalchemy.ext.asyncio import create_async_engine

    file = URL.create("sqlite+aiosqlite", database=str(Path(host.config["dir"], "tasks.db")))
    # SQLite has one writer at a time. Further connections would wait for it by sleeping.
    engine = create_async_engine(file, pool_size=1, max_overflow=0)
    async with engine.connect() as connection:
        await connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # A write then waits for the disk only once.
    store = DatabaseTaskStore(engine)
    # The work of a task that was running has ended with the last process.
    anyone = ServerCallContext()
    for state in (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING):
        while tasks := (await store.list(ListTasksRequest(status=state), anyone)).tasks:
            for task in tasks:
                task.status.state = TaskState.TASK_STATE_FAILED
                await store.save(task, anyone)
    return store


class _Executor(AgentExecutor):
    """Turns the work function's life into a task's events."""

    def __init__(self, work: Work, *, bare_message: bool, chunks: bool) -> None:
        self._work, self._bare_message, self._chunks = work, bare_message, chunks

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        """Follow the SDK's pattern for a question: it ends the execution, and the answer starts another."""
        message, earlier = context.message or Message(), context.current_task
        job = _read_job(earlier.history[0] if earlier else message)
        updater = _updater(context, event_queue)
        if self._bare_message:
            if job.ask:
                raise UnsupportedOperationError("an agent without tasks cannot ask a question")
            reply = updater.new_agent_message([Part(text=await self._work(job, None, None))])
            reply.ClearField("task_id")
            return await event_queue.enqueue_event(reply)

        async def read_answer() -> str:
            if not earlier:
                raise Asked
            return _read_text(message)

        artifact_id = "result" if self._chunks else None

        async def append(step: int) -> None:
            await updater.add_artifact([Part(text="chunk")], artifact_id, append=step > 1)

        if not earlier:
            submitted = TaskStatus(state=TaskState.TASK_STATE_SUBMITTED)
            task = Task(id=updater.task_id, context_id=updater.context_id, status=submitted, history=[message])
            await event_queue.enqueue_event(task)
        await updater.start_work()
        try:
            result = await self._work(job, append if self._chunks else lambda _: updater.start_work(), read_answer)
        except Asked:
            await updater.requires_input(updater.new_agent_message([Part(text=QUESTION)]))
        except JobError as error:
            await updater.failed(updater.new_agent_message([Part(text=str(error))]))
        else:
            await updater.add_artifact([Part(text=result)], artifact_id)
            await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """The SDK itself cancels the execution, and with it the work."""
        await _updater(context, event_queue).cancel()


def _updater(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    return TaskUpdater(queue, context.task_id or "", context.context_id or "")


def _read_job(message: Message) -> Job:
    try:
        return Job.read({**dict(message.metadata.items()), "text": _read_text(message)})
    except JobError as error:
        raise InvalidParamsError(str(error)) from error


def _read_text(message: Message) -> str:
    first = message.parts[0] if message.parts else Part()
    match first.WhichOneof("content"):
        case "text":
            return first.text
        case "raw":
            return first.raw.decode(errors="replace")
        case "data" if first.data.HasField("struct_value"):
            if isinstance(text := MessageToDict(first.data).get("text"), str):
                return text
    raise JobError('the first part must be text, a file\'s bytes, or data with a string "text"')

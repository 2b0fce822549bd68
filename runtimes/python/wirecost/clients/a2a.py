"""The official A2A client, in the arm's version and binding."""

import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

import httpx
from a2a import types
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from google.protobuf import json_format

from .. import web
from ..jobs import Webhook
from ..work import Job
from .meter import Meter
from .session import Config, FailedError, Session, Update

_BINDINGS = {"jsonrpc": "JSONRPC", "rest": "HTTP+JSON", "grpc": "GRPC"}
_RUNNING = (types.TaskState.TASK_STATE_SUBMITTED, types.TaskState.TASK_STATE_WORKING)


@asynccontextmanager
async def connect(config: Config, meter: Meter) -> AsyncIterator[Session]:
    options = config.get("options") or {}
    version, binding = options["version"], _BINDINGS[options["binding"]]
    async with AsyncExitStack() as stack:
        http = httpx.AsyncClient(
            limits=httpx.Limits(**web.KEEP_ALL), **meter.http_settings(config, httpx.AsyncByteStream)
        )
        card = await A2ACardResolver(await stack.enter_async_context(http), config["url"]).get_agent_card()
        # The SDK would always choose the newest version.
        for interface in list(card.supported_interfaces):
            if (interface.protocol_version, interface.protocol_binding) != (version, binding):
                card.supported_interfaces.remove(interface)

        settings = ClientConfig(httpx_client=http, supported_protocol_bindings=[binding])
        if binding == "GRPC":
            from . import a2a_grpc

            channel = await stack.enter_async_context(a2a_grpc.open_channel(config, meter))
            settings.grpc_channel_factory = lambda _: channel
        # One client either streams every message or none.
        plain, streaming = (ClientFactory(replace(settings, streaming=on)).create(card) for on in (False, True))
        yield _Session(plain, streaming, options)


class _Session:
    def __init__(self, plain: Client, streaming: Client, options: Mapping[str, str]) -> None:
        self._plain, self._streaming = plain, streaming
        self._part = options.get("part")
        self._history = int(options["history"]) if options.get("history") else None
        self.revision = options["version"]

    async def call(self, job: Job) -> Update:
        return await self._send(self._request(job))

    async def start(self, job: Job, webhook: Webhook | None) -> Update:
        request = self._request(job)
        request.configuration.return_immediately = True
        if webhook:
            push = request.configuration.task_push_notification_config
            push.url, push.token = webhook.url, webhook.token
        return await self._send(request)

    async def status(self, job_id: str) -> Update:
        return _of_task(await self._plain.get_task(types.GetTaskRequest(id=job_id, history_length=self._history)))

    async def stream(self, job: Job, emit: Callable[[Update], None]) -> None:
        async for event in self._streaming.send_message(self._request(job)):
            emit(_of_event(event))

    def read_callback(self, body: bytes) -> Update:
        return _of_event(json_format.Parse(body, types.StreamResponse()))

    async def _send(self, request: types.SendMessageRequest) -> Update:
        (reply,) = [event async for event in self._plain.send_message(request)]
        return _of_event(reply)

    def _request(self, job: Job) -> types.SendMessageRequest:
        request = types.SendMessageRequest()
        message = request.message
        message.message_id, message.role = str(uuid.uuid4()), types.Role.ROLE_USER
        if self._part == "data":
            message.parts.add().data.struct_value["text"] = job.text
        elif self._part == "file":
            message.parts.add(raw=job.text.encode(), media_type="application/octet-stream")
        else:
            message.parts.add(text=job.text)
        if options := job.options():
            message.metadata.update(options)
        if self._history is not None:
            request.configuration.history_length = self._history
        return request


def _of_event(event: types.StreamResponse) -> Update:
    match event.WhichOneof("payload"):
        case "task":
            return _of_task(event.task)
        case "message":
            return Update(completed=True, result=_text(event.message.parts))
        case "status_update":
            return Update(event.status_update.task_id, _is_completed(event.status_update.status))
        case "artifact_update":
            return Update(event.artifact_update.task_id, result=_text(event.artifact_update.artifact.parts))
    raise FailedError("malformed", "not a task, a message or an update")


def _of_task(task: types.Task) -> Update:
    return Update(task.id, _is_completed(task.status), "".join(_text(artifact.parts) for artifact in task.artifacts))


def _is_completed(status: types.TaskStatus) -> bool:
    if status.state != types.TaskState.TASK_STATE_COMPLETED and status.state not in _RUNNING:
        state = types.TaskState.Name(status.state)
        raise FailedError("job_failed", f"the task's state is {state}: {_text(status.message.parts)}")
    return status.state not in _RUNNING


def _text(parts: Iterable[types.Part]) -> str:
    return "".join(part.text for part in parts)

"""The job table as MCP's Tasks extension (SEP-2663), which the SDK does not have, and a job's question."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NotRequired, TypedDict

from mcp import types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.extension import Extension, MethodBinding
from mcp.shared.exceptions import MCPError

from ..jobs import KEEP_FINISHED, Status, Table
from ..work import QUESTION, Ask, Asked, Job, JobError

_ANSWER = "answer"
"""Names both the input request and the one field of its form."""
_MISSING_CAPABILITY = -32021

_Context = ServerRequestContext[Any, Any]


def input_requests() -> types.InputRequests:
    form = {"type": "object", "properties": {_ANSWER: {"type": "string"}}, "required": [_ANSWER]}
    return {_ANSWER: types.ElicitRequest(params=types.ElicitRequestFormParams(message=QUESTION, requested_schema=form))}


def read_answer(responses: Mapping[str, object]) -> str:
    match responses.get(_ANSWER):
        case types.ElicitResult(action="accept", content={"answer": str(answer)}):
            return answer
    raise JobError("the question was not answered")


def asker(responses: Mapping[str, object] | None) -> Ask:
    """Answer from the request. Without an answer, end the job: the client calls again, and the job begins again."""

    async def ask() -> str:
        if not responses:
            raise Asked
        return read_answer(responses)

    return ask


class _TaskParams(types.RequestParams):
    task_id: str
    input_responses: types.InputResponses | None = None


class _Task(TypedDict):
    resultType: str
    taskId: str
    status: str
    createdAt: str
    lastUpdatedAt: str
    ttlMs: None
    inputRequests: NotRequired[dict[str, object]]
    result: NotRequired[object]


@dataclass(slots=True)
class _Dates:
    """What the extension reports and the table does not keep. A change is dated when it is first seen."""

    created: str
    updated: str
    state: str


class Tasks(Extension):
    identifier = "io.modelcontextprotocol/tasks"

    def __init__(self, table: Table) -> None:
        self._table = table
        self._dates: dict[str, _Dates] = {}
        self._sweep_at = 2 * KEEP_FINISHED

    def methods(self) -> Sequence[MethodBinding]:
        handlers = {"tasks/get": self._get, "tasks/update": self._update, "tasks/cancel": self._cancel}
        return [MethodBinding(method, _TaskParams, handler) for method, handler in handlers.items()]

    async def intercept_tool_call(
        self, params: types.CallToolRequestParams, ctx: _Context, call_next: CallNext
    ) -> HandlerResult:
        """Turn a call of the work tool into a task, for a client that knows tasks."""
        if params.name != "work" or not self._is_declared(ctx):
            return await call_next(ctx)
        try:
            return dict(self._describe("task", self._table.start(Job.read(params.arguments or {}))))
        except JobError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from error

    async def _get(self, ctx: _Context, params: _TaskParams) -> HandlerResult:
        return dict(self._describe("complete", self._find(ctx, params)))

    async def _update(self, ctx: _Context, params: _TaskParams) -> HandlerResult:
        responses = params.input_responses or {}
        if self._find(ctx, params)["state"] == "input_required" and _ANSWER in responses:
            try:
                self._table.answer(params.task_id, read_answer(responses))
            except JobError:
                self._table.cancel(params.task_id)
        return {"resultType": "complete"}

    async def _cancel(self, ctx: _Context, params: _TaskParams) -> HandlerResult:
        self._find(ctx, params)
        with suppress(JobError):  # A request that comes too late is no error.
            self._table.cancel(params.task_id)
        return {"resultType": "complete"}

    def _is_declared(self, ctx: _Context) -> bool:
        capabilities = ctx.session.client_capabilities
        return capabilities is not None and self.identifier in (capabilities.extensions or {})

    def _find(self, ctx: _Context, params: _TaskParams) -> Status:
        if not self._is_declared(ctx):
            needed: object = {"requiredCapabilities": {"extensions": {self.identifier: {}}}}
            raise MCPError(_MISSING_CAPABILITY, "the request does not declare the Tasks extension", needed)
        if params.task_id not in self._table:
            raise MCPError(types.INVALID_PARAMS, "unknown job")
        return self._table.status(params.task_id)

    def _describe(self, result_type: str, status: Status) -> _Task:
        state = {"submitted": "working", "canceled": "cancelled"}.get(status["state"], status["state"])
        dates = self._date(status["job"], state)
        task: _Task = {
            "resultType": result_type,
            "taskId": status["job"],
            "status": state,
            "createdAt": dates.created,
            "lastUpdatedAt": dates.updated,
            "ttlMs": None,
        }
        if state == "input_required":
            task["inputRequests"] = {
                key: request.model_dump(by_alias=True, exclude_none=True) for key, request in input_requests().items()
            }
        elif state == "completed":
            task["result"] = {"content": [{"type": "text", "text": status["text"]}]}
        return task

    def _date(self, job_id: str, state: str) -> _Dates:
        dates = self._dates.get(job_id)
        if dates is None or dates.state != state:
            now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            dates = self._dates[job_id] = _Dates(dates.created if dates else now, now, state)
        if len(self._dates) > self._sweep_at:
            self._dates = {known: kept for known, kept in self._dates.items() if known in self._table}
            self._sweep_at = 2 * max(len(self._dates), KEEP_FINISHED)
        return dates

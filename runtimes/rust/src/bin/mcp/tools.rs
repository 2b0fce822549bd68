//! The work function as tools, which `go doc ./arms/mcp` describes.

use std::sync::Arc;

use rmcp::handler::server::tool::{InputResponses, ToolRouter};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::*;
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use rmcp::task_manager::{TaskContext, TaskExit, TaskManager, TaskOptions};
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde::Deserialize;
use wirecost::Error;
use wirecost::host::Config;
use wirecost::jobs::{Order, Ref, Refusal, Status, Table};
use wirecost::work::{Job, Observer, Worker};

use crate::ask;
use crate::catalog::Catalog;

type Context = RequestContext<RoleServer>;

/// Without a session, the SDK makes one of these for each request.
#[derive(Clone)]
pub struct Tools {
    worker: &'static Worker,
    table: &'static Table,
    catalog: Option<&'static Catalog>,
    tasks: Option<TaskManager>,
    shared_router: Option<Arc<ToolRouter<Self>>>,
}

#[derive(Deserialize, JsonSchema)]
struct Work {
    text: String,
    #[serde(default)]
    work_ms: u32,
    #[serde(default)]
    steps: u32,
    #[serde(default)]
    ask: bool,
    // The SDK's client puts a progress token on every request, so this is how its blocking call differs from a stream.
    #[serde(default)]
    #[schemars(skip)]
    quiet: bool,
}

#[tool_router]
impl Tools {
    pub fn new(config: &Config, worker: &'static Worker) -> Result<Self, Error> {
        let catalog = config.content.as_ref().map(|content| serde_json::from_str(content.get())).transpose()?;
        let mut tools = Self {
            worker,
            table: Table::new(worker),
            catalog: catalog.map(|catalog: Catalog| &*Box::leak(Box::new(catalog))),
            tasks: (config.options.get("tasks") == "extension").then(TaskManager::new),
            shared_router: None,
        };
        tools.shared_router = (config.options.get("schema") == "shared").then(|| tools.router());
        Ok(tools)
    }

    /// By default `#[tool_handler]` calls `Self::tool_router()`, and so builds the router each time that it needs it.
    fn router(&self) -> Arc<ToolRouter<Self>> {
        self.shared_router.clone().unwrap_or_else(|| {
            let mut router = Self::tool_router();
            if let Some(catalog) = self.catalog {
                catalog.add_to(&mut router);
            }
            Arc::new(router)
        })
    }

    #[tool(description = "Do a job and return its result.")]
    async fn work(
        &self,
        Parameters(Work { text, work_ms, steps, ask, quiet }): Parameters<Work>,
        InputResponses(responses): InputResponses,
        context: Context,
    ) -> CallToolResponse {
        let job = Job { text, work_ms, steps, ask };
        if let Some(tasks) = &self.tasks
            && context.client_capabilities().is_some_and(|client| client.supports_tasks())
        {
            return as_task(tasks, self.worker, job).into();
        }
        let token = context.meta.get_progress_token().filter(|_| !quiet);
        let response = responses.and_then(|mut responses| responses.remove(ask::KEY));
        let mut call = Call { context: &context, token, sent: 0.0, response, asked: false };
        call.report("submitted").await;
        call.report("working").await;
        let outcome = context.ct.run_until_cancelled(self.worker.work(&job, &mut call)).await;
        if call.asked {
            return InputRequiredResult::from_input_requests([(ask::KEY.into(), ask::request())].into()).into();
        }
        result_of(outcome.unwrap_or_else(|| Err("the call was cancelled".into()))).into()
    }

    #[tool(description = "Start a job and return at once.")]
    fn start(&self, Parameters(order): Parameters<Order>) -> Result<String, String> {
        as_text(self.table.start(order))
    }

    #[tool(description = "Tell how a job stands.")]
    fn status(&self, Parameters(about): Parameters<Ref>) -> Result<String, String> {
        as_text(self.table.status(about))
    }

    #[tool(description = "Stop a job.")]
    fn cancel(&self, Parameters(about): Parameters<Ref>) -> Result<String, String> {
        as_text(self.table.cancel(about))
    }

    #[tool(description = "Answer a job's question.")]
    fn answer(&self, Parameters(about): Parameters<Ref>) -> Result<String, String> {
        as_text(self.table.answer(about))
    }

    fn tasks(&self) -> Result<&TaskManager, ErrorData> {
        self.tasks.as_ref().ok_or_else(ErrorData::method_not_found::<GetTaskMethod>)
    }
}

fn as_text(status: Result<Status, Refusal>) -> Result<String, String> {
    Ok(serde_json::to_string(&status?).expect("a status is plain data"))
}

fn result_of(outcome: Result<String, String>) -> CallToolResult {
    match outcome {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(cause) => CallToolResult::error(vec![ContentBlock::text(cause)]),
    }
}

/// Connects a job to the call that waits for it.
struct Call<'a> {
    context: &'a Context,
    token: Option<ProgressToken>,
    sent: f64,
    /// The answer that came with the request.
    response: Option<serde_json::Value>,
    asked: bool,
}

impl Call<'_> {
    async fn report(&mut self, state: &str) {
        if let Some(token) = &self.token {
            self.sent += 1.0;
            let progress = ProgressNotificationParam::new(token.clone(), self.sent).with_message(state);
            let _ = self.context.peer.notify_progress(progress).await; // A client that has left cancels the call.
        }
    }
}

impl Observer for Call<'_> {
    async fn progress(&mut self, _: u32) {
        self.report("working").await;
    }

    /// In the newer revision a question ends the job. The client then calls again, and the job begins again.
    async fn ask(&mut self) -> Result<String, String> {
        if self.context.protocol_version().is_none_or(|version| version < ProtocolVersion::V_2026_07_28) {
            return ask::answer_in(self.context.peer.create_elicitation(ask::form()).await.ok());
        }
        self.asked = self.response.is_none();
        ask::answer_in(self.response.take().and_then(|response| serde_json::from_value(response).ok()))
    }
}

struct InTask(TaskContext);

impl Observer for InTask {
    async fn ask(&mut self) -> Result<String, String> {
        let response = self.0.request_input(ask::KEY, ask::request()).await;
        ask::answer_in(response.ok().and_then(|response| serde_json::from_value(response).ok()))
    }
}

fn as_task(tasks: &TaskManager, worker: &'static Worker, job: Job) -> CreateTaskResult {
    // The SDK's usual limit of five minutes would fail a longer job.
    let ttl = rmcp::task_manager::DEFAULT_TASK_TTL_MS + u64::from(job.work_ms);
    CreateTaskResult::new(tasks.spawn(TaskOptions::new().with_ttl_ms(ttl), |task| {
        Box::pin(async move {
            let mut observer = InTask(task.clone());
            tokio::select! {
                biased;
                () = task.cancelled() => Err(TaskExit::Cancelled),
                outcome = worker.work(&job, &mut observer) => Ok(result_of(outcome)),
            }
        })
    }))
}

#[tool_handler(router = self.router())]
impl ServerHandler for Tools {
    fn get_info(&self) -> InitializeResult {
        let tools = ServerCapabilities::builder().enable_tools();
        let mut capabilities = if self.tasks.is_some() { tools.enable_tasks().build() } else { tools.build() };
        capabilities.resources = self.catalog.map(|_| ResourcesCapability::default());
        capabilities.prompts = self.catalog.map(|_| PromptsCapability::default());
        InitializeResult::new(capabilities).with_server_info(Implementation::new("wirecost", "1"))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(self.catalog.iter().map(|all| all.resource.listed()).collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let found = self.catalog.map(|all| &all.resource).filter(|resource| resource.uri == request.uri);
        Ok(found.ok_or_else(|| ErrorData::resource_not_found("no such resource", None))?.read().into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(self.catalog.iter().map(|all| all.prompt.listed()).collect()))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Result<GetPromptResponse, ErrorData> {
        let found = self.catalog.map(|all| &all.prompt).filter(|prompt| prompt.name == request.name);
        let prompt = found.ok_or_else(|| ErrorData::invalid_params("no such prompt", None))?;
        Ok(prompt.filled(request.arguments.as_ref()).into())
    }

    async fn get_task(&self, request: GetTaskParams, _: Context) -> Result<GetTaskResult, ErrorData> {
        self.tasks()?.get_task(&request.task_id).map(GetTaskResult::new)
    }

    async fn update_task(&self, request: UpdateTaskParams, _: Context) -> Result<(), ErrorData> {
        self.tasks()?.update_task(&request.task_id, request.input_responses)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> Result<(), ErrorData> {
        self.tasks()?.cancel_task(&request.task_id)
    }
}

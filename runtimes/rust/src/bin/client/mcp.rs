//! The official MCP client.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use futures::stream::BoxStream;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::*;
use rmcp::service::{NotificationContext, PeerRequestOptions, RunningService, ServiceError};
use rmcp::transport::streamable_http_client::*;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, Peer, RoleClient};
use serde::Serialize;
use tokio::sync::Mutex;
use wirecost::jobs::{Order, Ref, Status, Webhook};
use wirecost::work::Job;

use crate::Config;
use crate::failure::Failure;
use crate::link::Link;
use crate::operation::{Client, Mode, Timeline, Update};

/// For each streamed call that is open, the time of its first notification.
type FirstEvents = Arc<Mutex<HashMap<ProgressToken, Option<Instant>>>>;

pub struct Mcp {
    peer: Peer<RoleClient>,
    service: Mutex<RunningService<RoleClient, Handler>>,
    first_events: FirstEvents,
    tools: Vec<Tool>,
    as_task: bool,
    pipes: Option<&'static Link>,
}

struct Handler {
    first_events: FirstEvents,
    version: ProtocolVersion,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> InitializeRequestParams {
        InitializeRequestParams::new(ClientCapabilities::default(), Implementation::new("wirecost", "1"))
            .with_protocol_version(self.version.clone())
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let now = Instant::now();
        if let Some(first) = self.first_events.lock().await.get_mut(&progress.progress_token) {
            first.get_or_insert(now);
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        Self::caused_by(&error, if matches!(error, ServiceError::McpError(_)) { "rpc_error" } else { "connection" })
    }
}

/// The SDK puts a progress token on every request, so a blocking call must tell the tool not to report.
#[derive(Serialize)]
struct Quiet {
    #[serde(flatten)]
    job: Job,
    quiet: bool,
}

fn tool_call(name: &'static str, arguments: impl Serialize) -> Result<CallToolRequestParams, Failure> {
    match serde_json::to_value(arguments)? {
        serde_json::Value::Object(arguments) => Ok(CallToolRequestParams::new(name).with_arguments(arguments)),
        _ => unreachable!("a tool's arguments are a structure"),
    }
}

fn text_of(result: CallToolResult) -> Result<String, Failure> {
    let texts: Vec<_> = result.content.iter().filter_map(|content| Some(content.as_text()?.text.as_str())).collect();
    match result.is_error {
        Some(true) => Err(Failure::new("job_failed", format!("the tool reported an error: {}", texts.join("\n")))),
        _ => Ok(texts.join("\n")),
    }
}

fn unexpected() -> Failure {
    Failure::new("malformed", "the reply is of another kind than the call asked for")
}

impl Mcp {
    /// Passes on the one reply to a request, which on pipes has been counted as an event.
    fn single<Reply>(&self, reply: Result<Reply, ServiceError>) -> Result<Reply, Failure> {
        if let (Some(link), Ok(_) | Err(ServiceError::McpError(_))) = (self.pipes, &reply) {
            link.counts.events.fetch_sub(1, Relaxed);
        }
        Ok(reply?)
    }

    async fn call_tool(&self, name: &'static str, arguments: impl Serialize) -> Result<String, Failure> {
        let call = tool_call(name, arguments)?;
        text_of(self.single(self.peer.call_tool(call).await)?)
    }

    async fn call_job_tool(&self, name: &'static str, arguments: impl Serialize) -> Result<Update, Failure> {
        serde_json::from_str::<Status>(&self.call_tool(name, arguments).await?)?.try_into()
    }

    /// Declares the Tasks extension for one request, so that the other modes get no task.
    async fn with_tasks(&self, request: ClientRequest) -> Result<ServerResult, Failure> {
        let mut meta = RequestMetaObject::default();
        meta.set_client_capabilities(ClientCapabilities::builder().enable_tasks().build());
        let mut options = PeerRequestOptions::no_options();
        options.meta = Some(meta);
        self.single(self.peer.send_request_with_option(request, options).await?.await_response().await)
    }
}

impl Client for Mcp {
    const CRATE: &str = "rmcp";

    async fn connect(config: &'static Config, link: &'static Link) -> Result<Self, Failure> {
        let (version, lifecycle) = match config.options.get("version") {
            "2025-11-25" => (ProtocolVersion::V_2025_11_25, ClientLifecycleMode::Initialize),
            _ => {
                let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
                (ProtocolVersion::V_2026_07_28, ClientLifecycleMode::Discover { preferred_versions })
            }
        };
        let (first_events, pipes) = (FirstEvents::default(), config.url.is_empty().then_some(link));
        let handler = Handler { first_events: first_events.clone(), version };
        let service = if pipes.is_some() {
            let pipes = link.pipes().map_err(|cause| Failure::new("unreachable", cause))?;
            handler.serve_with_lifecycle(pipes, lifecycle).await
        } else {
            let mut settings = StreamableHttpClientTransportConfig::with_uri(config.url.as_str());
            // Like every client of bench, this one never retries.
            settings.retry_config = Arc::new(NeverRetry);
            settings.reinit_on_expired_session = false;
            handler
                .serve_with_lifecycle(StreamableHttpClientTransport::with_client(Http(link), settings), lifecycle)
                .await
        };
        let service = service.map_err(|cause| Failure::caused_by(&cause, "connection"))?;
        let (peer, tools) = (service.peer().clone(), service.list_all_tools().await?);
        link.counts.events.store(0, Relaxed); // The setup's replies were single ones.
        let as_task = config.options.get("tasks") == "extension";
        Ok(Self { peer, service: Mutex::new(service), first_events, tools, as_task, pipes })
    }

    fn revision(&self) -> String {
        self.peer.peer_info().map(|server| server.protocol_version.to_string()).unwrap_or_default()
    }

    fn lacks(&self) -> BTreeMap<Mode, String> {
        let has = |name| self.tools.iter().any(|tool| tool.name == name);
        let lacking = [(Mode::Polling, self.as_task), (Mode::Push, false)].into_iter();
        let lacking = lacking.filter(|(_, otherwise)| !(*otherwise || has("start") && has("status")));
        lacking.map(|(mode, _)| (mode, "the server lacks the tools start and status".into())).collect()
    }

    async fn call(&self, job: Job) -> Result<Update, Failure> {
        self.call_tool("work", Quiet { job, quiet: true }).await.map(Update::completed)
    }

    async fn start(&self, job: Job, webhook: Option<Webhook>) -> Result<Update, Failure> {
        if !self.as_task || webhook.is_some() {
            return self.call_job_tool("start", Order { job, webhook }).await;
        }
        match self.with_tasks(CallToolRequest::new(tool_call("work", job)?).into()).await? {
            ServerResult::CreateTaskResult(created) => Ok(Update { id: created.task.task_id, ..Update::default() }),
            _ => Err(unexpected()),
        }
    }

    async fn status(&self, id: String) -> Result<Update, Failure> {
        if !self.as_task {
            return self.call_job_tool("status", Ref { job: id, answer: String::new() }).await;
        }
        let ServerResult::GetTaskResult(got) =
            self.with_tasks(GetTaskRequest::new(GetTaskParams::new(id)).into()).await?
        else {
            return Err(unexpected());
        };
        match got.task.payload {
            TaskPayload::Working => Ok(Update::default()),
            TaskPayload::Completed { result } => text_of(serde_json::from_value(result.into())?).map(Update::completed),
            other => Err(Failure::new("job_failed", format!("the task is {:?}", other.status()))),
        }
    }

    async fn stream(&self, job: Job, timeline: &mut Timeline) -> Result<(), Failure> {
        let request = CallToolRequest::new(tool_call("work", job)?).into();
        // The SDK chooses the token as it sends, so the lock keeps a quick notification from finding no entry.
        let mut open = self.first_events.lock().await;
        let call = self.peer.send_request_with_option(request, PeerRequestOptions::no_options()).await?;
        let token = call.progress_token.clone();
        open.insert(token.clone(), None);
        drop(open);

        let (reply, done) = (call.await_response().await, Instant::now());
        if let Some(first) = self.first_events.lock().await.remove(&token).flatten() {
            timeline.note_event(Update::default(), first.min(done))?;
        }
        let ServerResult::CallToolResult(result) = reply? else { return Err(unexpected()) };
        timeline.note_event(Update::completed(text_of(result)?), done)
    }

    async fn close(&self) {
        let _ = self.service.lock().await.close().await; // The server may have gone first.
    }
}

#[derive(Debug)]
struct NeverRetry;

impl rmcp::transport::common::client_side_sse::SseRetryPolicy for NeverRetry {
    fn retry(&self, _: usize) -> Option<std::time::Duration> {
        None
    }
}

/// The SDK's own backend for reqwest, on the kind of connection that bench asks for now. Left to itself, the SDK
/// makes a client that keeps no connections.
#[derive(Clone)]
struct Http(&'static Link);

type Headers = HashMap<HeaderName, HeaderValue>;
type HttpResult<T> = Result<T, StreamableHttpError<reqwest::Error>>;

impl StreamableHttpClient for Http {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        auth: Option<String>,
        headers: Headers,
    ) -> HttpResult<StreamableHttpPostResponse> {
        self.0.http().post_message(uri, message, session, auth, headers).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        auth: Option<String>,
        headers: Headers,
    ) -> HttpResult<()> {
        self.0.http().delete_session(uri, session, auth, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        auth: Option<String>,
        headers: Headers,
    ) -> HttpResult<BoxStream<'static, Result<sse_stream::Sse, sse_stream::Error>>> {
        self.0.http().get_stream(uri, session, last_event, auth, headers).await
    }
}

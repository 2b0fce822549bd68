//! The official A2A client.

use std::sync::Arc;
use std::time::Instant;

use ::a2a::*;
use a2a_client::agent_card::AgentCardResolver;
use a2a_client::jsonrpc::JsonRpcTransportFactory;
use a2a_client::rest::RestTransportFactory;
use a2a_client::{A2AClient, A2AClientFactory, Transport, TransportFactory};
use futures::StreamExt;
use wirecost::jobs::Webhook;
use wirecost::work::Job;

use crate::Config;
use crate::failure::Failure;
use crate::link::Link;
use crate::operation::{Client, Timeline, Update};

type Sdk = A2AClient<Box<dyn Transport>>;

pub struct A2a {
    link: &'static Link,
    reusing: Sdk,
    closing: Sdk,
    part: &'static str,
    history_length: Option<i32>,
}

/// The SDK turns every failure, a broken connection included, into an error of the protocol.
impl From<A2AError> for Failure {
    fn from(error: A2AError) -> Self {
        Self::new("rpc_error", error)
    }
}

impl A2a {
    fn sdk(&self) -> &Sdk {
        if self.link.reuses() { &self.reusing } else { &self.closing }
    }

    fn request(&self, job: Job, return_immediately: bool, webhook: Option<Webhook>) -> SendMessageRequest {
        let part = match self.part {
            "data" => Part::data(serde_json::json!({"text": job.text})),
            "file" => Part::raw(job.text.into()).with_media_type("application/octet-stream"),
            _ => Part::text(job.text),
        };
        let mut message = Message::new(Role::User, vec![part]);
        for (name, value) in [("work_ms", job.work_ms), ("steps", job.steps)] {
            if value > 0 {
                message.metadata.get_or_insert_default().insert(name.into(), value.into());
            }
        }
        let configured = return_immediately || self.history_length.is_some();
        let configuration = configured.then(|| SendMessageConfiguration {
            return_immediately: Some(return_immediately),
            history_length: self.history_length,
            accepted_output_modes: None,
            task_push_notification_config: webhook.map(|Webhook { url, token }| TaskPushNotificationConfig {
                url,
                token: Some(token),
                task_id: String::new(),
                id: None,
                authentication: None,
                tenant: None,
            }),
        });
        SendMessageRequest { message, configuration, metadata: None, tenant: None }
    }

    async fn send(&self, request: SendMessageRequest) -> Result<Update, Failure> {
        read_event(match self.sdk().send_message(&request).await? {
            SendMessageResponse::Task(task) => StreamResponse::Task(task),
            SendMessageResponse::Message(message) => StreamResponse::Message(message),
        })
    }
}

impl Client for A2a {
    const CRATE: &str = "a2a-client-lf";

    async fn connect(config: &'static Config, link: &'static Link) -> Result<Self, Failure> {
        let card = AgentCardResolver::new(Some(link.reusing.clone())).resolve(&config.url).await?;
        let factory = |http: &reqwest::Client| {
            let transport: Arc<dyn TransportFactory> = match config.options.get("binding") {
                "rest" => Arc::new(RestTransportFactory::new(Some(http.clone()))),
                _ => Arc::new(JsonRpcTransportFactory::new(Some(http.clone()))),
            };
            A2AClientFactory::builder().no_defaults().register(transport).build()
        };
        Ok(Self {
            link,
            reusing: factory(&link.reusing).create_from_card(&card).await?,
            closing: factory(&link.closing).create_from_card(&card).await?,
            part: config.options.get("part"),
            history_length: config.options.get("history").parse().ok(),
        })
    }

    fn revision(&self) -> String {
        VERSION.into()
    }

    async fn call(&self, job: Job) -> Result<Update, Failure> {
        self.send(self.request(job, false, None)).await
    }

    async fn start(&self, job: Job, webhook: Option<Webhook>) -> Result<Update, Failure> {
        self.send(self.request(job, true, webhook)).await
    }

    async fn status(&self, id: String) -> Result<Update, Failure> {
        let request = GetTaskRequest { id, history_length: self.history_length, tenant: None };
        read_event(StreamResponse::Task(self.sdk().get_task(&request).await?))
    }

    async fn stream(&self, job: Job, timeline: &mut Timeline) -> Result<(), Failure> {
        let mut events = self.sdk().send_streaming_message(&self.request(job, false, None)).await?;
        while let Some(event) = events.next().await {
            timeline.note_event(read_event(event?)?, Instant::now())?;
        }
        Ok(())
    }

    fn read_callback(body: &[u8]) -> Result<Update, Failure> {
        read_event(serde_json::from_slice(body)?)
    }
}

fn read_event(event: StreamResponse) -> Result<Update, Failure> {
    let (id, state, parts) = match event {
        StreamResponse::Task(task) => {
            let parts = task.artifacts.into_iter().flatten().flat_map(|artifact| artifact.parts);
            (task.id, task.status.state, parts.collect())
        }
        StreamResponse::Message(message) => (String::new(), TaskState::Completed, message.parts),
        StreamResponse::StatusUpdate(update) => (update.task_id, update.status.state, vec![]),
        StreamResponse::ArtifactUpdate(update) => (update.task_id, TaskState::Working, update.artifact.parts),
    };
    if !matches!(state, TaskState::Submitted | TaskState::Working | TaskState::Completed) {
        return Err(Failure::new("job_failed", format!("the task is {state:?}")));
    }
    Ok(Update {
        id,
        completed: state == TaskState::Completed,
        result: parts.iter().filter_map(Part::as_text).collect(),
    })
}

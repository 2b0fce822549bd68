//! The work function as the A2A SDK's sample agent is written. The one argument is the port.

use std::sync::Arc;

use a2a::*;
use a2a_server::{agent_card::agent_card_router, jsonrpc::jsonrpc_router, *};
use axum::serve::ListenerExt;
use futures::stream::{self, BoxStream, StreamExt};

type Events = BoxStream<'static, Result<StreamResponse, A2AError>>;

struct Executor;

impl AgentExecutor for Executor {
    fn execute(&self, context: ExecutorContext) -> Events {
        let (task_id, context_id) = context.task_info();
        let text = context.message.as_ref().and_then(Message::text).unwrap_or_default();
        let artifact = Artifact {
            artifact_id: new_artifact_id(),
            parts: vec![Part::text(format!("processed:{text}:{}", text.len()))],
            name: None,
            description: None,
            metadata: None,
            extensions: None,
        };
        let status = |state| TaskStatus { state, message: None, timestamp: None };
        let update = |state| {
            let (task_id, context_id, status) = (task_id.clone(), context_id.clone(), status(state));
            StreamResponse::StatusUpdate(TaskStatusUpdateEvent { task_id, context_id, status, metadata: None })
        };
        let (working, completed) = (update(TaskState::Working), update(TaskState::Completed));
        let task = Task {
            id: task_id.clone(),
            context_id: context_id.clone(),
            status: status(TaskState::Submitted),
            history: context.message.map(|message| vec![message]),
            artifacts: None,
            metadata: None,
        };
        let result =
            TaskArtifactUpdateEvent { task_id, context_id, artifact, append: None, last_chunk: None, metadata: None };
        let events = [StreamResponse::Task(task), working, StreamResponse::ArtifactUpdate(result), completed];
        stream::iter(events).map(Ok).boxed()
    }

    fn cancel(&self, _: ExecutorContext) -> Events {
        stream::empty().boxed()
    }
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let address = format!("127.0.0.1:{}", std::env::args().nth(1).expect("the port"));
    let card = serde_json::from_value(serde_json::json!({
        "name": "wirecost",
        "description": "Does next to nothing, so that the protocol can be measured.",
        "version": "1.0.0",
        "supportedInterfaces": [AgentInterface::new(format!("http://{address}/"), TRANSPORT_PROTOCOL_JSONRPC)],
        "capabilities": {"streaming": true},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "work", "name": "Work", "description": "Returns the text with its length.", "tags": []}],
    }))?;
    let handler = Arc::new(DefaultRequestHandler::new(Executor, InMemoryTaskStore::new()));
    let cards = agent_card_router(Arc::new(StaticAgentCard::new(card)));
    let listener = tokio::net::TcpListener::bind(address).await?.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, jsonrpc_router(handler).merge(cards)).await
}

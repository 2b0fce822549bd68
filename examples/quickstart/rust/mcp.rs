//! The work function as the MCP SDK's README writes a tool and an HTTP server. The one argument is the port.

use axum::serve::ListenerExt;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Job {
    text: String,
}

#[derive(Clone)]
struct Worker;

#[tool_router]
impl Worker {
    #[tool(description = "Do a job and return its result.")]
    fn work(&self, Parameters(Job { text }): Parameters<Job>) -> String {
        format!("processed:{text}:{}", text.len())
    }
}

#[tool_handler(name = "wirecost", version = "1")]
impl ServerHandler for Worker {}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service = StreamableHttpService::new(|| Ok(Worker), LocalSessionManager::default().into(), config);
    let port = std::env::args().nth(1).expect("the port");
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await
}

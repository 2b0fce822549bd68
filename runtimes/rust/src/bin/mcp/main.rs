//! The MCP server, on the official SDK.

mod ask;
mod catalog;
mod tools;

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::io::{AsyncRead, AsyncWrite};
use wirecost::host::{self, MAX_REQUEST_BYTES, Server};

use tools::Tools;

fn main() {
    host::serve(&["rmcp"], |config, worker| {
        let (options, tools) = (&config.options, Tools::new(config, worker)?);
        if options.get("transport") == "stdio" {
            return Ok(match options.get("pipes") {
                "polled" => on_pipes(tools, polled_pipes()),
                _ => on_pipes(tools, rmcp::transport::stdio()),
            });
        }
        let mut settings = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(options.get("session") == "stateful")
            .with_json_response(options.get("response") == "json")
            .with_max_request_body_bytes(MAX_REQUEST_BYTES);
        if !config.listen.is_empty() {
            settings = settings.disable_allowed_hosts(); // On a cluster, clients come by a Service's name.
        }
        let sessions = Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(tools.clone()), sessions, settings);
        Ok(Server::Http(axum::Router::new().nest_service("/mcp", service)))
    })
}

type Pipes = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

fn on_pipes(
    tools: Tools,
    (input, output): (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
) -> Server {
    // With one type for both kinds of pipe, the SDK's loop is compiled once.
    let pipes: Pipes = (Box::new(input), Box::new(output));
    Server::Pipes(Box::pin(async move {
        tools.serve(pipes).await?.waiting().await?;
        Ok(())
    }))
}

/// The inner import hides the stand-in wherever the SDK has the function.
#[allow(dead_code, unused_imports, reason = "which of the two is used depends on the release")]
fn polled_pipes() -> (impl AsyncRead + Send + Unpin, impl AsyncWrite + Send + Unpin) {
    fn stdio_pipes() -> (tokio::io::Stdin, tokio::io::Stdout) {
        wirecost::control::exit(Err("this rmcp has no stdio_pipes; set pipes: blocking".into()))
    }
    {
        use rmcp::transport::io::*;
        stdio_pipes()
    }
}

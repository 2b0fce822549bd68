//! The A2A agent, on the official SDK. One request handler stands behind JSON-RPC at / and REST below it.

mod card;
mod executor;

use std::sync::Arc;

use a2a_server::{DefaultRequestHandler, HttpPushSender, HttpPushSenderConfig};
use a2a_server::{InMemoryPushConfigStore, InMemoryTaskStore, ServiceParams};
use wirecost::host::{self, Server};
use wirecost::jobs::KEEP_FINISHED;

use card::Cards;
use executor::Executor;

fn main() {
    host::serve(&["a2a-server-lf"], |config, worker| {
        let mut tasks = InMemoryTaskStore::new();
        if config.options.get("store") == "lean" {
            tasks = tasks.with_terminal_task_limit(KEEP_FINISHED);
        }
        // By default the sender refuses loopback and private addresses.
        let sender = HttpPushSender::new(Some(HttpPushSenderConfig { validate_urls: false, ..Default::default() }));
        let cards = Cards::new(config);
        let handler = DefaultRequestHandler::new(Executor::new(config, worker), tasks)
            .with_push_notifications(InMemoryPushConfigStore::new(), sender)
            .with_extended_agent_card_resolver(move |params: &ServiceParams| Ok(cards.extended(params)));
        let handler = Arc::new(handler);
        let routes = a2a_server::jsonrpc::jsonrpc_router(handler.clone()).merge(a2a_server::rest::rest_router(handler));
        Ok(Server::Http(routes.merge(cards.router())))
    })
}

/// The store's own method hides this stand-in wherever the SDK has it.
#[allow(dead_code, reason = "it is used only with an older release")]
trait Unbounded: Sized {
    fn with_terminal_task_limit(self, _: usize) -> Self {
        wirecost::control::exit(Err("this a2a-server-lf cannot bound its store; set store: sdk".into()))
    }
}

impl Unbounded for InMemoryTaskStore {}

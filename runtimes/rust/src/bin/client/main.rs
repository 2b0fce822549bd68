//! The process around an official client. It does whole operations for bench, many at once.

mod a2a;
mod failure;
mod http;
mod link;
mod mcp;
mod operation;
mod receiver;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use wirecost::control::{self, Options, Replies, Requests, or_default};
use wirecost::{Error, usage};

use failure::Failure;
use link::{Counts, Link};
use operation::{Client, Mode, Operation, Times};
use receiver::Receiver;

/// Bench's first message to a client.
#[derive(Deserialize)]
struct Config {
    protocol: String,
    options: Options,
    /// Empty when the server is on standard input and output.
    url: String,
    #[serde(deserialize_with = "or_default")]
    headers: BTreeMap<String, String>,
    push: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    id: u64,
    connect: Option<Setup>,
    operation: Option<Operation>,
    close: bool,
}

#[derive(Deserialize)]
struct Setup {
    timeout_ns: u64,
    webhook_url: String,
}

#[derive(Serialize)]
struct Reply {
    id: u64,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Connected { revision: String, lacks: BTreeMap<Mode, String> },
    Done(Times),
    Totals { counts: &'static Counts, cpu_ns: u64 },
    Closed {},
    Failed { failure: Failure },
}

fn main() {
    control::run(async {
        let (config, requests, replies): (Config, _, _) = control::connect()?;
        let link = &*Box::leak(Box::new(Link::new(&config)?));
        let receiver = Receiver::new(link);
        let address = if config.push { receiver.listen().await? } else { String::new() };
        match config.protocol.as_str() {
            "mcp" => serve::<mcp::Mcp>(config, link, receiver, &address, requests, replies),
            "a2a" => serve::<a2a::A2a>(config, link, receiver, &address, requests, replies),
            _ => serve::<http::Bare>(config, link, receiver, &address, requests, replies),
        }
    })
}

struct Process<C> {
    config: Config,
    link: &'static Link,
    receiver: &'static Receiver,
    client: OnceCell<C>,
    replies: Replies,
}

/// Blocks the main thread, which is none of tokio's workers, until bench has gone.
fn serve<C: Client>(
    config: Config,
    link: &'static Link,
    receiver: &'static Receiver,
    address: &str,
    mut requests: Requests,
    replies: Replies,
) -> Result<(), Error> {
    replies.hello(address, &[C::CRATE]);
    let process = &*Box::leak(Box::new(Process::<C> { config, link, receiver, client: OnceCell::new(), replies }));
    while let Some(request) = requests.receive::<Request>()? {
        tokio::spawn(async move {
            let id = request.id;
            let answer = process.answer(request).await.unwrap_or_else(|failure| Answer::Failed { failure });
            process.replies.send(&Reply { id, answer });
        });
    }
    Ok(())
}

impl<C: Client> Process<C> {
    async fn answer(&'static self, request: Request) -> Result<Answer, Failure> {
        if let Some(setup) = request.connect {
            self.receiver.set_url(setup.webhook_url);
            let connect = || within(setup.timeout_ns, C::connect(&self.config, self.link));
            let client = self.client.get_or_try_init(connect).await?;
            return Ok(Answer::Connected { revision: client.revision(), lacks: client.lacks() });
        }
        match (self.client.get(), request.operation) {
            (Some(client), Some(operation)) => {
                self.link.set_reuse(operation.reuse);
                let timeout_ns = operation.timeout_ns;
                within(timeout_ns, operation.perform(client, self.receiver, request.id)).await.map(Answer::Done)
            }
            (Some(client), None) if request.close => {
                client.close().await;
                Ok(Answer::Closed {})
            }
            _ => Ok(Answer::Totals { counts: &self.link.counts, cpu_ns: usage::read().cpu_ns }),
        }
    }
}

async fn within<T>(nanoseconds: u64, task: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let outcome = tokio::time::timeout(Duration::from_nanos(nanoseconds), task).await;
    outcome.unwrap_or_else(|_| Err(Failure::new("timeout", "no result came in time")))
}

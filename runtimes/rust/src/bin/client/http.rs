//! The bare protocol has no SDK, so its client is reqwest, on which both SDKs' clients rest.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sse_stream::SseStream;
use wirecost::jobs::{Order, Ref, Status, Webhook};
use wirecost::work::Job;

use crate::Config;
use crate::failure::Failure;
use crate::link::Link;
use crate::operation::{Client, Timeline, Update};

pub struct Bare {
    link: &'static Link,
    url: reqwest::Url,
    next_id: AtomicU64,
}

#[derive(Serialize)]
struct Call<Params> {
    jsonrpc: &'static str,
    id: u64,
    method: &'static str,
    params: Params,
}

#[derive(Deserialize)]
struct Reply<R> {
    id: Option<u64>,
    result: Option<R>,
    error: Option<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    message: String,
}

#[derive(Deserialize)]
struct Done {
    text: String,
}

fn read_reply<R: DeserializeOwned>(id: u64, body: &[u8]) -> Result<R, Failure> {
    match serde_json::from_slice(body)? {
        Reply { error: Some(fault), .. } => Err(Failure::new("rpc_error", fault.message)),
        Reply { id: echoed, .. } if echoed != Some(id) => Err(Failure::new("wrong_id", "a reply to another request")),
        Reply { result, .. } => result.ok_or_else(|| Failure::new("malformed", "a reply without a result")),
    }
}

impl Bare {
    async fn post(&self, method: &'static str, params: impl Serialize) -> Result<(u64, reqwest::Response), Failure> {
        let id = self.next_id.fetch_add(1, Relaxed);
        let request = self.link.http().post(self.url.clone()).json(&Call { jsonrpc: "2.0", id, method, params });
        Ok((id, request.send().await?.error_for_status()?))
    }

    async fn ask<R: DeserializeOwned>(&self, method: &'static str, params: impl Serialize) -> Result<R, Failure> {
        let (id, response) = self.post(method, params).await?;
        read_reply(id, &response.bytes().await?)
    }
}

impl Client for Bare {
    const CRATE: &str = "reqwest";

    async fn connect(config: &'static Config, link: &'static Link) -> Result<Self, Failure> {
        let url = config.url.parse().map_err(|cause| Failure::new("unreachable", cause))?;
        Ok(Self { link, url, next_id: AtomicU64::new(1) })
    }

    async fn call(&self, job: Job) -> Result<Update, Failure> {
        Ok(Update::completed(self.ask::<Done>("work", job).await?.text))
    }

    async fn start(&self, job: Job, webhook: Option<Webhook>) -> Result<Update, Failure> {
        self.ask::<Status>("start", Order { job, webhook }).await?.try_into()
    }

    async fn status(&self, job: String) -> Result<Update, Failure> {
        self.ask::<Status>("status", Ref { job, answer: String::new() }).await?.try_into()
    }

    async fn stream(&self, job: Job, timeline: &mut Timeline) -> Result<(), Failure> {
        let (id, response) = self.post("stream", job).await?;
        let mut events = SseStream::from_bytes_stream(response.bytes_stream());
        while let Some(event) = events.next().await {
            if let Some(data) = event.map_err(|cause| Failure::caused_by(&cause, "malformed"))?.data {
                timeline.note_event(read_reply::<Status>(id, data.as_bytes())?.try_into()?, Instant::now())?;
            }
        }
        Ok(())
    }
}

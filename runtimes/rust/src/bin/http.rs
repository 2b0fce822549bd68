//! The work function behind bare JSON-RPC 2.0, on the axum, hyper and tokio that both SDKs use: the baseline.

use std::convert::Infallible;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use wirecost::host::{self, MAX_REQUEST_BYTES, Server};
use wirecost::jobs::{Refusal, State, Status, Table};
use wirecost::work::{Job, Observer, Worker, detach};

// Error codes: JSON-RPC's own, then the application's.
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const JOB_FAILED: i32 = -32000;
const UNKNOWN_JOB: i32 = -32001;

fn main() {
    host::serve(&[], |_, worker| {
        let table = Table::new(worker);
        let routes = Router::new().route("/", post(move |body| handle(worker, table, body)));
        Ok(Server::Http(routes.layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))))
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call<'a> {
    jsonrpc: &'a str,
    id: Option<&'a RawValue>,
    method: &'a str,
    params: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct Reply<'a, R> {
    jsonrpc: &'static str,
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    outcome: Outcome<R>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome<R> {
    Result(R),
    Error(Fault),
}

#[derive(Serialize)]
struct Fault {
    code: i32,
    message: String,
}

#[derive(Serialize)]
struct Done {
    text: String,
}

fn fault(code: i32, cause: impl ToString) -> Fault {
    Fault { code, message: cause.to_string() }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        let code = if matches!(refusal, Refusal::UnknownJob) { UNKNOWN_JOB } else { JOB_FAILED };
        Fault { code, message: refusal.into() }
    }
}

impl Call<'_> {
    fn params<Params: DeserializeOwned>(&self) -> Result<Params, Fault> {
        serde_json::from_str(self.params.map_or("null", RawValue::get)).map_err(|cause| fault(INVALID_PARAMS, cause))
    }

    fn reply(&self, outcome: Outcome<impl Serialize>) -> Response {
        Json(Reply { jsonrpc: "2.0", id: self.id, outcome }).into_response()
    }
}

async fn handle(worker: &'static Worker, table: &'static Table, body: Bytes) -> Response {
    let refuse = |call: &Call, fault| call.reply(Outcome::<()>::Error(fault));
    match serde_json::from_slice(&body) {
        Ok(call) => answer(worker, table, &call).await.unwrap_or_else(|fault| refuse(&call, fault)),
        Err(cause) => refuse(&Call::default(), fault(PARSE_ERROR, cause)),
    }
}

async fn answer(worker: &'static Worker, table: &'static Table, call: &Call<'_>) -> Result<Response, Fault> {
    let status = match call.method {
        _ if call.jsonrpc != "2.0" => return Err(fault(INVALID_REQUEST, r#"jsonrpc must be "2.0""#)),
        "work" => {
            let text = worker.work(&call.params()?, &mut ()).await.map_err(|cause| fault(JOB_FAILED, cause))?;
            return Ok(call.reply(Outcome::Result(Done { text })));
        }
        "stream" => return Ok(stream(worker, call.params()?, call.id.map(RawValue::to_owned))),
        "start" => table.start(call.params()?),
        "status" => table.status(call.params()?),
        "cancel" => table.cancel(call.params()?),
        "answer" => table.answer(call.params()?),
        _ => return Err(fault(METHOD_NOT_FOUND, "method not found")),
    };
    Ok(call.reply(Outcome::Result(status?)))
}

struct Events(mpsc::Sender<Status>);

impl Events {
    async fn send(&self, status: Status) {
        let _ = self.0.send(status).await; // A client that has left cancels the work.
    }
}

impl Observer for Events {
    async fn progress(&mut self, step: u32) {
        self.send(Status::at_step(step)).await;
    }
}

/// Sends each change of state as a reply to the one request.
fn stream(worker: &'static Worker, job: Job, id: Option<Box<RawValue>>) -> Response {
    let (sender, statuses) = mpsc::channel(16);
    detach(async move {
        let mut events = Events(sender.clone());
        events.send(Status::new(State::Submitted)).await;
        events.send(Status::new(State::Working)).await;
        tokio::select! {
            outcome = worker.work(&job, &mut events) => events.send(Status::ended(outcome)).await,
            () = sender.closed() => {}
        }
    });
    let events = ReceiverStream::new(statuses).map(move |status| {
        let reply = Reply { jsonrpc: "2.0", id: id.as_deref(), outcome: Outcome::Result(status) };
        Ok::<_, Infallible>(Event::default().data(serde_json::to_string(&reply).expect("a reply is plain data")))
    });
    Sse::new(events).into_response()
}

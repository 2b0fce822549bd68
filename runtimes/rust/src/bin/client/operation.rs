//! One operation in each of the four modes, timed on this process's clock. It matches internal/drive/pace, and knows
//! no protocol.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wirecost::jobs::{State, Status, Webhook};
use wirecost::sleep;
use wirecost::work::Job;

use crate::Config;
use crate::failure::Failure;
use crate::link::Link;
use crate::receiver::Receiver;

#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Blocking,
    Polling,
    Streaming,
    Push,
}

/// What one message says about a job.
#[derive(Default)]
pub struct Update {
    pub id: String,
    pub completed: bool,
    pub result: String,
}

impl Update {
    pub fn completed(result: String) -> Self {
        Self { id: String::new(), completed: true, result }
    }
}

impl TryFrom<Status> for Update {
    type Error = Failure;

    fn try_from(Status { job, state, text, error, .. }: Status) -> Result<Self, Failure> {
        match state {
            State::Submitted | State::Working | State::Completed => {
                Ok(Self { id: job, completed: state == State::Completed, result: text })
            }
            _ => Err(Failure::new("job_failed", format!("the job is {state:?} {error}").trim_end())),
        }
    }
}

/// A protocol's single calls. Each fails if the job has.
pub trait Client: Send + Sized + Sync + 'static {
    const CRATE: &str;

    /// Does the SDK's whole setup.
    fn connect(config: &'static Config, link: &'static Link) -> impl Future<Output = Result<Self, Failure>> + Send;
    fn call(&self, job: Job) -> impl Future<Output = Result<Update, Failure>> + Send;
    fn start(&self, job: Job, webhook: Option<Webhook>) -> impl Future<Output = Result<Update, Failure>> + Send;
    fn status(&self, id: String) -> impl Future<Output = Result<Update, Failure>> + Send;
    /// Reads a stream to its end, so that the connection is kept.
    fn stream(&self, job: Job, timeline: &mut Timeline) -> impl Future<Output = Result<(), Failure>> + Send;

    fn read_callback(body: &[u8]) -> Result<Update, Failure> {
        serde_json::from_slice::<Status>(body)?.try_into()
    }

    fn revision(&self) -> String {
        String::new()
    }

    /// Gives the reason for each mode that cannot be used.
    fn lacks(&self) -> BTreeMap<Mode, String> {
        BTreeMap::new()
    }

    fn close(&self) -> impl Future<Output = ()> + Send {
        async {}
    }
}

/// Gathers what a server says about one job, and when.
#[derive(Default)]
pub struct Timeline {
    first_event: Option<Instant>,
    done: Option<Instant>,
    id: String,
    result: String,
}

impl Timeline {
    fn note(&mut self, Update { id, completed, result }: Update, at: Instant) -> Result<(), Failure> {
        if self.id.is_empty() {
            self.id = id;
        } else if !id.is_empty() && id != self.id {
            return Err(Failure::new("wrong_id", format!("asked about the job {} and heard of {id}", self.id)));
        }
        if completed {
            self.done = Some(at);
        }
        if !result.is_empty() {
            self.result = result;
        }
        Ok(())
    }

    pub fn note_event(&mut self, update: Update, at: Instant) -> Result<(), Failure> {
        self.first_event.get_or_insert(at);
        if self.done.is_some() { Ok(()) } else { self.note(update, at) }
    }
}

#[derive(Deserialize)]
pub struct Operation {
    mode: Mode,
    job: Job,
    poll_ns: u64,
    pub timeout_ns: u64,
    pub reuse: bool,
}

/// An operation's reply to bench. The start is on the process's clock, and the other times count from it.
#[derive(Serialize)]
pub struct Times {
    result: String,
    start_ns: u64,
    first_event_ns: u64,
    done_ns: u64,
}

impl Operation {
    pub async fn perform<C: Client>(self, client: &C, receiver: &'static Receiver, id: u64) -> Result<Times, Failure> {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        let (origin, mut timeline, start) = (*ORIGIN, Timeline::default(), Instant::now());
        match self.mode {
            Mode::Blocking => timeline.note(client.call(self.job).await?, Instant::now())?,
            Mode::Streaming => client.stream(self.job, &mut timeline).await?,
            Mode::Polling => {
                timeline.note(client.start(self.job, None).await?, Instant::now())?;
                while timeline.done.is_none() {
                    sleep::until(Instant::now() + Duration::from_nanos(self.poll_ns)).await;
                    timeline.note(client.status(timeline.id.clone()).await?, Instant::now())?;
                }
            }
            Mode::Push => {
                let (webhook, mut inbox) = receiver.open(id);
                timeline.id = client.start(self.job, Some(webhook)).await?.id;
                // As in the Go driver, a callback counts from its arrival, even if it overtook that reply.
                while timeline.done.is_none() {
                    let (body, arrived) = inbox.callbacks.recv().await.expect("the inbox keeps its sender")?;
                    timeline.note_event(C::read_callback(&body)?, arrived)?;
                }
                if timeline.result.is_empty() {
                    timeline.note(client.status(timeline.id.clone()).await?, Instant::now())?;
                }
            }
        }
        let done = timeline.done.ok_or_else(|| match self.mode {
            Mode::Streaming => Failure::new("truncated", "the stream ended before its final event"),
            _ => Failure::new("job_failed", "the call returned before its job was done"),
        })?;
        let since = |earlier: Instant, later: Instant| (later - earlier).as_nanos() as u64;
        Ok(Times {
            result: timeline.result,
            start_ns: since(origin, start),
            first_event_ns: timeline.first_event.map_or(0, |first| since(start, first)),
            done_ns: since(start, done),
        })
    }
}

//! What an application must build when its protocol has no tasks: a table of running jobs, their status message and
//! a webhook, as in arms/jobs.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::work::{Job, Observer, QUESTION, Worker, is_default};

/// At 10,000 jobs a second, a client still has ten seconds to fetch a result.
pub const KEEP_FINISHED: usize = 100_000;

/// The length of an id or a token in Go, so that the messages of all runtimes have one size.
const ID_LENGTH: usize = 26;

pub fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..ID_LENGTH].to_owned()
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Submitted,
    Working,
    InputRequired,
    Completed,
    Failed,
    Canceled,
}

impl State {
    fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Canceled)
    }
}

/// The message that tells a client about a job.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Status {
    #[serde(default, skip_serializing_if = "is_default")]
    pub job: String,
    pub state: State,
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub question: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: String,
}

impl Status {
    pub fn new(state: State) -> Self {
        Self { state, ..Self::default() }
    }

    pub fn at_step(step: u32) -> Self {
        Self { step, ..Self::new(State::Working) }
    }

    pub fn ended(outcome: Result<String, String>) -> Self {
        match outcome {
            Ok(text) => Self { text, ..Self::new(State::Completed) },
            Err(error) => Self { error, ..Self::new(State::Failed) },
        }
    }
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct Webhook {
    pub url: String,
    pub token: String,
}

// The arguments of a call that starts a job.
#[derive(Deserialize, JsonSchema, Serialize)]
pub struct Order {
    #[serde(flatten)]
    pub job: Job,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook: Option<Webhook>,
}

// The arguments of a call about a job that has been started.
#[derive(Deserialize, JsonSchema, Serialize)]
pub struct Ref {
    pub job: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer: String,
}

/// Why the table did not do what it was asked.
pub enum Refusal {
    UnknownJob,
    Other(String),
}

impl From<Refusal> for String {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::UnknownJob => "unknown job".into(),
            Refusal::Other(reason) => reason,
        }
    }
}

/// Runs jobs in the background and remembers them, in memory.
pub struct Table {
    worker: &'static Worker,
    callbacks: reqwest::Client,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    entries: HashMap<String, Entry>,
    /// The oldest comes first.
    finished: VecDeque<String>,
}

struct Entry {
    status: Status,
    cancel: CancellationToken,
    answer: Option<oneshot::Sender<String>>,
}

impl Table {
    /// Makes a table that lasts as long as the process.
    pub fn new(worker: &'static Worker) -> &'static Self {
        Box::leak(Box::new(Self { worker, callbacks: reqwest::Client::new(), held: Mutex::default() }))
    }

    /// Begins a job and returns at once.
    pub fn start(&'static self, Order { job, webhook }: Order) -> Result<Status, Refusal> {
        job.validate().map_err(Refusal::Other)?;
        let (submitted, cancel) = (Status { job: random_id(), ..Status::default() }, CancellationToken::new());
        let entry = Entry { status: submitted.clone(), cancel: cancel.clone(), answer: None };
        self.held.lock().unwrap().entries.insert(submitted.job.clone(), entry);

        let outbox = webhook.map(|webhook| self.open_outbox(webhook));
        let mut reporter = Reporter { table: self, id: submitted.job.clone(), outbox };
        tokio::spawn(async move {
            reporter.report(Status::new(State::Submitted));
            reporter.report(Status::new(State::Working));
            let outcome = cancel.run_until_cancelled(self.worker.work(&job, &mut reporter)).await;
            reporter.report(outcome.map_or(Status::new(State::Canceled), Status::ended));
        });
        Ok(submitted)
    }

    pub fn status(&self, about: Ref) -> Result<Status, Refusal> {
        self.with(&about.job, |_| Ok(()))
    }

    pub fn cancel(&self, about: Ref) -> Result<Status, Refusal> {
        self.with(&about.job, |entry| {
            if entry.status.state.is_final() {
                return Err("the job has finished");
            }
            entry.status = Status { job: about.job.clone(), ..Status::new(State::Canceled) };
            entry.answer = None;
            entry.cancel.cancel();
            Ok(())
        })
    }

    /// Lets a job that asked a question go on from where it waits.
    pub fn answer(&self, Ref { job, answer }: Ref) -> Result<Status, Refusal> {
        self.with(&job, |entry| {
            let waiting = entry.answer.take().ok_or("the job has asked nothing")?;
            entry.status = Status { job: job.clone(), ..Status::new(State::Working) };
            waiting.send(answer).or(Err("the job has finished"))
        })
    }

    fn with(&self, id: &str, change: impl FnOnce(&mut Entry) -> Result<(), &'static str>) -> Result<Status, Refusal> {
        let mut held = self.held.lock().unwrap();
        let entry = held.entries.get_mut(id).ok_or(Refusal::UnknownJob)?;
        change(entry).map_err(|reason| Refusal::Other(reason.into()))?;
        Ok(entry.status.clone())
    }

    /// Posts a job's statuses in order, each once. The job does not wait for them.
    fn open_outbox(&'static self, webhook: Webhook) -> mpsc::UnboundedSender<Status> {
        let (outbox, mut queued) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(status) = queued.recv().await {
                let post = self.callbacks.post(&webhook.url).bearer_auth(&webhook.token).json(&status);
                if let Err(cause) = post.send().await {
                    eprintln!("webhook: {cause}");
                }
            }
        });
        outbox
    }
}

/// Tells the table, and the webhook if there is one, how a job stands.
struct Reporter {
    table: &'static Table,
    id: String,
    outbox: Option<mpsc::UnboundedSender<Status>>,
}

impl Reporter {
    /// A job that a client has seen cancelled stays so.
    fn report(&self, status: Status) {
        let Held { entries, finished } = &mut *self.table.held.lock().unwrap();
        let Some(entry) = entries.get_mut(&self.id) else { return };
        let is_last = status.state.is_final();
        if entry.status.state != State::Canceled {
            entry.status = Status { job: self.id.clone(), ..status };
        } else if !is_last {
            return;
        }
        if let Some(outbox) = &self.outbox {
            let _ = outbox.send(entry.status.clone()); // Its task ends only when this sender is dropped.
        }
        if is_last {
            finished.push_back(self.id.clone());
            for oldest in finished.drain(..finished.len().saturating_sub(KEEP_FINISHED)) {
                entries.remove(&oldest);
            }
        }
    }
}

impl Observer for Reporter {
    async fn progress(&mut self, step: u32) {
        self.report(Status::at_step(step));
    }

    async fn ask(&mut self) -> Result<String, String> {
        let (sender, answer) = oneshot::channel();
        self.table.with(&self.id, |entry| {
            entry.answer = Some(sender);
            Ok(())
        })?;
        self.report(Status { question: QUESTION.into(), ..Status::new(State::InputRequired) });
        answer.await.or(Err("the question was not answered".into()))
    }
}

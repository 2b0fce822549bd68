//! Turns the work function's progress into a task's events, as `go doc ./arms/a2a` describes them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use a2a::*;
use a2a_server::{AgentExecutor, ExecutorContext};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use wirecost::host::Config;
use wirecost::work::{Job, Observer, QUESTION, Worker, detach};

type Events = BoxStream<'static, Result<StreamResponse, A2AError>>;

pub struct Executor {
    worker: &'static Worker,
    bare_message: bool,
    chunks: bool,
    /// The SDK does not stop an execution when its task is cancelled.
    running: Arc<Mutex<HashMap<TaskId, CancellationToken>>>,
}

impl Executor {
    pub fn new(config: &Config, worker: &'static Worker) -> Self {
        let (reply, progress) = (config.options.get("reply"), config.options.get("progress"));
        Self { worker, bare_message: reply == "message", chunks: progress == "chunks", running: Arc::default() }
    }

    /// A question ends the execution. The answer starts another, which finds the job in the task's history.
    fn begin(&self, context: ExecutorContext) -> Result<Events, A2AError> {
        let ExecutorContext { message, task_id, context_id, stored_task, .. } = context;
        let message = message.ok_or_else(|| A2AError::invalid_params("there is no message"))?;
        let waiting = stored_task.filter(|task| task.status.state == TaskState::InputRequired);
        let first = waiting.as_ref().and_then(|task| task.history.as_ref()?.first());
        let job = read_job(first.unwrap_or(&message)).map_err(A2AError::invalid_params)?;
        if self.bare_message {
            return Ok(stream::once(reply(self.worker, job, context_id)).boxed());
        }

        let (events, queued) = mpsc::unbounded_channel();
        let answer = waiting.as_ref().map(|_| read_text(&message));
        let mut run = Run { task_id, context_id, events, chunks: self.chunks, answer, asked: false };
        run.open(waiting, message);
        let (worker, running, cancel) = (self.worker, self.running.clone(), CancellationToken::new());
        running.lock().unwrap().insert(run.task_id.clone(), cancel.clone());
        // The SDK posts each callback before it takes the next event. The job must not wait for that.
        detach(async move {
            let outcome = cancel.run_until_cancelled(worker.work(&job, &mut run)).await;
            running.lock().unwrap().remove(&run.task_id);
            if let Some(outcome) = outcome {
                run.close(outcome);
            }
        });
        Ok(paced(UnboundedReceiverStream::new(queued).map(Ok).boxed()))
    }
}

impl AgentExecutor for Executor {
    fn execute(&self, context: ExecutorContext) -> Events {
        self.begin(context).unwrap_or_else(|refusal| stream::iter([Err(refusal)]).boxed())
    }

    fn cancel(&self, context: ExecutorContext) -> Events {
        if let Some(work) = self.running.lock().unwrap().get(&context.task_id) {
            work.cancel();
        }
        stream::iter([Ok(status_event(context.task_id, context.context_id, TaskState::Canceled, None))]).boxed()
    }
}

/// The SDK fails a request whose reader is 32 events behind, and never waits for it. A pause now and then lets the
/// reader run when a job has many steps and no time between them.
fn paced(events: Events) -> Events {
    let paced = events.enumerate().then(|(index, event)| async move {
        if index % 8 == 7 {
            tokio::task::yield_now().await;
        }
        event
    });
    paced.boxed()
}

async fn reply(worker: &Worker, job: Job, context_id: String) -> Result<StreamResponse, A2AError> {
    let text = worker.work(&job, &mut ()).await.map_err(A2AError::unsupported_operation)?;
    let message = Message::new(Role::Agent, vec![Part::text(text)]);
    Ok(StreamResponse::Message(Message { context_id: Some(context_id), ..message }))
}

/// One execution of a task.
struct Run {
    task_id: TaskId,
    context_id: String,
    events: mpsc::UnboundedSender<StreamResponse>,
    /// Says that a step is a piece of the artifact, and no change of status.
    chunks: bool,
    answer: Option<Result<String, String>>,
    asked: bool,
}

impl Run {
    fn emit(&self, event: StreamResponse) {
        let _ = self.events.send(event); // The SDK stops reading once the task has been cancelled.
    }

    fn report(&self, state: TaskState, text: Option<String>) {
        self.emit(status_event(self.task_id.clone(), self.context_id.clone(), state, text));
    }

    /// Every stream must open with the whole task.
    fn open(&self, waiting: Option<Task>, message: Message) {
        let is_new = waiting.is_none();
        let (mut history, question) =
            waiting.map_or((vec![], None), |task| (task.history.unwrap_or_default(), task.status.message));
        // Only for a blocking call has the SDK put these two into the history already.
        for said in question.into_iter().chain([message]) {
            if history.iter().all(|seen| seen.message_id != said.message_id) {
                history.push(said);
            }
        }
        let state = if is_new { TaskState::Submitted } else { TaskState::Working };
        self.emit(StreamResponse::Task(Task {
            id: self.task_id.clone(),
            context_id: self.context_id.clone(),
            status: TaskStatus { state, message: None, timestamp: None },
            history: Some(history),
            artifacts: None,
            metadata: None,
        }));
        if is_new {
            self.report(TaskState::Working, None);
        }
    }

    fn close(&self, outcome: Result<String, String>) {
        match outcome {
            Ok(result) => {
                self.deliver(result, false);
                self.report(TaskState::Completed, None);
            }
            Err(_) if self.asked => self.report(TaskState::InputRequired, Some(QUESTION.into())),
            Err(cause) => self.report(TaskState::Failed, Some(cause)),
        }
    }

    fn deliver(&self, text: String, append: bool) {
        self.emit(StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
            task_id: self.task_id.clone(),
            context_id: self.context_id.clone(),
            artifact: Artifact {
                artifact_id: if self.chunks { "result".into() } else { new_artifact_id() },
                parts: vec![Part::text(text)],
                name: None,
                description: None,
                metadata: None,
                extensions: None,
            },
            append: append.then_some(true),
            last_chunk: None,
            metadata: None,
        }));
    }
}

impl Observer for Run {
    async fn progress(&mut self, step: u32) {
        match self.chunks {
            true => self.deliver("chunk".into(), step > 1),
            false => self.report(TaskState::Working, None),
        }
    }

    async fn ask(&mut self) -> Result<String, String> {
        self.asked = self.answer.is_none();
        self.answer.take().unwrap_or(Err("the job has a question".into()))
    }
}

fn status_event(task_id: TaskId, context_id: String, state: TaskState, text: Option<String>) -> StreamResponse {
    let message = text.map(|text| Message {
        task_id: Some(task_id.clone()),
        context_id: Some(context_id.clone()),
        ..Message::new(Role::Agent, vec![Part::text(text)])
    });
    let status = TaskStatus { state, message, timestamp: None };
    StreamResponse::StatusUpdate(TaskStatusUpdateEvent { task_id, context_id, status, metadata: None })
}

fn read_job(message: &Message) -> Result<Job, String> {
    const WRONG: &str = "in the metadata, work_ms and steps must be whole numbers and ask a boolean";
    let field = |name| message.metadata.as_ref().and_then(|metadata| metadata.get(name));
    // The SDK reads metadata as a protobuf, in which every number has a fraction.
    let whole = |value: &Value| value.as_f64().filter(|number| *number == f64::from(*number as u32));
    let number = |name| field(name).map_or(Some(0.0), whole).map(|number| number as u32).ok_or(WRONG);
    let ask = field("ask").map_or(Some(false), Value::as_bool).ok_or(WRONG)?;
    let job = Job { text: read_text(message)?, work_ms: number("work_ms")?, steps: number("steps")?, ask };
    job.validate().map(|()| job)
}

fn read_text(message: &Message) -> Result<String, String> {
    let text = match message.parts.first().map(|part| &part.content) {
        Some(PartContent::Text(text)) => Some(text.as_str()),
        Some(PartContent::Raw(bytes)) => str::from_utf8(bytes).ok(),
        Some(PartContent::Data(data)) => data["text"].as_str(),
        _ => None,
    };
    Ok(text.ok_or(r#"the first part must be text, a file's bytes, or data with a string "text""#)?.into())
}

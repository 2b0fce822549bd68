//! The work function, as in workloads/work.go. Dropping its future cancels a job.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures::FutureExt;
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};

use crate::sleep;

const MAX_WORK_MS: u32 = 24 * 60 * 60 * 1000;
const MAX_STEPS: u32 = 100_000;

/// What a job with `ask` wants answered half-way.
pub const QUESTION: &str = "Go on?";

// The arguments, as they go on the wire. A doc comment here would become a part of the tools' schemas.
#[derive(Clone, Default, Deserialize, JsonSchema, Serialize)]
pub struct Job {
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub work_ms: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ask: bool,
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Job {
    /// Refuses arguments that no plan can produce.
    pub fn validate(&self) -> Result<(), String> {
        if self.work_ms > MAX_WORK_MS {
            return Err(format!("work_ms must be between 0 and {MAX_WORK_MS}"));
        }
        if self.steps > MAX_STEPS {
            return Err(format!("steps must be between 0 and {MAX_STEPS}"));
        }
        Ok(())
    }
}

/// Connects a running job to its caller.
pub trait Observer: Send {
    fn progress(&mut self, _step: u32) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// Gets the answer to [`QUESTION`]. An error ends the job, which is how a server that cannot wait in place
    /// returns to its client.
    fn ask(&mut self) -> impl Future<Output = Result<String, String>> + Send {
        async { Err("this call has no way to ask a question".into()) }
    }
}

impl Observer for () {}

/// Runs jobs, any number at once.
#[derive(Default)]
pub struct Worker {
    /// Busy time that is added to each job: a known cost to test the harness with.
    pub handicap: Duration,
    pub started: AtomicU64,
    pub running: AtomicU64,
}

/// Counts a job out, however it ends.
struct Running<'a>(&'a Worker);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, Relaxed);
    }
}

impl Worker {
    /// Waits for the job's time, reports its steps evenly on the way, and returns its result.
    pub async fn work(&self, job: &Job, observer: &mut impl Observer) -> Result<String, String> {
        job.validate()?;
        self.started.fetch_add(1, Relaxed);
        self.running.fetch_add(1, Relaxed);
        let _running = Running(self);

        self.spin();
        let length = Duration::from_millis(job.work_ms.into());
        let answer = if job.ask {
            wait(length / 2, 1..=job.steps / 2, observer).await;
            let answer = observer.ask().await?;
            wait(length / 2, job.steps / 2 + 1..=job.steps, observer).await;
            format!(":{answer}")
        } else {
            wait(length, 1..=job.steps, observer).await;
            String::new()
        };
        Ok(["processed:", &job.text, ":", &job.text.len().to_string(), &answer].concat())
    }

    /// Burns the handicap, and counts only the time that it really runs: an interrupt would have delayed the job
    /// anyway. It keeps a frame of its own, by which a profile shows it.
    #[inline(never)]
    fn spin(&self) {
        const INTERRUPTION: Duration = Duration::from_nanos(500);
        let (start, mut last, mut busy) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        // The second bound is for a clock so coarse that every tick looks like an interruption.
        while busy < self.handicap && last < 4 * self.handicap {
            let now = start.elapsed();
            if now - last < INTERRUPTION {
                busy += now - last;
            }
            last = now;
        }
    }
}

/// Gives a job a task of its own only if it has to wait. One that is done at once then costs what it would in a
/// server that had no long jobs.
pub fn detach(job: impl Future<Output = ()> + Send + 'static) {
    let mut job = Box::pin(job);
    if job.as_mut().now_or_never().is_none() {
        tokio::spawn(job);
    }
}

/// Every deadline counts from one start, so that slow reporting does not stretch the job.
async fn wait(length: Duration, steps: RangeInclusive<u32>, observer: &mut impl Observer) {
    let (start, gap) = (Instant::now(), length / (steps.end() + 2 - steps.start()));
    for (step, gaps) in steps.zip(1..) {
        sleep::roughly_until(start + gap * gaps).await;
        observer.progress(step).await;
    }
    sleep::until(start + length).await;
}

//! A CPU profile in the form that bench reads. Allocations are only counted, so there is none of those.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, usage};

/// Starts a profile of a kind, or with an empty one ends it.
#[derive(Deserialize)]
pub struct Query {
    start: String,
    dir: PathBuf,
}

#[derive(Serialize)]
struct Stack {
    functions: Vec<String>,
    samples: isize,
    amount: f64,
}

/// Holds the running profile, and the CPU time at its start.
#[derive(Default)]
pub struct Profiler(Option<(pprof::ProfilerGuard<'static>, u64)>);

impl Profiler {
    pub fn handle(&mut self, query: Query) -> Result<(), Error> {
        if query.start == "cpu" {
            self.0 = Some((pprof::ProfilerGuard::new(1000)?, usage::read().cpu_ns));
        } else if let Some((sampler, before)) = self.0.take() {
            // Linux gives no more samples than its clock's tick, so each stands for its share of the time used.
            let (used, report) = (usage::read().cpu_ns - before, sampler.report().build()?);
            drop(sampler);
            let each = used as f64 / report.data.values().sum::<isize>() as f64;
            let stacks = report.data.iter().map(|(stack, &samples)| Stack {
                functions: functions(stack),
                samples,
                amount: each * samples as f64,
            });
            let file = query.dir.join(format!("{}.json", std::process::id()));
            std::fs::write(file, serde_json::to_vec(&stacks.collect::<Vec<_>>())?)?;
        }
        Ok(())
    }
}

/// Lists a stack's functions so that each name starts with a crate's. A trait's method, which the compiler writes as
/// `<Type as Trait>::method`, goes by its type.
fn functions(stack: &pprof::Frames) -> Vec<String> {
    let names = stack.frames.iter().flatten().map(pprof::Symbol::name);
    let sampled = names.skip_while(|name| name.contains("pprof::") || name.starts_with("backtrace::"));
    sampled
        .map(|name| {
            match name.strip_prefix('<').and_then(|name| Some((name.split_once(" as ")?, name.rsplit_once(">::")?))) {
                Some(((owner, _), (_, method))) => format!("{}::{method}", owner.trim_start_matches("&mut ")),
                None => name,
            }
        })
        .collect()
}

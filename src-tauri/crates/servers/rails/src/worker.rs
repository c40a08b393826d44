//! The Ruby process that holds a booted app. Dropping it ends it, and the run that it has started.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use merak_base::process::{Pipes, Process};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

use crate::arguments::Plan;
use crate::events::EventFile;
use crate::helper::Entry;
use crate::interpreter::{self, PROGRAM, Tail};
use crate::reply::{Fault, Result};
use crate::report::{Ending, Mode, Run};

const OUTPUT_BYTES: usize = 1500;
/// How long a worker whose replies have ended gets to exit.
const EXITING: Duration = Duration::from_secs(1);
/// How long the worker gets to end a run.
const STOPPING: Duration = Duration::from_secs(10);

pub struct Worker {
    process: Process,
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
    /// What the app has printed.
    output: Tail,
    /// The fork of the run in progress, which leads a process group of its own.
    #[cfg_attr(not(unix), allow(dead_code))]
    fork: Option<u32>,
    /// Set from a request until its answer. If the call is dropped between them, the worker is of no more use.
    is_busy: bool,
}

/// What the worker says once it has loaded its test helper.
#[derive(Deserialize)]
pub struct Greeting {
    pub pid: u32,
    /// Why a fork would not behave like a new process.
    pub fork_obstacle: Option<String>,
    /// None if the helper does not load the app.
    pub app: Option<App>,
}

#[derive(Clone, Deserialize)]
pub struct App {
    pub ruby_version: String,
    pub rails_version: String,
    pub environment: String,
    pub databases: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Data(Box<RawValue>),
    Error(Fault),
    Child(u32),
}

impl Worker {
    pub async fn boot(root: &Path, entry: &Entry, limit: Duration) -> Result<(Self, Greeting)> {
        let arguments: Vec<_> = [entry.framework.name()].into_iter().chain(entry.helper.as_deref()).collect();
        // Bootsnap reads files out of sight, and its forks would not find a new one.
        let (process, Pipes { stdin, stdout, stderr }) =
            interpreter::start(root, "Worker.start", &arguments, &[("DISABLE_BOOTSNAP", "1")])?;
        let (replies, output) = (BufReader::new(stdout).lines(), Tail::follow(stderr, OUTPUT_BYTES));
        let mut worker = Self { process, requests: stdin, replies, output, fork: None, is_busy: true };
        worker.write(PROGRAM).await;
        match worker.answer_within(limit).await {
            Ok(greeting) => Ok((worker, greeting)),
            Err(fault) if fault.code == "rspec_not_installed" => Err(fault),
            Err(fault) => {
                let message = format!("The app did not boot. {}", fault.message);
                let cause = fault.code.clone();
                Err(Fault { code: "boot_failed".into(), message, ..fault }.with("cause", cause))
            }
        }
    }

    pub fn is_ready(&self) -> bool {
        !self.is_busy
    }

    pub async fn ask<T: DeserializeOwned>(
        &mut self,
        command: &str,
        input: impl Serialize,
        limit: Duration,
    ) -> Result<T> {
        self.send(command, input).await;
        self.answer_within(limit).await
    }

    pub async fn run_in_fork(&mut self, plan: &Plan) -> Result<Run> {
        let (events, started) = (EventFile::new()?, Instant::now());
        self.send("run", events.request(plan)).await;
        let ending = match timeout(plan.timeout, self.answer()).await {
            Ok(ending) => ending?,
            Err(_) => {
                self.write("stop\n").await;
                Ending { timed_out: true, ..self.answer_within(STOPPING).await? }
            }
        };
        Ok(Run::new(ending, &events.read()?, Mode::Fork, started.elapsed()))
    }

    async fn send(&mut self, command: &str, input: impl Serialize) {
        let mut request = json!(input);
        request["command"] = command.into();
        self.is_busy = true;
        self.output.clear();
        self.write(&format!("{request}\n")).await;
    }

    /// A worker that cannot be written to is dead, and reading its answer says how.
    async fn write(&mut self, text: &str) {
        let _ = self.requests.write_all(text.as_bytes()).await;
    }

    async fn answer_within<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T> {
        timeout(limit, self.answer()).await.unwrap_or_else(|_| {
            let message = format!("Rails gave no answer in {} s.", limit.as_secs());
            Err(Fault::new("timeout", message).with_output(&self.output.so_far()))
        })
    }

    /// May be dropped and called again.
    async fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        while let Ok(Some(line)) = self.replies.next_line().await {
            let outcome = match serde_json::from_str(&line) {
                Ok(Reply::Data(data)) => serde_json::from_str(data.get()).map_err(Fault::internal),
                Ok(Reply::Error(fault)) => Err(fault),
                Ok(Reply::Child(pid)) => {
                    self.fork = Some(pid);
                    continue;
                }
                // A version manager's shim may print before Ruby starts.
                Err(_) => continue,
            };
            self.fork = None;
            self.is_busy = false;
            return outcome;
        }
        let status = timeout(EXITING, self.process.exited()).await.ok().flatten();
        let how = status.map_or_else(String::new, |status| format!(" ({status})"));
        let message = format!("The Ruby worker ended{how}. The next call starts another.");
        Err(Fault::new("worker_died", message).with_output(&self.output.finish().await))
    }
}

#[cfg(unix)]
impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(group) = self.fork {
            merak_base::process::kill_group(group);
        }
    }
}

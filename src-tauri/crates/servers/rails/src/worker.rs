//! The Ruby process. Dropping it ends it, and the run that it has started.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::reply::{Fault, Result};

/// Piped in, so that nothing is written into the app or left behind.
const PROGRAM: &str = concat!(
    include_str!("../worker/support.rb"),
    include_str!("../worker/app.rb"),
    include_str!("../worker/preload.rb"),
    include_str!("../worker/database.rb"),
    include_str!("../worker/routes.rb"),
    include_str!("../worker/model.rb"),
    include_str!("../worker/controller.rb"),
    include_str!("../worker/child.rb"),
    include_str!("../worker/run.rb"),
    include_str!("../worker/minitest_run.rb"),
    include_str!("../worker/rspec_run.rb"),
    include_str!("../worker/worker.rb"),
    "\0",
);
const START: &str =
    r#"$merak = STDIN.gets("\0", chomp: true); eval($merak, binding, "merak"); MerakWorker::Worker.new($merak).serve"#;
const OUTPUT_BYTES: usize = 1500;
const LAST_WORDS: Duration = Duration::from_secs(1);

pub struct Worker {
    process: Box<dyn ChildWrapper>,
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
    /// The end of what the app has printed.
    output: Arc<Mutex<Vec<u8>>>,
    output_reader: JoinHandle<()>,
    /// The process group of the run in progress.
    run: Option<i32>,
    /// Set from a request until its answer. If the call is dropped between them, the worker is of no more use.
    is_busy: bool,
}

/// What the worker says once the app has booted.
#[derive(Deserialize)]
pub struct Greeting {
    pub pid: u32,
    pub ruby_version: String,
    pub rails_version: String,
    pub environment: String,
    pub can_fork: bool,
    pub databases: BTreeSet<String>,
    pub local_gems: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Data(Box<RawValue>),
    Error(Fault),
    Child(i32),
}

impl Worker {
    pub async fn boot(root: &Path, limit: Duration) -> Result<(Self, Greeting)> {
        let mut worker = Self::spawn(root)?;
        worker.write(PROGRAM).await;
        match worker.answer_within(limit).await {
            Ok(greeting) => Ok((worker, greeting)),
            Err(fault) => {
                let message = format!("The app did not boot. {}", fault.message);
                Err(Fault { code: "boot_failed".into(), message, ..fault })
            }
        }
    }

    fn spawn(root: &Path) -> Result<Self> {
        let ruby = which::which("ruby").map_err(|_| {
            Fault::new("ruby_not_found", "There is no ruby on this server's PATH. Install Ruby, or set PATH for it.")
        })?;
        let mut command = CommandWrap::with_new(ruby, |command| {
            command.args(["-Eutf-8", "-e", START]).current_dir(root);
            // Rails' parallel tests would make databases of their own, outside our locks.
            command.envs([("RAILS_ENV", "test"), ("RACK_ENV", "test"), ("PARALLEL_WORKERS", "1")]);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let spawned = command.wrap(process_wrap::tokio::KillOnDrop).spawn();
        let mut process = spawned.map_err(|error| Fault::new("boot_failed", format!("Ruby did not start: {error}")))?;
        let (Some(requests), Some(stdout), Some(stderr)) =
            (process.stdin().take(), process.stdout().take(), process.stderr().take())
        else {
            return Err(Fault::internal("Ruby was started without its pipes"));
        };
        let output = Arc::default();
        let output_reader = tokio::spawn(keep_end(stderr, Arc::clone(&output)));
        let replies = BufReader::new(stdout).lines();
        Ok(Self { process, requests, replies, output, output_reader, run: None, is_busy: true })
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

    pub async fn send(&mut self, command: &str, input: impl Serialize) {
        let mut request = json!(input);
        request["command"] = command.into();
        self.is_busy = true;
        self.output.lock().clear();
        self.write(&format!("{request}\n")).await;
    }

    /// Ends the run in progress, whose answer then follows.
    pub async fn stop_run(&mut self) {
        self.write("stop\n").await;
    }

    /// A worker that cannot be written to is dead, and reading its answer says how.
    async fn write(&mut self, text: &str) {
        let _ = self.requests.write_all(text.as_bytes()).await;
    }

    pub async fn answer_within<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T> {
        timeout(limit, self.answer()).await.unwrap_or_else(|_| {
            Err(self.with_output(Fault::new("timeout", format!("Rails gave no answer in {} s.", limit.as_secs()))))
        })
    }

    /// May be dropped and called again.
    pub async fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        while let Ok(Some(line)) = self.replies.next_line().await {
            let outcome = match serde_json::from_str(&line) {
                Ok(Reply::Data(data)) => serde_json::from_str(data.get()).map_err(Fault::internal),
                Ok(Reply::Error(fault)) => Err(fault),
                Ok(Reply::Child(pid)) => {
                    self.run = Some(pid);
                    continue;
                }
                // A version manager's shim may print before Ruby starts.
                Err(_) => continue,
            };
            (self.run, self.is_busy) = (None, false);
            return outcome;
        }
        Err(self.death().await)
    }

    async fn death(&mut self) -> Fault {
        let status = timeout(LAST_WORDS, self.process.inner_mut().wait()).await.ok().and_then(Result::ok);
        if !self.output_reader.is_finished() {
            let _ = timeout(LAST_WORDS, &mut self.output_reader).await;
        }
        let how = status.map_or_else(String::new, |status| format!(" ({status})"));
        self.with_output(Fault::new(
            "worker_died",
            format!("The Ruby worker ended{how}. The next call starts another."),
        ))
    }

    fn with_output(&self, fault: Fault) -> Fault {
        match String::from_utf8_lossy(&self.output.lock()).trim() {
            "" => fault,
            output => fault.with("output", output),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.run {
            let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(group), nix::sys::signal::Signal::SIGKILL);
        }
        // Once it has been waited for, its id may be another process's.
        if self.process.id().is_some() {
            let _ = self.process.start_kill();
        }
    }
}

async fn keep_end(mut stream: ChildStderr, end: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 64 << 10];
    while let Ok(count @ 1..) = stream.read(&mut chunk).await {
        let mut end = end.lock();
        end.extend_from_slice(&chunk[..count]);
        let excess = end.len().saturating_sub(OUTPUT_BYTES);
        end.drain(..excess);
    }
}

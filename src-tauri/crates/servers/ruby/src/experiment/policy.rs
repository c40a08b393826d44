//! Running the policy on a trial copy. The copy lies beside its original, so that relative requires still work.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use merak_base::process::{Pipes, Process, Program};
use parking_lot::Mutex;
use regex::Regex;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::timeout;

use crate::project::TRIAL_PREFIX;

pub const PLACEHOLDER: &str = "{file}";
/// The path reaches the shell in a variable, so that no file's name is ever read as a command.
const FILE_VARIABLE: &str = "MERAK_TRIAL_FILE";
const OUTPUT_KEPT: usize = 1500;
/// How long to wait for the last output, which a daemon that the policy started could hold open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

pub struct Policy {
    pub command: String,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    pub time_limit: Duration,
}

pub enum Verdict {
    Passed,
    Failed { reason: String, output: String },
}

impl Policy {
    /// Dropping the future ends the policy and removes the copy.
    pub async fn judge(&self, original: &Path, content: &[u8]) -> io::Result<Verdict> {
        let suffix = format!("_{}", original.file_name().unwrap_or_default().to_string_lossy());
        let folder = original.parent().unwrap_or(original);
        let mut copy = tempfile::Builder::new().prefix(TRIAL_PREFIX).suffix(&suffix).tempfile_in(folder)?;
        copy.write_all(content)?;
        copy.as_file().set_permissions(original.metadata()?.permissions())?;
        let copy = copy.into_temp_path();

        let mut shell = Program::shell(&with_file_variable(&self.command));
        shell.cwd = Some(self.folder.display().to_string());
        shell.env.extend(self.env.clone());
        shell.env.insert(FILE_VARIABLE.into(), copy.display().to_string());
        shell.remove_at_end = Some(copy.to_path_buf());
        let (mut process, Pipes { stdin, stdout, stderr }) =
            Process::spawn(&shell).map_err(|failure| io::Error::other(failure.message))?;
        drop(stdin);
        let tail = Mutex::default();
        let mut reading = std::pin::pin!(async { tokio::join!(keep_tail(stdout, &tail), keep_tail(stderr, &tail)) });
        let mut ending = std::pin::pin!(async {
            let status = timeout(self.time_limit, process.exited()).await;
            process.kill().await;
            status
        });
        let status = tokio::select! {
            _ = &mut reading => ending.await,
            status = &mut ending => {
                let _ = timeout(LAST_OUTPUT, reading).await;
                status
            }
        };
        let output: String = String::from_utf8_lossy(&tail.lock()).trim().into();
        let reason = match status {
            Ok(Some(status)) if status.success() && has_run_nothing(&output) => {
                "the policy ran no test on this file".into()
            }
            Ok(Some(status)) if status.success() => return Ok(Verdict::Passed),
            Ok(Some(status)) => format!("the policy failed ({status})"),
            Ok(None) => return Err(io::Error::other("its exit status was lost")),
            Err(_) => format!("the policy was stopped after {} s", self.time_limit.as_secs()),
        };
        Ok(Verdict::Failed { reason, output })
    }
}

/// RSpec, Minitest and RuboCop exit with 0 when they are given a helper, or a file that they leave out.
fn has_run_nothing(output: &str) -> bool {
    static TOTALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:\x1b\[[\d;]*m)*(\d+) (?:examples?|runs|(files? inspected)), ").expect("a valid regex")
    });
    let (of_linter, of_tests): (Vec<_>, Vec<_>) =
        TOTALS.captures_iter(output).partition(|totals| totals.get(2).is_some());
    let telling = if of_tests.is_empty() { of_linter } else { of_tests };
    !telling.is_empty() && telling.iter().all(|totals| &totals[1] == "0")
}

async fn keep_tail(mut stream: impl AsyncRead + Unpin, tail: &Mutex<Vec<u8>>) {
    let mut chunk = vec![0; 16 << 10];
    while let Ok(length @ 1..) = stream.read(&mut chunk).await {
        let mut tail = tail.lock();
        tail.extend(&chunk[..length]);
        let excess = tail.len().saturating_sub(OUTPUT_KEPT);
        tail.drain(..excess);
    }
}

#[cfg(windows)]
fn with_file_variable(policy: &str) -> String {
    let quoted = format!("\"%{FILE_VARIABLE}%\"");
    policy.replace(&format!("\"{PLACEHOLDER}\""), PLACEHOLDER).replace(PLACEHOLDER, &quoted)
}

/// The path comes out as one word whether the placeholder is bare or in either kind of quotes.
#[cfg(unix)]
fn with_file_variable(policy: &str) -> String {
    let mut script = String::new();
    let mut quote = None;
    let mut is_escaped = false;
    for (index, part) in policy.split(PLACEHOLDER).enumerate() {
        if index > 0 {
            let reopened = quote.map(String::from).unwrap_or_default();
            script += &format!("{reopened}\"${FILE_VARIABLE}\"{reopened}");
        }
        for character in part.chars() {
            match (quote, character) {
                _ if is_escaped => is_escaped = false,
                (None | Some('"'), '\\') => is_escaped = true,
                (None, '"' | '\'') => quote = Some(character),
                (Some(open), _) if open == character => quote = None,
                _ => {}
            }
        }
        script += part;
    }
    script
}

//! Running the policy on a trial copy. The copy lies beside its original, so that relative requires still work.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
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
    pub patience: Duration,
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

        let (mut command, reaper) = shell(&self.command, &copy)?;
        command.current_dir(&self.folder).envs(&self.env).env(FILE_VARIABLE, &copy).kill_on_drop(true);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdout, stderr, tail) = (child.stdout.take(), child.stderr.take(), Mutex::default());
        let mut reading = std::pin::pin!(async { tokio::join!(keep_tail(stdout, &tail), keep_tail(stderr, &tail)) });
        let mut ending = std::pin::pin!(async {
            let status = timeout(self.patience, child.wait()).await;
            if let Some(mut reaper) = reaper {
                let _ = reaper.wait().await;
            }
            status
        });
        let status = tokio::select! {
            _ = &mut reading => ending.await,
            status = &mut ending => {
                let _ = timeout(LAST_OUTPUT, reading).await;
                status
            }
        };
        let reason = match status {
            Ok(Ok(status)) if status.success() => return Ok(Verdict::Passed),
            Ok(status) => format!("the policy failed ({})", status?),
            Err(_) => format!("the policy was stopped after {} s", self.patience.as_secs()),
        };
        let output = String::from_utf8_lossy(&tail.lock()).trim().into();
        Ok(Verdict::Failed { reason, output })
    }
}

async fn keep_tail(stream: Option<impl AsyncRead + Unpin>, tail: &Mutex<Vec<u8>>) {
    let (Some(mut stream), mut chunk) = (stream, vec![0; 16 << 10]) else { return };
    while let Ok(length @ 1..) = stream.read(&mut chunk).await {
        let mut tail = tail.lock();
        tail.extend(&chunk[..length]);
        let excess = tail.len().saturating_sub(OUTPUT_KEPT);
        tail.drain(..excess);
    }
}

/// The policy's command, in the process group of a reaper. That one wakes when its stdin closes: when it is waited for
/// or dropped, or when this server dies in any way. It removes the copy and ends the group.
#[cfg(unix)]
fn shell(policy: &str, copy: &Path) -> io::Result<(Command, Option<Child>)> {
    let mut reaper = Command::new("/bin/sh");
    reaper.args(["-c", r#"read -r _; command -p rm -f -- "$0"; kill -s KILL 0"#]).arg(copy).process_group(0);
    // A host that ends whatever inherited the server's environment must not end this before its work is done.
    let reaper = reaper.env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let group = reaper.id().ok_or_else(|| io::Error::other("/bin/sh ended at once"))?;
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(with_file_variable(policy)).process_group(group.cast_signed());
    Ok((command, Some(reaper)))
}

#[cfg(windows)]
fn shell(policy: &str, _: &Path) -> io::Result<(Command, Option<Child>)> {
    let quoted = format!("\"%{FILE_VARIABLE}%\"");
    let policy = policy.replace(&format!("\"{PLACEHOLDER}\""), PLACEHOLDER).replace(PLACEHOLDER, &quoted);
    let mut command = Command::new("cmd");
    command.raw_arg(format!("/S /C \"{policy}\""));
    Ok((command, None))
}

/// The path comes out as one word whether the placeholder is bare or in either kind of quotes.
#[cfg(unix)]
fn with_file_variable(policy: &str) -> String {
    let (mut script, mut quote, mut is_escaped) = (String::new(), None, false);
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

//! A run in a new Ruby process, which loads everything in the test runner's own order.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use merak_base::process::{Pipes, signal_name};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use crate::arguments::Plan;
use crate::events::EventFile;
use crate::interpreter::{self, PROGRAM, Tail};
use crate::locks::Turn;
use crate::reply::{Fault, Result};
use crate::report::{Ending, Mode, Run};

/// The process stops before its first query and waits for its turn. The plan's time limit counts from then.
pub async fn run(
    root: &Path,
    plan: &Plan,
    mode: Mode,
    boot_limit: Duration,
    take_turn: impl AsyncFnOnce(&BTreeSet<String>) -> Result<Turn>,
) -> Result<Run> {
    let events = EventFile::new()?;
    let (mut process, Pipes { mut stdin, stdout, stderr }) =
        interpreter::start(root, "Run.cold", &[plan.selection.framework.name()], &[])?;
    let mut stdout = Tail::follow(stdout, plan.output_bytes);
    let mut stderr = Tail::follow(stderr, plan.output_bytes);
    let booting = async {
        // A process that cannot be written to has ended, and its output says why.
        let _ = stdin.write_all(format!("{PROGRAM}{}\n", events.request(plan)).as_bytes()).await;
        tokio::select! {
            databases = events.databases() => databases,
            _ = process.exited() => Ok(BTreeSet::new()),
        }
    };
    let Ok(databases) = timeout(boot_limit, booting).await else {
        let message = format!("The app did not boot. Rails gave no answer in {} s.", boot_limit.as_secs());
        return Err(Fault::new("boot_failed", message).with_output(&stderr.so_far()));
    };
    let turn = take_turn(&databases?).await?;
    let started = Instant::now();
    let _ = stdin.write_all(b"go\n").await;
    let status = timeout(plan.timeout, process.exited()).await;
    let (pid, timed_out, status) = (process.pid, status.is_err(), status.ok().flatten());
    // Also ends what the tests started and left running.
    process.kill().await;
    let ending = Ending {
        pid,
        exit_code: status.and_then(|status| status.code()),
        signal: status.and_then(signal_name).map(|name| name.trim_start_matches("SIG").into()),
        stdout: stdout.finish().await,
        stderr: stderr.finish().await,
        timed_out,
    };
    let events = events.read()?;
    if events.is_empty() && !ending.stderr.text.trim().is_empty() {
        return Err(Fault::new("boot_failed", "The app did not boot.").with_output(&ending.stderr));
    }
    let mut run = Run::new(ending, &events, mode, started.elapsed());
    run.waited = turn.waited;
    Ok(run)
}

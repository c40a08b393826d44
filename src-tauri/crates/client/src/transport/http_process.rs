//! The process of an HTTP server whose profile has a command too. It outlasts the sessions that are tried with it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join;
use merak_base::process::{Pipes, Process, Program};
use merak_base::{Failure, FailureCode, Result, parse_url};
use merak_profiles::TransportKind;
use merak_wire::Side;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::TransportState;
use super::stdio::{drain, read_stderr, record_exit, spawn_recorded};
use crate::journal::Journal;

const POLL_PAUSE: Duration = Duration::from_millis(50);
const CONNECT_WAIT: Duration = Duration::from_secs(2);

/// Dropping it kills the process.
pub struct HttpProcess {
    pub pid: u32,
    /// Has its last stderr lines, and ends when it crashes.
    state: Arc<TransportState>,
    stop: CancellationToken,
    /// Cancelled once the process is gone and its end is recorded.
    gone: CancellationToken,
    _supervisor: AbortOnDropHandle<()>,
}

impl HttpProcess {
    pub fn start(program: &Program, journal: &Arc<Journal>) -> Result<Self> {
        let state = Arc::new(TransportState::new(TransportKind::Http, journal.clone(), None));
        let (process, pipes) = spawn_recorded(program, journal)?;
        let (pid, stop, gone) = (process.pid, CancellationToken::new(), CancellationToken::new());
        let (supervising, ending) =
            (supervise(program.clone(), process, pipes, state.clone(), stop.clone()), gone.clone().drop_guard());
        let supervisor = tokio::spawn(async move {
            supervising.await;
            drop(ending);
        });
        Ok(Self { pid, state, stop, gone, _supervisor: AbortOnDropHandle::new(supervisor) })
    }

    /// Waits until the port of `url` takes connections, and says why if it never does.
    pub async fn until_listening(&self, url: &str, limit: Duration) -> Result<()> {
        let address = Address::of(url)?;
        let listening = async {
            while !address.is_listened_at().await {
                sleep(POLL_PAUSE).await;
            }
        };
        if let Ok(Some(())) = timeout(limit, self.state.ended.run_until_cancelled(listening)).await {
            return Ok(());
        }
        Err(self.state.failure().unwrap_or_else(|| {
            let message = format!("The command runs, but nothing listens at {address} after {} s", limit.as_secs_f64());
            Failure::new(FailureCode::TimedOut, message)
                .side(Side::Setup)
                .fix("Check that the URL has the port which the command opens.")
                .detail(Vec::from(self.state.stderr.lock().clone()))
        }))
    }

    /// From now on, a crash of the process ends this session too, with the same cause.
    pub fn carry(&self, session: Arc<TransportState>) {
        session.is_carried.store(true, Ordering::SeqCst);
        let process = self.state.clone();
        tokio::spawn(async move {
            if session.ended.run_until_cancelled(process.leaving.cancelled()).await.is_none() {
                return;
            }
            session.leaving.cancel();
            process.ended.cancelled().await;
            if let Some((failure, exit)) = process.ending.get().cloned() {
                session.end(failure, exit);
            }
        });
    }

    pub fn is_running(&self) -> bool {
        !self.gone.is_cancelled()
    }

    pub async fn end(&self) {
        self.stop.cancel();
        self.gone.cancelled().await;
    }
}

async fn supervise(
    program: Program,
    mut process: Process,
    Pipes { stdin: _held_open, stdout, stderr }: Pipes,
    state: Arc<TransportState>,
    stop: CancellationToken,
) {
    // Stdout carries no messages here, so it is a log as stderr is. One task reads both, or a line of the one could
    // land amid a traceback on the other.
    let logs = join(read_stderr(stderr, state.clone()), read_stderr(stdout, state.clone()));
    let reader = AbortOnDropHandle::new(tokio::spawn(logs.map(drop)));
    let stopped_by_merak = stop.run_until_cancelled(process.exited()).await.is_none();
    if !stopped_by_merak {
        state.leaving.cancel();
    }
    let status = if stopped_by_merak { process.terminate().await } else { process.kill().await };
    drain([reader]).await;
    record_exit(&program, &state, status, stopped_by_merak);
}

/// The host and port of a URL.
pub struct Address(String, u16);

impl Address {
    pub fn of(url: &str) -> Result<Self> {
        let url = parse_url(url)?;
        Ok(Self(url.host_str().unwrap_or_default().into(), url.port_or_known_default().unwrap_or(80)))
    }

    pub async fn is_listened_at(&self) -> bool {
        timeout(CONNECT_WAIT, TcpStream::connect(self.to_string())).await.is_ok_and(|stream| stream.is_ok())
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.0, self.1)
    }
}

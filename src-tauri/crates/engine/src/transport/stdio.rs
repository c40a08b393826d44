//! A child process with one message a line.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Direction, ProcessEvent};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::Port;
use crate::process::{self, Pipes, Process};
use crate::profile::Profile;
use crate::session::{Router, faults};
use crate::{Failure, FailureCode, Result};

const STDERR_LINES_KEPT: usize = 20;
/// After so long, bytes without a line end are no longer taken for a line on its way.
const UNFINISHED_LINE_PATIENCE: Duration = Duration::from_secs(2);
const DRAIN_PATIENCE: Duration = Duration::from_secs(5);

pub fn start(profile: &Profile, path: Option<OsString>, port: Port) -> Result<JoinHandle<()>> {
    let (process, pipes) = Process::spawn(profile, path)?;
    let command = profile.command.iter().chain(&profile.args).cloned().collect();
    port.router.journal.observe(Channel::Process, None, &ProcessEvent::Start { pid: process.pid, command });
    Ok(tokio::spawn(supervise(process, pipes, port)))
}

async fn supervise(mut process: Process, pipes: Pipes, port: Port) {
    let (router, stop) = (port.router.clone(), port.stop.clone());
    let stdout_closed = CancellationToken::new();
    let stdout = AbortOnDropHandle::new(tokio::spawn({
        let (router, _closing) = (router.clone(), stdout_closed.clone().drop_guard());
        async move {
            let _closing = _closing;
            read_stdout(pipes.stdout, &router).await;
        }
    }));
    let stderr = AbortOnDropHandle::new(tokio::spawn(read_stderr(pipes.stderr, router.clone())));
    let writer = AbortOnDropHandle::new(tokio::spawn(write_stdin(pipes.stdin, port)));

    let stopped_by_merak = tokio::select! {
        biased;
        _ = process.exited() => false,
        () = stdout_closed.cancelled() => false,
        () = stop.cancelled() => true,
    };
    let status = process.end().await;
    drop(writer);
    // With every writer gone the pipes end, and the last words reach the capture ahead of the exit.
    let _ = timeout(DRAIN_PATIENCE, async { tokio::join!(stdout, stderr) }).await;
    report_exit(&router, status, stopped_by_merak);
}

fn report_exit(router: &Router, status: Option<ExitStatus>, stopped_by_merak: bool) {
    let (code, signal) = (status.and_then(|status| status.code()), status.and_then(process::signal_name));
    let ending = ProcessEvent::ending(code, signal.as_deref());
    let stderr = router.stderr.lines();
    // Node ends a stack trace with its own version, which explains nothing.
    let last_stderr = stderr.iter().rfind(|line| line.contains("Error")).or(stderr.last()).cloned();
    let exit = ProcessEvent::Exit { code, signal, stopped_by_merak, last_stderr };
    let seq = router.journal.observe(Channel::Process, None, &exit);
    let message = match code {
        Some(code) => format!("The server exited with code {code}"),
        None => format!("The server ended with {ending}"),
    };
    let fix = match code {
        _ if !stderr.is_empty() => "Its last stderr lines should say why.",
        Some(0) => "A stdio server must keep running until its stdin closes. Does it need a flag such as --stdio?",
        _ => "It wrote nothing to stderr. Run the command in a terminal to learn more.",
    };
    if !stopped_by_merak {
        let crash = Failure::new(FailureCode::Crashed, message).fix(fix).detail(stderr);
        router.end(Failure { exit: Some(ending), ..crash }, Some(seq));
    }
}

async fn write_stdin(mut stdin: ChildStdin, mut port: Port) {
    while let Some(outgoing) = port.next().await {
        let line = outgoing.text + "\n";
        outgoing.expects.recorded_as(port.router.journal.record(Channel::Stdio, Direction::Out, None, line.as_str()));
        // A broken pipe means that the process is leaving, and its exit tells the better story.
        if stdin.write_all(line.as_bytes()).await.and(stdin.flush().await).is_ok() {
            outgoing.expects.conclude(&port.router, Ok(()));
        }
    }
}

async fn read_stdout(pipe: impl AsyncRead + Unpin, router: &Arc<Router>) {
    let record = |line: &[u8]| router.journal.record(Channel::Stdio, Direction::In, None, line);
    let on_piece = |piece| match piece {
        Piece::Whole(line) => router.receive(&line, Channel::Stdio, record(&line), None),
        Piece::Oversized(start) => router.receive_oversized(&start, record(&start), None),
    };
    let on_stall =
        |held: &[u8]| router.journal.report(None, faults::unfinished_line(&router.journal.excerpt(held, 80)));
    read_lines(pipe, router, on_piece, on_stall).await;
}

async fn read_stderr(pipe: impl AsyncRead + Unpin, router: Arc<Router>) {
    let on_piece = |(Piece::Whole(line) | Piece::Oversized(line))| {
        router.stderr.push(router.journal.excerpt(&line, 400));
        router.journal.record(Channel::Stderr, Direction::In, None, line);
    };
    read_lines(pipe, &router, on_piece, |_| {}).await;
}

async fn read_lines(
    mut pipe: impl AsyncRead + Unpin,
    router: &Router,
    on_piece: impl Fn(Piece),
    on_stall: impl Fn(&[u8]),
) {
    let (mut lines, mut chunk) = (Splitter::lines(MESSAGE_BYTES), vec![0; 64 << 10]);
    loop {
        let mut reading = std::pin::pin!(pipe.read(&mut chunk));
        let mut early = None;
        if !lines.held().is_empty() {
            early = timeout(UNFINISHED_LINE_PATIENCE, &mut reading).await.inspect_err(|_| on_stall(lines.held())).ok();
        }
        let read = match early {
            Some(read) => read,
            None => reading.await,
        };
        let Ok(length @ 1..) = read else { break };
        lines.push(&chunk[..length]).into_iter().for_each(&on_piece);
        router.journal.keep_pace().await;
    }
    lines.finish().map(Piece::Whole).into_iter().for_each(on_piece);
}

/// The last lines that a server wrote to stderr, which explain most crashes and silences.
#[derive(Debug, Default)]
pub struct StderrTail(Mutex<VecDeque<String>>);

impl StderrTail {
    fn push(&self, line: String) {
        let mut lines = self.0.lock();
        lines.extend(Some(line).filter(|line| !line.is_empty()));
        if lines.len() > STDERR_LINES_KEPT {
            lines.pop_front();
        }
    }

    pub fn lines(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }
}

//! A child process with one message a line.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use merak_analysis::findings::rules;
use merak_base::Result;
use merak_base::process::{self, Pipes, Process, Program};
use merak_profiles::TransportKind;
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Direction, ProcessEvent, frame, stray};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::{Inbox, Outgoing, RunningTransport, SessionEnd, TransportState, crash};
use crate::faults;
use crate::journal::Journal;

const STDERR_LINES_KEPT: usize = 20;
const CHUNK_BYTES: usize = 64 << 10;
/// After so long, bytes without a line end are no longer taken for a line on its way.
const UNFINISHED_LINE_WAIT: Duration = Duration::from_secs(2);
/// The same after a Content-Length header, which leaves little doubt.
const LENGTH_FRAMING_WAIT: Duration = Duration::from_millis(300);
const DRAIN_WAIT: Duration = Duration::from_secs(5);

pub(super) fn start(program: &Program, session: SessionEnd) -> Result<RunningTransport> {
    let (process, pipes) = spawn_recorded(program, &session.state.journal)?;
    let process_id = Some(process.pid);
    Ok(RunningTransport {
        task: tokio::spawn(supervise(program.clone(), process, pipes, session)),
        http: None,
        process_id,
    })
}

pub(super) fn spawn_recorded(program: &Program, journal: &Journal) -> Result<(Process, Pipes)> {
    let (process, pipes) = Process::spawn(program)?;
    let command = [&program.command].into_iter().chain(&program.args).cloned().collect();
    journal.observe(Channel::Process, None, &ProcessEvent::Start { pid: process.pid, command });
    Ok((process, pipes))
}

async fn supervise(program: Program, mut process: Process, pipes: Pipes, session: SessionEnd) {
    let (state, stop) = (session.state.clone(), session.stop.clone());
    let mut stdout =
        AbortOnDropHandle::new(tokio::spawn(read_stdout(pipes.stdout, state.clone(), session.inbox.clone())));
    let stderr = AbortOnDropHandle::new(tokio::spawn(read_stderr(pipes.stderr, state.clone())));
    let writer = AbortOnDropHandle::new(tokio::spawn(write_stdin(pipes.stdin, session)));

    let stopped_by_merak = tokio::select! {
        biased;
        _ = process.exited() => false,
        _ = &mut stdout => false,
        () = stop.cancelled() => true,
    };
    if !stopped_by_merak {
        state.leaving.cancel();
    }
    let status = process.end().await;
    drop(writer);
    drain([stdout, stderr]).await;
    record_exit(&program, &state, status, stopped_by_merak);
}

/// With every writer gone the pipes end, and the last words reach the capture ahead of the exit.
pub(super) async fn drain(readers: impl IntoIterator<Item = AbortOnDropHandle<()>>) {
    let unread: Vec<_> = readers.into_iter().filter(|reader| !reader.is_finished()).collect();
    let _ = timeout(DRAIN_WAIT, futures_util::future::join_all(unread)).await;
}

/// Ends `state` too, unless Merak itself has stopped the process.
pub(super) fn record_exit(
    program: &Program,
    state: &TransportState,
    status: Option<ExitStatus>,
    stopped_by_merak: bool,
) {
    let (code, signal) = (status.and_then(|status| status.code()), status.and_then(process::signal_name));
    let stderr = Vec::from(state.stderr.lock().clone());
    let last_stderr = crash::most_useful_line(&stderr).cloned();
    let exit = ProcessEvent::Exit { code, signal: signal.clone(), stopped_by_merak, last_stderr };
    let seq = state.journal.observe(Channel::Process, None, &exit);
    if !stopped_by_merak {
        let crash = crash::explain(program, code, signal.as_deref(), stderr);
        let has_left_port = state.kind != TransportKind::Stdio && code == Some(0);
        let fix = "The command of an HTTP server must stay in the foreground, and serve the profile's URL.";
        state.end(if has_left_port { crash.fix(fix) } else { crash }, Some(seq));
    }
}

pub async fn write_stdin(mut stdin: impl AsyncWrite + Unpin, mut session: SessionEnd) {
    while let Some(outgoing) = session.next().await {
        if let Outgoing::Unrecorded(lines) = &outgoing {
            let _ = stdin.write_all(lines.as_bytes()).await.and(stdin.flush().await);
            continue;
        }
        let (line, journal) = (format!("{}\n", outgoing.text()), &session.state.journal);
        let seq = journal.record(Channel::Stdio, Direction::Out, None, line.as_str());
        outgoing.exchange().inspect(|exchange| exchange.recorded_as(journal, seq));
        // A broken pipe means that the process is leaving, and its exit tells the better story.
        if stdin.write_all(line.as_bytes()).await.and(stdin.flush().await).is_ok() {
            outgoing.conclude(Ok(()));
        }
    }
}

pub async fn read_stdout(mut pipe: impl AsyncRead + Unpin, state: Arc<TransportState>, inbox: Arc<dyn Inbox>) {
    let (journal, mut lines, mut chunk) = (&state.journal, Splitter::lines(MESSAGE_BYTES), vec![0; CHUNK_BYTES]);
    let record = |line: &[u8]| journal.record(Channel::Stdio, Direction::In, None, line);
    let mut follows_length_header = false;
    loop {
        let wait = if follows_length_header { LENGTH_FRAMING_WAIT } else { UNFINISHED_LINE_WAIT };
        let read = if lines.held().is_empty() {
            pipe.read(&mut chunk).await
        } else if let Ok(read) = timeout(wait, pipe.read(&mut chunk)).await {
            read
        } else {
            if follows_length_header && frame::parse(lines.held()).frames.iter().all(|frame| frame.is_ok()) {
                journal.report(None, faults::of_failure(&rules::LENGTH_FRAMING, &faults::length_framing()));
                state.end(faults::length_framing(), None);
            } else {
                journal.report(None, faults::unfinished_line(&journal.excerpt(lines.held(), 80)));
            }
            pipe.read(&mut chunk).await
        };
        let Ok(length @ 1..) = read else { break };
        for piece in lines.push(&chunk[..length]) {
            match piece {
                Piece::Whole(line) => {
                    let Some(line) = state.unless_diverted(Channel::Stdio, None, line) else { continue };
                    let (seq, is_blank) = (record(&line), line.trim_ascii().is_empty());
                    // The header's own finding covers the rest of its head.
                    if follows_length_header && (is_blank || line.starts_with(b"Content-Type:")) {
                        continue;
                    }
                    follows_length_header = stray::ends_in_length_header(&line);
                    inbox.clone().receive(&line, Channel::Stdio, seq, None);
                }
                Piece::Oversized(start) => inbox.receive_oversized(&start, record(&start), None),
            }
        }
        journal.keep_pace().await;
    }
    if let Some(rest) = lines.finish() {
        inbox.receive(&rest, Channel::Stdio, record(&rest), None);
    }
}

pub(super) async fn read_stderr(mut pipe: impl AsyncRead + Unpin, state: Arc<TransportState>) {
    let (mut lines, mut chunk) = (Splitter::lines(MESSAGE_BYTES), vec![0; CHUNK_BYTES]);
    let keep = |(Piece::Whole(line) | Piece::Oversized(line))| {
        let mut last_lines = state.stderr.lock();
        last_lines.extend(Some(state.journal.excerpt(&line, 400)).filter(|line| !line.is_empty()));
        if last_lines.len() > STDERR_LINES_KEPT {
            last_lines.pop_front();
        }
        if let Some(line) = state.unless_diverted(Channel::Stderr, None, line) {
            state.journal.record(Channel::Stderr, Direction::In, None, line);
        }
    };
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        lines.push(&chunk[..length]).into_iter().for_each(keep);
        state.journal.keep_pace().await;
    }
    lines.finish().map(Piece::Whole).into_iter().for_each(keep);
}

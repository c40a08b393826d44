//! The tap as a host's server process: our pipes, signals and exit are the real server's.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::ExitStatus;

use merak_wire::{Channel, Direction, ProcessEvent};

use super::scribe::{Eye, Flow, Scribe, Sighting};
use crate::process::{self, Pipes, Process};
use crate::profile::Profile;
use crate::{Failure, FailureCode, Result};

/// Runs the server until it exits, and gives its status.
pub async fn relay_stdio(profile: &Profile, scribe: &Scribe) -> Result<Option<ExitStatus>> {
    let eye = scribe.eye();
    let broken =
        |error: io::Error| Failure::new(FailureCode::Internal, format!("The tap could not be set up: {error}"));
    let mut signals = signals::listen().map_err(broken)?;
    let spawned = Process::spawn(profile, None);
    let (mut process, pipes) = spawned.inspect_err(|failure| eye.see(Sighting::Trouble(0, failure.message.clone())))?;
    let command = profile.command.iter().chain(&profile.args).cloned().collect();
    eye.see(Sighting::Process(ProcessEvent::Start { pid: process.pid, command }));

    // Plain blocking threads: one read and one write a message is the shortest way across.
    let [stdin, stdout, stderr] = blocking(pipes).map_err(broken)?;
    let flow = |channel, direction| Flow { exchange: 0, channel, direction };
    relay(io::stdin(), stdin, flow(Channel::Stdio, Direction::Out), eye.clone());
    let outputs = [
        relay(stdout, io::stdout(), flow(Channel::Stdio, Direction::In), eye.clone()),
        relay(stderr, io::stderr(), flow(Channel::Stderr, Direction::In), eye.clone()),
    ];

    let (pid, mut was_signalled) = (process.pid, false);
    loop {
        tokio::select! {
            _ = process.exited() => break,
            () = signals::forward_next(&mut signals, pid) => was_signalled = true,
        }
    }
    let status = process.end().await;
    let _ = tokio::task::spawn_blocking(|| outputs.map(std::thread::JoinHandle::join)).await;
    let (code, signal) = (status.and_then(|status| status.code()), status.and_then(process::signal_name));
    let stopped_by_merak = was_signalled || code == Some(0);
    eye.see(Sighting::Process(ProcessEvent::Exit { code, signal, stopped_by_merak, last_stderr: None }));
    Ok(status)
}

/// When either end closes, the thread ends and closes the other.
fn relay(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
    flow: Flow,
    eye: Eye,
) -> std::thread::JoinHandle<()> {
    std::thread::spawn(move || {
        let mut chunk = vec![0; 64 << 10];
        loop {
            let bytes = match from.read(&mut chunk) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(length @ 1..) => &chunk[..length],
                _ => break,
            };
            // Seen before it is sent, so that a reply is never recorded ahead of its request.
            eye.see_bytes(flow, bytes);
            if to.write_all(bytes).and_then(|()| to.flush()).is_err() {
                break;
            }
        }
        eye.see(Sighting::End(flow));
    })
}

fn blocking(Pipes { stdin, stdout, stderr }: Pipes) -> io::Result<[File; 3]> {
    #[cfg(unix)]
    let handles = [stdin.into_owned_fd()?, stdout.into_owned_fd()?, stderr.into_owned_fd()?];
    #[cfg(windows)]
    let handles = [stdin.into_owned_handle()?, stdout.into_owned_handle()?, stderr.into_owned_handle()?];
    Ok(handles.map(File::from))
}

/// Ends this process as the server ended: by its signal, or else with its code.
pub fn end_like(status: Option<ExitStatus>) -> ! {
    #[cfg(unix)]
    if let Some(signal) = status.as_ref().and_then(std::os::unix::process::ExitStatusExt::signal) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    std::process::exit(status.and_then(|status| status.code()).unwrap_or(1))
}

#[cfg(unix)]
mod signals {
    use nix::sys::signal::Signal::{self, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use tokio::signal::unix::{self, SignalKind};

    pub type Listening = Vec<(Signal, unix::Signal)>;

    pub fn listen() -> std::io::Result<Listening> {
        let listen = |signal| Ok((signal, unix::signal(SignalKind::from_raw(signal as i32))?));
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter().map(listen).collect()
    }

    pub async fn forward_next(listening: &mut Listening, pid: u32) {
        let arrivals =
            listening.iter_mut().map(|(signal, stream)| Box::pin(async { stream.recv().await.map(|()| *signal) }));
        let (signal, ..) = futures_util::future::select_all(arrivals).await;
        let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid as i32), signal);
    }
}

/// A Windows console gives Ctrl-C to the server too, and the job object ends it with us.
#[cfg(not(unix))]
mod signals {
    pub fn listen() -> std::io::Result<()> {
        Ok(())
    }

    pub async fn forward_next((): &mut (), _: u32) {
        let _ = tokio::signal::ctrl_c().await;
    }
}

//! The tap as a host's server process: our pipes, signals and exit are the real server's.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use merak_base::process::{self, Pipes, Process};
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::Profile;
use merak_wire::{Channel, Direction, ProcessEvent};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::recorder::{Flow, Origin, TapRecorder};

/// How long a host that has asked the tap to end may take to read the server's last output.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(500);

/// Runs the server until it exits, and gives its status.
pub async fn relay_stdio(profile: &Profile, recorder: &TapRecorder) -> Result<Option<ExitStatus>> {
    let broken =
        |error: io::Error| Failure::new(FailureCode::Internal, format!("The tap could not be set up: {error}"));
    let mut signals = signals::listen().map_err(broken)?;
    let spawned = Process::spawn(&profile.program());
    let (mut process, pipes) =
        spawned.inspect_err(|failure| recorder.note_failure(Origin::default(), failure.message.clone()))?;
    let command = profile.command.iter().chain(&profile.args).cloned().collect();
    recorder.observe(Origin::default(), Channel::Process, &ProcessEvent::Start { pid: process.pid, command });

    let [stdin, stdout, stderr] = blocking(pipes).map_err(broken)?;
    let input = Relay::start(io::stdin(), stdin, Channel::Stdio, Direction::Out, recorder);
    let mut outputs = [
        Relay::start(stdout, io::stdout(), Channel::Stdio, Direction::In, recorder),
        Relay::start(stderr, io::stderr(), Channel::Stderr, Direction::In, recorder),
    ];

    let mut is_asked_to_end = false;
    loop {
        tokio::select! {
            _ = process.exited() => break,
            signal = signals::next(&mut signals) => {
                signals::forward(signal, process.pid);
                is_asked_to_end |= signals::asks_to_end(signal);
            }
        }
    }
    let status = process.end().await;
    let deadline = async {
        while !is_asked_to_end {
            is_asked_to_end = signals::asks_to_end(signals::next(&mut signals).await);
        }
        tokio::time::sleep(LAST_OUTPUT_WAIT).await;
    };
    // A host that no longer reads would keep these open for ever.
    tokio::select! {
        _ = futures_util::future::join_all(outputs.iter_mut().map(|output| &mut output.ended)) => {}
        () = deadline => {}
    }
    outputs.iter().chain([&input]).for_each(|relay| relay.flow.lock().end());
    let (code, signal) = (status.and_then(|status| status.code()), status.and_then(process::signal_name));
    let stopped_by_merak = is_asked_to_end || code == Some(0);
    let exit = ProcessEvent::Exit { code, signal, stopped_by_merak, last_stderr: None };
    recorder.observe(Origin::default(), Channel::Process, &exit);
    Ok(status)
}

/// A plain blocking thread for one pipe: one read and one write a message is the shortest way across.
struct Relay {
    flow: Arc<Mutex<Flow>>,
    ended: oneshot::Receiver<()>,
}

impl Relay {
    /// When either end closes, the thread ends and closes the other.
    fn start(
        mut from: impl Read + Send + 'static,
        mut to: impl Write + Send + 'static,
        channel: Channel,
        direction: Direction,
        recorder: &TapRecorder,
    ) -> Self {
        let flow = Arc::new(Mutex::new(recorder.flow(Origin::default(), channel, direction)));
        let (end, ended) = oneshot::channel();
        let (relay, recorder) = (Self { flow: flow.clone(), ended }, recorder.clone());
        std::thread::spawn(move || {
            let mut chunk = vec![0; 64 << 10];
            loop {
                let bytes = match from.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(length @ 1..) => &chunk[..length],
                    _ => break,
                };
                flow.lock().push(bytes);
                recorder.wait_for_disk();
                if to.write_all(bytes).and_then(|()| to.flush()).is_err() {
                    break;
                }
            }
            flow.lock().end();
            let _ = end.send(());
        });
        relay
    }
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

    pub async fn next(listening: &mut Listening) -> Signal {
        let arrivals = listening.iter_mut().map(|(signal, stream)| {
            Box::pin(async {
                stream.recv().await;
                *signal
            })
        });
        futures_util::future::select_all(arrivals).await.0
    }

    pub fn forward(signal: Signal, pid: u32) {
        let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid as i32), signal);
    }

    pub fn asks_to_end(signal: Signal) -> bool {
        !matches!(signal, SIGUSR1 | SIGUSR2)
    }
}

/// A Windows console gives Ctrl-C to the server too, and the job object ends it with us.
#[cfg(not(unix))]
mod signals {
    pub struct Listening;

    #[derive(Clone, Copy)]
    pub struct CtrlC;

    pub fn listen() -> std::io::Result<Listening> {
        Ok(Listening)
    }

    pub async fn next(_: &mut Listening) -> CtrlC {
        let _ = tokio::signal::ctrl_c().await;
        CtrlC
    }

    pub fn forward(_: CtrlC, _: u32) {}

    pub fn asks_to_end(_: CtrlC) -> bool {
        true
    }
}

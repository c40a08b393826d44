//! The `merak-desktop draw` process, and the display that it needs. Commands and answers are lines of JSON.

use std::path::PathBuf;
use std::time::Duration;

use merak_base::process::{Pipes, Process, Program};
use merak_base::{Failure, FailureCode, Result};
use merak_wire::Side;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

const DESKTOP: &str = "merak-desktop";
/// What the drawer prints once it has a webview.
const READY: &str = "ready";
const START_LIMIT: Duration = Duration::from_secs(30);
const KEPT_STDERR_LINES: usize = 5;

/// The one beside this program, or else the one on the PATH. In an AppImage it needs what the launcher sets up.
pub fn desktop_program() -> PathBuf {
    let name = format!("{DESKTOP}{}", std::env::consts::EXE_SUFFIX);
    // On macOS this names the link that the program was started by, and not the file in the app's bundle.
    let beside_us = std::env::current_exe().and_then(dunce::canonicalize).map(|ours| ours.with_file_name(name));
    merak_base::process::appimage_launcher().or(beside_us.ok().filter(|path| path.is_file())).unwrap_or(DESKTOP.into())
}

pub struct Drawer {
    process: Process,
    display: Option<Process>,
    output: Output,
    answers: UnboundedSender<String>,
    tasks: JoinSet<()>,
}

/// What a helper program prints.
struct Output {
    name: &'static str,
    lines: Lines<BufReader<ChildStdout>>,
    last_of_stderr: AbortOnDropHandle<Vec<String>>,
}

impl Drawer {
    /// `frame_source` is the CSP source that covers the app's origins.
    pub async fn start(frame_source: &str) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Failure::usage("So far, Merak draws an app without a window only on Linux")
                .fix("See the app in the window, with merak open --call TOOL."));
        }
        let mut program = Program::new(&desktop_program().to_string_lossy(), &["draw", frame_source]);
        let missing = format!("Drawing an app takes {DESKTOP}, which is neither beside merak nor on the PATH");
        program.executable().map_err(|_| setup_failure(missing).fix("Install the window as well."))?;
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let mut display = None;
        if !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
            let (process, name) = start_display().await?;
            program.env.extend([("DISPLAY".into(), name), ("GDK_BACKEND".into(), "x11".into())]);
            display = Some(process);
        }
        // One CSS pixel is one of the picture's, and no compositor draws off screen.
        let settings =
            ["GDK_SCALE", "GDK_DPI_SCALE", "WEBKIT_DISABLE_COMPOSITING_MODE", "WEBKIT_DISABLE_DMABUF_RENDERER"];
        program.env.extend(settings.into_iter().chain(["NO_AT_BRIDGE"]).map(|name| (name.to_owned(), "1".to_owned())));

        let (process, Pipes { mut stdin, stdout, stderr }) = Process::spawn(&program)?;
        let mut output = Output::of(DESKTOP, stdout, stderr);
        let advice = "If the display is at fault, unset DISPLAY and WAYLAND_DISPLAY, and Merak starts Xvfb.";
        while output.first_line().await.map_err(|failure| failure.fix(advice))? != READY {}
        let (answers, mut unsent) = mpsc::unbounded_channel::<String>();
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            while let Some(line) = unsent.recv().await
                && stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        Ok(Self { process, display, output, answers, tasks })
    }

    /// A command with its id, or why it is none that is known.
    pub async fn next_command<Command: DeserializeOwned>(&mut self) -> Result<(u64, Result<Command>)> {
        loop {
            // The webview's libraries may print there too.
            let Ok(message) = serde_json::from_str::<Value>(&self.output.next_line().await?) else { continue };
            if let Some(id) = message["id"].as_u64() {
                return Ok((id, serde_json::from_value(message).map_err(|error| Failure::usage(error.to_string()))));
            }
        }
    }

    /// Sends the outcome of `work` when it has one, and takes further commands meanwhile.
    pub fn answer(&mut self, id: u64, work: impl Future<Output = Result<Value>> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        let answers = self.answers.clone();
        self.tasks.spawn(async move {
            let answer = match work.await {
                Ok(output) => json!({ "id": id, "output": output }),
                Err(failure) => json!({ "id": id, "failure": failure }),
            };
            let _ = answers.send(format!("{answer}\n"));
        });
    }

    pub async fn end(self) {
        self.process.kill().await;
        if let Some(display) = self.display {
            display.end().await;
        }
    }
}

/// Gives the value for `DISPLAY`. With `-terminate`, it leaves and tidies up once the drawer has gone.
async fn start_display() -> Result<(Process, String)> {
    let xvfb =
        Program::new("Xvfb", &["-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-terminate"]);
    xvfb.executable().map_err(|_| {
        setup_failure("There is no display to draw on, and Xvfb is not installed".into())
            .fix("Install it: the package is xvfb on Debian and Ubuntu, and xorg-x11-server-Xvfb on Fedora.")
    })?;
    let (process, Pipes { stdout, stderr, .. }) = Process::spawn(&xvfb)?;
    let number = Output::of("Xvfb", stdout, stderr).first_line().await?;
    Ok((process, format!(":{}", number.trim())))
}

impl Output {
    fn of(name: &'static str, stdout: ChildStdout, stderr: ChildStderr) -> Self {
        let last_of_stderr = AbortOnDropHandle::new(tokio::spawn(async move {
            let (mut lines, mut kept) = (BufReader::new(stderr).split(b'\n'), Vec::new());
            while let Ok(Some(line)) = lines.next_segment().await {
                kept.push(String::from_utf8_lossy(&line).into_owned());
                kept.drain(..kept.len().saturating_sub(KEPT_STDERR_LINES));
            }
            kept
        }));
        Self { name, lines: BufReader::new(stdout).lines(), last_of_stderr }
    }

    async fn first_line(&mut self) -> Result<String> {
        let late = setup_failure(format!("{} did not start in {} s", self.name, START_LIMIT.as_secs()));
        timeout(START_LIMIT, self.next_line()).await.unwrap_or(Err(late))
    }

    async fn next_line(&mut self) -> Result<String> {
        if let Ok(Some(line)) = self.lines.next_line().await {
            return Ok(line);
        }
        let said = timeout(Duration::from_secs(1), &mut self.last_of_stderr).await.ok().and_then(|said| said.ok());
        Err(setup_failure(format!("{} ended before the app was drawn", self.name)).detail(said.unwrap_or_default()))
    }
}

fn setup_failure(message: String) -> Failure {
    Failure::new(FailureCode::Spawn, message).side(Side::Setup)
}

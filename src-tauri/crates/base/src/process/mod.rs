//! The one place that starts child processes, and ends each with all that it started.
#![allow(clippy::disallowed_methods, reason = "this is the spawner that everything else has to use")]

mod inheritance;
mod login_path;
mod open_files;
mod program;
mod quitting;
#[cfg(unix)]
mod reaper;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::ffi::OsString;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::timeout;

use self::inheritance::child_command;
#[cfg(target_os = "linux")]
pub(crate) use self::inheritance::without_own_state;
pub use self::inheritance::{OwnVariables, appimage_launcher, inherited_path, keep_own_state_from_children};
pub use self::login_path::login_path;
pub use self::open_files::raise_open_file_limit;
pub use self::program::Program;
pub use self::quitting::asked_to_quit;
use crate::{Failure, FailureCode, Result};

/// How long a server gets to leave after its stdin closes, and again after it is asked to terminate.
const GRACE: Duration = Duration::from_secs(1);
/// Without this flag, Windows opens a console window for each server that the desktop program starts.
#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// Dropping it kills the process and its descendants.
pub struct Process {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    reaper: Option<reaper::Reaper>,
    pub pid: u32,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Process {
    pub fn spawn(program: &Program) -> Result<(Self, Pipes)> {
        let (folder, executable) = (program.working_folder()?, program.executable()?);
        let mut command = child_command(&executable);
        for name in &program.withheld_variables {
            command.env_remove(name);
        }
        for arg in &program.args {
            #[cfg(windows)]
            if program.has_raw_args {
                command.raw_arg(arg);
                continue;
            }
            command.arg(arg);
        }
        command.envs(program.search_path().map(|path| ("PATH", path))).envs(&program.env);
        command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        let mark = reaper::TreeMark::put_on(&mut command);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW)).wrap(process_wrap::tokio::JobObject);
        let mut child = command.wrap(process_wrap::tokio::KillOnDrop).spawn().map_err(|error| {
            let failure = Failure::new(FailureCode::Spawn, format!("{} did not start: {error}", executable.display()));
            match error.kind() {
                std::io::ErrorKind::NotFound => failure.fix("Check the interpreter that its first line names."),
                _ => failure,
            }
        })?;
        let (Some(pid), Some(stdin), Some(stdout), Some(stderr)) =
            (child.id(), child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            return Err(Failure::new(FailureCode::Internal, "The process was started without its pipes"));
        };
        let process = Self {
            child,
            #[cfg(unix)]
            reaper: reaper::Reaper::start(pid, mark, program.remove_at_end.as_deref()).ok(),
            pid,
        };
        Ok((process, Pipes { stdin, stdout, stderr }))
    }

    pub async fn exited(&mut self) -> Option<ExitStatus> {
        self.child.inner_mut().wait().await.ok()
    }

    /// Waits a moment for the process to leave, then asks it to, then kills it.
    pub async fn end(mut self) -> Option<ExitStatus> {
        if timeout(GRACE, self.exited()).await.is_ok() { self.kill().await } else { self.terminate().await }
    }

    /// Asks the process to leave, then kills it.
    pub async fn terminate(mut self) -> Option<ExitStatus> {
        #[cfg(unix)]
        let _ = self.child.signal(nix::sys::signal::Signal::SIGTERM as i32);
        let _ = timeout(GRACE, self.exited()).await;
        self.kill().await
    }

    /// Kills the process and whatever it left behind.
    pub async fn kill(mut self) -> Option<ExitStatus> {
        let _ = self.child.start_kill();
        let status = self.exited().await;
        #[cfg(unix)]
        if let Some(reaper) = self.reaper {
            reaper.finish().await;
        }
        status
    }
}

/// Kills a descendant that leads a process group of its own, with that group.
#[cfg(unix)]
pub fn kill_group(leader: u32) {
    let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(leader as i32), nix::sys::signal::Signal::SIGKILL);
}

/// Lets another program take this one's place. On Unix it returns only if that fails.
pub fn replace_with(program: &Path, args: impl IntoIterator<Item = OsString>) -> std::io::Result<ExitStatus> {
    let mut command = inheritance::without_own_state(std::process::Command::new(program));
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command.args(args)));
    #[cfg(not(unix))]
    command.args(args).status()
}

#[cfg(unix)]
pub fn signal_name(status: ExitStatus) -> Option<String> {
    let number = std::os::unix::process::ExitStatusExt::signal(&status)?;
    Some(nix::sys::signal::Signal::try_from(number).map_or_else(|_| number.to_string(), |signal| signal.to_string()))
}

#[cfg(not(unix))]
pub fn signal_name(_: ExitStatus) -> Option<String> {
    None
}

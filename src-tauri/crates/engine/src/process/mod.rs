//! Starting a server's process, and ending it with all that it started.

mod descendants;
mod login_path;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::timeout;

use self::descendants::Descendants;
pub use self::login_path::login_path;
use crate::profile::Profile;
use crate::{Failure, FailureCode, Result};

/// How long a server gets to leave after its stdin closes, and again after it is asked to terminate.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Process {
    child: Box<dyn ChildWrapper>,
    descendants: Descendants,
    pub pid: u32,
}

pub(crate) struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Process {
    /// `inherited_path` replaces our own PATH, unless the profile sets one.
    pub fn spawn(profile: &Profile, inherited_path: Option<OsString>) -> Result<(Self, Pipes)> {
        let name = profile.command.as_deref().unwrap_or_default();
        let path = profile.env.get("PATH").map(OsString::from).or(inherited_path).or_else(|| std::env::var_os("PATH"));
        let folder = working_folder(profile)?;
        let program = own_executable(profile).map_or_else(|| find_program(name, path.as_ref(), &folder), Ok)?;
        let mut descendants = Descendants::new();
        let mut command = CommandWrap::with_new(&program, |command| {
            command.args(&profile.args).current_dir(&folder).envs(path.map(|path| ("PATH", path))).envs(&profile.env);
            command.envs([descendants.mark()]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut child = command.wrap(process_wrap::tokio::KillOnDrop).spawn().map_err(|error| {
            let failure = Failure::new(FailureCode::Spawn, format!("{} did not start: {error}", program.display()));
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
        descendants.guard(pid);
        Ok((Self { child, descendants, pid }, Pipes { stdin, stdout, stderr }))
    }

    pub async fn exited(&mut self) -> Option<ExitStatus> {
        self.child.inner_mut().wait().await.ok()
    }

    /// Waits a moment for the process to leave, then asks it to, then kills it and whatever it left behind.
    pub async fn end(mut self) -> Option<ExitStatus> {
        if timeout(GRACE, self.exited()).await.is_err() {
            #[cfg(unix)]
            let _ = self.child.signal(nix::sys::signal::Signal::SIGTERM as i32);
            let _ = timeout(GRACE, self.exited()).await;
        }
        let _ = self.child.start_kill();
        let status = self.exited().await;
        self.descendants.end().await;
        status
    }
}

/// Resolves when Merak itself is told to quit, so that it can end its servers first.
pub async fn asked_to_quit() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminated) = signal(SignalKind::terminate()) {
            return tokio::select! {
                _ = terminated.recv() => {}
                _ = tokio::signal::ctrl_c() => {}
            };
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}

#[cfg(unix)]
pub(crate) fn signal_name(status: ExitStatus) -> Option<String> {
    let number = std::os::unix::process::ExitStatusExt::signal(&status)?;
    Some(nix::sys::signal::Signal::try_from(number).map_or_else(|_| number.to_string(), |signal| signal.to_string()))
}

#[cfg(not(unix))]
pub(crate) fn signal_name(_: ExitStatus) -> Option<String> {
    None
}

fn working_folder(profile: &Profile) -> Result<PathBuf> {
    let given = profile.cwd.as_deref().filter(|folder| !folder.is_empty()).unwrap_or(".");
    std::path::absolute(given).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        Failure::new(FailureCode::Spawn, format!("The working folder {given:?} does not exist"))
            .fix("Choose an existing folder.")
    })
}

/// `merak serve …` means whichever of Merak's executables is running, so its profile names no path that could go stale.
fn own_executable(profile: &Profile) -> Option<PathBuf> {
    let is_bundled = profile.command.as_deref() == Some("merak") && profile.args.first()? == "serve";
    std::env::current_exe().ok().filter(|path| is_bundled && path.is_file())
}

/// Looks the command up as a shell would, with PATHEXT on Windows.
fn find_program(name: &str, path: Option<&OsString>, folder: &Path) -> Result<PathBuf> {
    which::which_in(name, path, folder).map_err(|_| {
        let missing = Failure::new(FailureCode::Spawn, format!("The command {name:?} was not found"));
        if name.trim() != name {
            missing.fix("Remove the stray space at its start or end.")
        } else if folder.join(name).is_file() && name.contains(std::path::is_separator) {
            Failure::new(FailureCode::Spawn, format!("{name:?} is not executable"))
                .fix("Make it executable, or put its interpreter first.")
        } else if name.contains(" -") || (name.contains(' ') && !Path::new(name).is_absolute()) {
            missing.fix("Give the program alone as the command, and the rest as arguments.")
        } else if name.contains(std::path::is_separator) {
            missing.fix(format!("Check the path. A relative one starts at {}.", folder.display()))
        } else {
            let searched = path.into_iter().flat_map(std::env::split_paths);
            missing
                .fix("Install it, or give its full path.")
                .detail(searched.map(|folder| format!("searched {}", folder.display())))
        }
    })
}

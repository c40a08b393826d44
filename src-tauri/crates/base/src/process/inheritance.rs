//! What a child must not inherit from the desktop program, so that it starts as it would without Merak.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

/// The variables that were set for Merak's own sake, each with what remains of it without Merak.
pub type OwnVariables = Vec<(OsString, Option<OsString>)>;

static OWN_VARIABLES: OnceLock<OwnVariables> = OnceLock::new();

/// From now on, children inherit neither Merak's part of these variables nor any open file.
///
/// A window's libraries open pipes that every child would inherit, and then wait for their end: a server that started
/// while D-Bus looked for its bus kept the window from ever opening. The command line has no such libraries, and
/// passes on what its shell gave it, such as `<(…)`.
pub fn keep_own_state_from_children(variables: OwnVariables) {
    let _ = OWN_VARIABLES.set(variables);
}

/// The PATH as children inherit it.
pub fn inherited_path() -> Option<OsString> {
    let own = OWN_VARIABLES.get().into_iter().flatten().find(|(name, _)| name == "PATH");
    own.map_or_else(|| std::env::var_os("PATH"), |(_, remainder)| remainder.clone())
}

/// The launcher of the AppImage that this program is a part of. Its folder lasts only as long as this run.
pub fn appimage_launcher() -> Option<PathBuf> {
    let ours = std::env::current_exe().ok()?;
    let programs = ours.parent().filter(|folder| folder.ends_with("usr/bin"))?;
    Some(programs.parent()?.parent()?.join("AppRun")).filter(|launcher| launcher.is_file())
}

pub(super) fn child_command(program: impl AsRef<OsStr>) -> tokio::process::Command {
    without_own_state(Command::new(program)).into()
}

pub fn without_own_state(mut command: Command) -> Command {
    if let Some(variables) = OWN_VARIABLES.get() {
        for (name, remainder) in variables {
            match remainder {
                Some(remainder) => command.env(name, remainder),
                None => command.env_remove(name),
            };
        }
        #[cfg(unix)]
        close_other_files_at_start(&mut command);
    }
    command
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "only the child, between fork and exec, knows which files were open at the fork")]
fn close_other_files_at_start(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    const FIRST_AFTER_STDERR: i32 = 3;
    // SAFETY: `set_fds_cloexec` is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            close_fds::set_fds_cloexec(FIRST_AFTER_STDERR, &[]);
            Ok(())
        });
    }
}

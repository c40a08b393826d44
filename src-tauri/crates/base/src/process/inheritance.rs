//! What a child must not inherit from the desktop program, so that it starts as it would without Merak.

use std::ffi::{OsStr, OsString};
use std::sync::OnceLock;

use tokio::process::Command;

static OWN_VARIABLES: OnceLock<Vec<OsString>> = OnceLock::new();

/// From now on, children inherit neither these variables, which Merak has set for itself, nor any open file.
///
/// A window's libraries open pipes that every child would inherit, and then wait for their end: a server that started
/// while D-Bus looked for its bus kept the window from ever opening. The command line has no such libraries, and
/// passes on what its shell gave it, such as `<(…)`.
pub fn keep_own_state_from_children(variables: Vec<OsString>) {
    let _ = OWN_VARIABLES.set(variables);
}

pub(super) fn child_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    if let Some(variables) = OWN_VARIABLES.get() {
        for name in variables {
            command.env_remove(name);
        }
        #[cfg(unix)]
        close_other_files_at_start(&mut command);
    }
    command
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "only the child, between fork and exec, knows which files were open at the fork")]
fn close_other_files_at_start(command: &mut Command) {
    const FIRST_AFTER_STDERR: i32 = 3;
    // SAFETY: `set_fds_cloexec` is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            close_fds::set_fds_cloexec(FIRST_AFTER_STDERR, &[]);
            Ok(())
        });
    }
}

//! The one way in which an address reaches the user's browser.

use std::io;

use crate::{Failure, FailureCode, Result, parse_url};

/// Opens an http(s) address and refuses any other. The caller has the user's consent.
pub fn open_in_browser(address: &str) -> Result<()> {
    launch(parse_url(address)?.as_str()).map_err(|error| {
        Failure::new(FailureCode::Spawn, format!("No browser could be started: {error}"))
            .fix("Open the address by hand.")
    })
}

#[cfg(not(target_os = "linux"))]
#[allow(clippy::disallowed_methods, reason = "the browser is the user's, and outlives Merak")]
fn launch(address: &str) -> io::Result<()> {
    open::that_detached(address)
}

/// `open::that_detached` would pass on Merak's own variables, and an AppImage's libraries break a browser.
#[cfg(target_os = "linux")]
fn launch(address: &str) -> io::Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    /// A launcher that still runs after this is taken to have become the browser.
    const TIME_TO_FAIL: std::time::Duration = std::time::Duration::from_millis(250);
    let start = |launcher: Command| {
        let mut launcher = crate::process::without_own_state(launcher);
        launcher.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let (mut child, (sender, ended)) = (launcher.spawn()?, std::sync::mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait()));
        match ended.recv_timeout(TIME_TO_FAIL) {
            Ok(Ok(status)) if !status.success() => {
                Err(io::Error::other(format!("{} ended with {status}", launcher.get_program().display())))
            }
            _ => Ok(()),
        }
    };
    let mut outcomes = open::commands(address).into_iter().map(start);
    let first = outcomes.next().unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()));
    first.or_else(|error| outcomes.find(io::Result::is_ok).unwrap_or(Err(error)))
}

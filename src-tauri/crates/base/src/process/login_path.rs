//! A window started from a desktop launcher lacks the PATH that the user's shell profile builds.

use std::env;
use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::{child_command, inherited_path};

const TIME_LIMIT: Duration = Duration::from_secs(5);
/// Profiles print greetings, so the answer is announced.
const ANNOUNCEMENT: &str = "merak-login-path";

/// The login shell's PATH, behind any folders that only this process has, such as an active virtualenv.
pub async fn login_path() -> Option<OsString> {
    let answer = tokio::time::timeout(TIME_LIMIT, ask_shell()).await.ok()??;
    let login: Vec<_> = env::split_paths(&answer).collect();
    let own = inherited_path().unwrap_or_default();
    let only_ours: Vec<_> = env::split_paths(&own).filter(|folder| !login.contains(folder)).collect();
    env::join_paths([only_ours, login].concat()).ok()
}

/// It is no [`super::Process`], since what a shell profile starts, such as an SSH agent, has to stay.
async fn ask_shell() -> Option<String> {
    let shell = env::var_os("SHELL").filter(|_| cfg!(unix))?;
    // Interactive too, since version managers install themselves in .bashrc and .zshrc.
    let script = format!("echo; echo {ANNOUNCEMENT}; /usr/bin/printenv PATH");
    let mut command = child_command(shell);
    command.args(["-i", "-l", "-c", &script]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut command = process_wrap::tokio::CommandWrap::from(command);
    // In a session of its own an interactive shell cannot take over our terminal.
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessSession);
    let mut child = command.wrap(process_wrap::tokio::KillOnDrop).spawn().ok()?;
    let mut lines = BufReader::new(child.stdout().take()?).split(b'\n');
    while lines.next_segment().await.ok()?? != ANNOUNCEMENT.as_bytes() {}
    String::from_utf8(lines.next_segment().await.ok()??).ok()
}

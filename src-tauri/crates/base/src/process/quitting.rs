//! The signals that tell Merak itself to quit.

/// Resolves on one of them, so that Merak can end its servers and save what it must first.
#[cfg(unix)]
pub async fn asked_to_quit() {
    use tokio::signal::unix::{SignalKind, signal};

    let arrives = async |kind: Option<SignalKind>| signal(kind?).ok()?.recv().await;
    tokio::select! {
        _ = tokio::signal::ctrl_c() => {}
        Some(()) = arrives(Some(SignalKind::terminate())) => {}
        Some(()) = arrives((!ignores_hangup()).then(SignalKind::hangup)) => {}
    }
}

#[cfg(not(unix))]
pub async fn asked_to_quit() {
    let _ = tokio::signal::ctrl_c().await;
}

/// That is how `nohup` starts a program that is to outlive its terminal.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe call reads a signal's handling without changing it")]
fn ignores_hangup() -> bool {
    use nix::libc::{SIG_IGN, SIGHUP, sigaction};

    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut current: sigaction = std::mem::zeroed();
        sigaction(SIGHUP, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == SIG_IGN
    }
}

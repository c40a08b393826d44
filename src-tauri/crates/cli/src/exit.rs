//! Exit codes, which follow the official Inspector's.

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use merak_base::{Failure, FailureCode, Result};

use crate::output;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Error = 1,
    SignInNeeded = 3,
    Unreachable = 4,
    ToolError = 5,
    CheckFailed = 6,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

/// A panic in a task or a thread ends only that. The rest would go on, and might blame the server.
pub fn note_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !merak_analysis::validation::is_within_a_check() {
            HAS_PANICKED.store(true, Ordering::Relaxed);
            print(panic);
        }
    }));
}

pub fn check_no_panic() -> Result<()> {
    let failure = || Failure::internal("Merak has panicked, as it says above, so its other findings may be wrong");
    if HAS_PANICKED.load(Ordering::Relaxed) { Err(failure()) } else { Ok(()) }
}

/// A failed write or a panic outweighs however else a command has ended.
pub fn unless_merak_failed(exit: Exit) -> Exit {
    check_no_panic().and(output::check_written()).map_or_else(|failure| report(&failure), |()| exit)
}

pub fn report(failure: &Failure) -> Exit {
    output::failure(failure);
    match failure.code {
        FailureCode::AuthRequired => Exit::SignInNeeded,
        FailureCode::Unreachable => Exit::Unreachable,
        FailureCode::Cancelled => Exit::Interrupted,
        _ => Exit::Error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_another_thread_is_no_success() {
        note_panics();
        assert_eq!(unless_merak_failed(Exit::Done), Exit::Done);
        std::thread::spawn(|| panic!("on purpose")).join().unwrap_err();
        assert_eq!(unless_merak_failed(Exit::Done), Exit::Error);
    }
}

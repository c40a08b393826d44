//! Exit codes, which follow the official Inspector's.

use std::process::ExitCode;

use merak_base::{Failure, FailureCode};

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

/// A failed write outweighs however else a command has ended.
pub fn unless_unwritten(exit: Exit) -> Exit {
    output::check_written().map_or_else(|failure| report(&failure), |()| exit)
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

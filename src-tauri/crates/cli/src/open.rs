//! `merak open`: hands its own arguments to the window.

use merak_base::{Failure, FailureCode, Result};
use merak_flags::Opening;
use merak_operations::apps::render::desktop_program;

use crate::Context;
use crate::exit::Exit;

pub fn run(context: &Context, opening: &Opening) -> Result<Exit> {
    // A mistake is told here, before a window appears.
    if let Some(capture) = &opening.shown {
        context.home.captures().find(capture)?;
    } else if opening.target.is_given() || opening.call.is_some() {
        opening.target.resolve(&context.home)?;
    }
    let args = std::env::args_os().skip_while(|argument| argument != "open").skip(1);
    let status = merak_base::process::replace_with(&desktop_program(), args).map_err(|error| {
        Failure::new(FailureCode::Spawn, format!("merak-desktop did not start: {error}"))
            .fix("Install it beside merak, or anywhere on the PATH.")
    })?;
    Ok(if status.success() { Exit::Done } else { Exit::Error })
}

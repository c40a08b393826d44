//! `merak open`: hands its own arguments to the window.

use std::process::Command;

use merak_api::Opening;
use merak_api::engine::{Failure, FailureCode, Result};

use crate::Context;
use crate::exit::Exit;

const WINDOW: &str = "merak-desktop";

pub fn run(context: &Context, opening: &Opening) -> Result<Exit> {
    // A mistake is told here, before a window appears.
    if let Some(capture) = &opening.shown {
        context.home.captures().find(capture)?;
    } else if opening.target.is_given() || opening.call.is_some() {
        opening.target.resolve(&context.home)?;
    }
    let beside_us =
        std::env::current_exe().map(|ours| ours.with_file_name(format!("{WINDOW}{}", std::env::consts::EXE_SUFFIX)));
    let mut window = Command::new(beside_us.ok().filter(|path| path.is_file()).unwrap_or(WINDOW.into()));
    window.args(std::env::args_os().skip_while(|argument| argument != "open").skip(1));
    start(window).map_err(|error| {
        Failure::new(FailureCode::Spawn, format!("{WINDOW} did not start: {error}"))
            .fix("Install it beside merak, or anywhere on the PATH.")
    })
}

#[cfg(unix)]
fn start(mut window: Command) -> std::io::Result<Exit> {
    Err(std::os::unix::process::CommandExt::exec(&mut window))
}

#[cfg(not(unix))]
fn start(mut window: Command) -> std::io::Result<Exit> {
    Ok(if window.status()?.success() { Exit::Done } else { Exit::Error })
}

//! The command-line options that name a server, which `merak`, the window and the agent server share.

mod access_flags;
mod client_flags;
mod target;

use clap::Args;

pub use crate::access_flags::SignInManner;
pub use crate::target::Target;

// What the window is asked to open. As a doc comment, this would replace the help of `merak open`.
#[derive(Debug, Clone, Default, Args)]
pub struct Opening {
    /// Calls this tool once the target is connected: without arguments, or with its defaults if it has an app
    #[arg(long, value_name = "TOOL")]
    pub call: Option<String>,
    /// A capture to show: a path, an id or "last"
    #[arg(id = "shown", value_name = "CAPTURE", conflicts_with_all = ["server", "url", "command", "call"])]
    pub shown: Option<String>,
    #[command(flatten)]
    pub target: Target,
}

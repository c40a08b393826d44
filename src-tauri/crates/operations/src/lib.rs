//! What Merak does with a server, each thing written once. The window, the command line and the agent server parse
//! their input, call these, and present what comes back.

pub mod apps;
pub mod call;
pub mod chat;
pub mod check;
pub mod consent;
pub mod copying;
pub mod cost;
pub mod embeddings;
pub mod eval;
pub mod failed_call;
mod folder_watch;
pub mod fuzz;
pub mod hiding;
pub mod late_ending;
pub mod load;
pub mod muting;
pub mod output_file;
pub mod rank;
pub mod saved;
pub mod servers;
pub mod share;
pub mod snapshot;
pub mod sources;
pub mod stderr;
pub mod steering;
mod tap;
pub mod test_file;
mod visit;

pub use tap::start_tap;
pub use visit::{Visit, open_connection};

/// Runs work that reads files or counts for long on a thread of its own, so that no connection waits for it.
pub async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> merak_base::Result<T> + Send + 'static,
) -> merak_base::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(merak_base::Failure::internal)?
}

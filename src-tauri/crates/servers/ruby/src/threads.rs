//! The threads that parse and walk trees, off the thread that serves the client.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Result;

/// Prism recurses once for each term of `a && b && …`, which may fill a file. Only the part in use takes memory.
const STACK_BYTES: usize = 256 << 20;

pub struct ParserThreads(ThreadPool);

impl ParserThreads {
    pub fn start() -> Result<Self> {
        ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map(Self).map_err(|error| error.to_string())
    }

    /// A panic costs one call, not the server.
    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let (sender, outcome) = tokio::sync::oneshot::channel();
        self.0.spawn(move || drop(catch_unwind(AssertUnwindSafe(|| sender.send(job())))));
        outcome.await.unwrap_or_else(|_| Err("This is a fault in Merak. The server's stderr has the details.".into()))
    }
}

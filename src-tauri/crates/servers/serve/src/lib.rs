//! `serve NAME`: runs a bundled server on stdio. The window and the command line both have it, so each can start
//! these servers without the other.

mod piped;

use merak_base::{Failure, FailureCode, Home, Result};
use merak_compress::Store;
use merak_compress_server::Compressor;
use rmcp::service::{RunningService, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler, ServiceExt};

type Opened<S> = std::result::Result<RunningService<RoleServer, S>, ServerInitializeError>;

#[derive(Debug, Clone, clap::Subcommand)]
pub enum Bundled {
    /// A first MCP App: a card for rating a coffee place
    Coffee,
    /// Compresses JSON, logs and test output for an agent, and gives the originals back
    Compress(merak_compress::Limits),
    /// Merak itself, for an agent that is writing an MCP server
    Inspector(merak_inspector::Options),
    /// Keeps a Rails app booted, to run its tests and describe its routes, models and controllers
    Rails(merak_rails::Options),
    /// Searches and rewrites Ruby by its syntax tree
    Ruby(merak_ruby::Options),
}

impl Bundled {
    /// Returns when the client closes stdin.
    pub fn serve(self, home: &Home) -> Result<()> {
        match self {
            Self::Coffee => on_stdio(merak_coffee::Coffee::new(home.path("coffee.json"))),
            Self::Compress(limits) => on_stdio(Compressor::new(Store::new(home.path(Store::FILE_NAME), limits))),
            Self::Inspector(options) => merak_inspector::serve(home, options),
            Self::Rails(options) => on_stdio(merak_rails::Rails::new(options, home.path("database-locks"))),
            Self::Ruby(options) => run(piped::open(merak_ruby::Ruby::new(options).map_err(Failure::usage)?)),
        }
    }
}

fn on_stdio(server: impl ServerHandler) -> Result<()> {
    run(async { server.serve(rmcp::transport::stdio()).await })
}

#[tokio::main(flavor = "current_thread")]
async fn run<S: ServerHandler>(opening: impl Future<Output = Opened<S>>) -> Result<()> {
    match opening.await {
        Ok(running) => {
            running.waiting().await.map(drop).map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Failure::usage(format!("The client did not open a session: {error}"))),
    }
}

//! `serve NAME`: runs a bundled server on stdio. The window and the command line both have it, so each can start
//! these servers without the other.

use merak_engine::home::Home;
use merak_engine::{Failure, FailureCode, Result};
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt};

#[derive(Debug, Clone, clap::Subcommand)]
pub enum Bundled {
    /// A first MCP App: a card for rating a coffee place
    Coffee,
    /// Keeps a Rails app booted, to run its tests and describe its routes, models and controllers
    Rails(merak_rails::Options),
}

impl Bundled {
    /// Returns when the client closes stdin.
    pub fn serve(self, home: &Home) -> Result<()> {
        match self {
            Self::Coffee => on_stdio(merak_coffee::Coffee::new(home.path("coffee.json"))),
            Self::Rails(options) => on_stdio(merak_rails::Rails::new(options, home.path("database-locks"))),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn on_stdio(server: impl ServerHandler) -> Result<()> {
    match server.serve(rmcp::transport::stdio()).await {
        Ok(running) => {
            running.waiting().await.map(drop).map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Failure::usage(format!("The client did not open a session: {error}"))),
    }
}

//! Merak as an MCP server: an agent connects to the server that it is writing, calls it, reads why it failed and
//! restarts it, while its person watches and steers from the window.

mod answer;
mod definitions;
mod events;
mod long_replies;
mod render;
mod request;
mod sessions;
mod stdio;
mod tools;

use std::sync::Arc;

use merak_base::process::asked_to_quit;
use merak_base::{Failure, FailureCode, Home, Result};
use merak_operations::steering::{Steering, SteeringApi};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::long_replies::LongReplies;
use self::sessions::Sessions;

const INSTRUCTIONS: &str = "Tests MCP servers. insp_connect, then pass its session_id. On a failure read \
    insp_read_events, mend the source, insp_restart. A second block that starts with ⚡ is from your user: follow it.";

#[derive(Debug, Clone, clap::Args)]
pub struct Options {
    /// Lets the agent reach saved profiles, and nothing else
    #[arg(long)]
    profiles_only: bool,
    /// Takes steering messages over HTTP too, on loopback
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "9847")]
    steer_port: Option<u16>,
}

struct AgentServer {
    home: Home,
    profiles_only: bool,
    sessions: Sessions,
    steering: Steering,
    long_replies: LongReplies,
}

/// Serves on stdio until the client leaves, and then ends every session.
#[tokio::main(worker_threads = 2)]
pub async fn serve(home: &Home, Options { profiles_only, steer_port }: Options) -> Result<()> {
    let (sessions, steering) = (Sessions::new(home, Arc::new(std::time::Instant::now)), Steering::new(home));
    let inspector = Arc::new(AgentServer {
        home: home.clone(),
        profiles_only,
        sessions,
        steering,
        long_replies: LongReplies::default(),
    });
    let serving = async {
        let running = Box::pin(Handler(inspector.clone()).serve((stdio::guarded_stdin(), tokio::io::stdout()))).await;
        match running {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| error.to_string()),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(format!("The client did not open a session: {error}")),
        }
    };
    let sweeping = async {
        loop {
            tokio::time::sleep(sessions::SWEEP_PAUSE).await;
            inspector.sessions.expire_idle().await;
        }
    };
    let outcome = tokio::select! {
        outcome = serving => outcome.map_err(|message| Failure::new(FailureCode::Closed, message)),
        _ = futures_util::future::join(sweeping, take_steering(home, steer_port)) => Ok(()),
        () = asked_to_quit() => Ok(()),
    };
    inspector.sessions.close_all().await;
    outcome
}

/// A port that is taken costs only the HTTP API: the window and `merak steer` need none.
async fn take_steering(home: &Home, port: Option<u16>) {
    let Some(port) = port else { return };
    match SteeringApi::bind(home, port).await {
        Ok(api) => {
            eprintln!("Steering API: {}, with the token in {}", api.url(), api.token_file().display());
            api.serve().await;
        }
        Err(failure) => eprintln!("The steering API is off. {failure}"),
    }
}

struct Handler(Arc<AgentServer>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("merak-inspector", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(definitions::all(self.0.profiles_only)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let arguments = stdio::unguard(request.arguments);
        let control = Arc::new(tools::control_for(&arguments));
        let mut answering = std::pin::pin!(self.0.call(&request.name, &arguments, control.clone()));
        let answer = match context.ct.run_until_cancelled(&mut answering).await {
            Some(answer) => answer,
            // Seen through to its end, so that the target is told and a one-off server is ended.
            None => {
                control.cancel();
                answering.await
            }
        };
        Ok(answer.into_result().into())
    }
}

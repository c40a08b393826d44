//! An MCP server that keeps a Rails app booted, and answers briefly about its tests, routes, models and controllers.
//!
//! The [`Sidecar`] keeps a Ruby worker (`worker/`) for each test helper in use, which forks for each run. Where a fork
//! would not behave like the test runner, the run gets a new process.

mod arguments;
mod cold_run;
mod events;
mod flaky;
mod helper;
mod interpreter;
mod locks;
mod paths;
mod reply;
mod report;
mod sidecar;
mod worker;
mod workers;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolResult, Implementation, JsonObject, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde::Serialize;

use self::arguments::{Controller, FlakyCheck, Model, Routes, SpecRun, parse, schema};
use self::reply::{Fault, Result};
use self::sidecar::Sidecar;

/// Hosts give up on a call that stays silent, and a run can take minutes.
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, clap::Args)]
pub struct Options {
    /// The app's folder
    #[arg(long, value_name = "DIR", default_value = ".", value_parser = folder)]
    root: PathBuf,
    /// Boots a new process for each run, for apps whose gems do not survive a fork
    #[arg(long)]
    no_fork: bool,
    /// How long the app may take to boot, or to answer a look-up
    #[arg(long, value_name = "SECS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3600))]
    boot_timeout: u64,
}

fn folder(given: &str) -> Result<PathBuf, String> {
    let path = dunce::canonicalize(given).map_err(|error| error.to_string())?;
    if path.is_dir() { Ok(path) } else { Err("it is not a folder".into()) }
}

pub struct Rails {
    sidecar: Sidecar,
}

type Call = RequestContext<RoleServer>;

#[tool_router]
impl Rails {
    /// Sidecars that have the same `locks` folder take turns at a database.
    pub fn new(options: Options, locks: PathBuf) -> Self {
        Self { sidecar: Sidecar::new(options, locks) }
    }

    /// Runs RSpec or Minitest tests in a fork of the booted app. Returns the counts and each failure.
    #[tool(input_schema = schema::<SpecRun>(), annotations(read_only_hint = false, open_world_hint = false))]
    async fn rails_spec_run(&self, given: JsonObject, call: Call) -> CallToolResult {
        self.answer(call, async {
            let arguments: SpecRun = parse(given)?;
            let run = self.sidecar.run(&arguments.plan(self.sidecar.app()?)?).await?;
            Ok(run.report(arguments.include_passing, arguments.include_stdout))
        })
        .await
    }

    /// Runs tests several times in different orders, and tells flaky ones from those that always fail.
    #[tool(input_schema = schema::<FlakyCheck>(), annotations(read_only_hint = false, open_world_hint = false))]
    async fn rails_spec_flaky_check(&self, given: JsonObject, call: Call) -> CallToolResult {
        self.answer(call, async {
            let arguments: FlakyCheck = parse(given)?;
            flaky::check(&self.sidecar, arguments.plan(self.sidecar.app()?)?, arguments.runs).await
        })
        .await
    }

    /// Lists the app's routes, a page at a time.
    #[tool(input_schema = schema::<Routes>(), annotations(read_only_hint = true))]
    async fn rails_routes(&self, given: JsonObject, call: Call) -> CallToolResult {
        self.answer(call, async { self.sidecar.look_up("routes", parse::<Routes>(given)?).await }).await
    }

    /// Describes an Active Record model: its table, columns, associations, validators and enums.
    #[tool(input_schema = schema::<Model>(), annotations(read_only_hint = true))]
    async fn rails_model(&self, given: JsonObject, call: Call) -> CallToolResult {
        self.answer(call, async { self.sidecar.look_up("model", parse::<Model>(given)?).await }).await
    }

    /// Describes a controller: actions with their routes, callbacks, concerns, and actions or routes that lack the other.
    #[tool(input_schema = schema::<Controller>(), annotations(read_only_hint = true))]
    async fn rails_controller(&self, given: JsonObject, call: Call) -> CallToolResult {
        self.answer(call, async { self.sidecar.look_up("controller", parse::<Controller>(given)?).await }).await
    }

    /// Boots the app unless it is running, and reports its process and its Ruby and Rails versions.
    #[tool(annotations(read_only_hint = true))]
    async fn rails_runtime_status(&self, call: Call) -> CallToolResult {
        self.answer(call, self.sidecar.status()).await
    }

    /// Boots the app again, ending any run in progress. Edits to files need no restart.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    async fn rails_runtime_restart(&self, call: Call) -> CallToolResult {
        self.answer(call, self.sidecar.restart()).await
    }

    /// A cancelled call drops `work`, which ends whatever it had started.
    async fn answer<T: Serialize>(&self, call: Call, work: impl Future<Output = Result<T>>) -> CallToolResult {
        let started = Instant::now();
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = call.ct.cancelled() => Err(Fault::new("cancelled", "The call was cancelled.")),
            never = self.report_progress(&call, started) => match never {},
        };
        reply::envelope(outcome, started.elapsed())
    }

    async fn report_progress(&self, call: &Call, started: Instant) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(PROGRESS_EVERY).await;
            if let Some(token) = call.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, started.elapsed().as_secs() as f64);
                let _ = call.peer.notify_progress(progress.with_message(self.sidecar.activity())).await;
            }
        }
    }
}

#[tool_handler]
impl ServerHandler for Rails {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rails", env!("CARGO_PKG_VERSION")))
    }
}

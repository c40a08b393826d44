//! `merak-dev-server`: the workbench behind a page in a browser, for `cargo xtask dev`.
//!
//! Whoever it admits can start any program, so it is never packaged.

mod access;
mod routes;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use merak_base::Home;
use merak_base::loopback::Listener;
use merak_base::process::asked_to_quit;
use merak_flags::Opening;
use merak_workbench::Workbench;

use crate::access::Access;
use crate::routes::Routes;

/// Serves the workbench to the page that `cargo xtask dev` serves.
#[derive(Parser)]
#[command(name = "merak-dev-server", args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    /// The port of 127.0.0.1 at which the page is served
    #[arg(long, required = true)]
    page_port: Option<u16>,
    #[command(flatten)]
    opening: Opening,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Runs a bundled server on stdio, as a profile's `merak serve` asks of the running program
    #[command(subcommand)]
    Serve(merak_serve::Bundled),
}

fn main() -> ExitCode {
    run(Cli::parse()).inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(Cli { page_port, opening, command }: Cli) -> Result<(), Box<dyn std::error::Error>> {
    let home = Home::locate()?;
    if let Some(Command::Serve(server)) = command {
        return Ok(server.serve(&home)?);
    }
    let runtime = tokio::runtime::Runtime::new()?;
    let workbench = Workbench::start(home, runtime.handle().clone());
    workbench.open(&opening)?;
    workbench.serve_apps()?;
    runtime.block_on(async {
        let listener = Listener::bind(0).await?;
        let access = Access::new(listener.port(), page_port.ok_or("--page-port is missing")?);
        println!("Open {}", access.link());
        let routes = Arc::new(Routes::start(access, workbench.clone()));
        tokio::select! {
            () = listener.serve(move |request| routes.clone().answer(request)) => {}
            _ = asked_to_quit() => {}
        }
        workbench.shut_down().await;
        Ok(())
    })
}

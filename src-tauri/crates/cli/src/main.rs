//! `merak`, the command line. It links no GUI library.

mod answering;
mod call;
mod check;
mod complete;
mod completions;
mod compress;
mod content;
mod cost;
mod exit;
mod import;
mod inspector_cli;
mod list;
mod log;
mod open;
mod output;
mod profile;
mod proxy;
mod replay;
mod run;
mod session;
mod sign_in;
mod skills;
mod snapshot;
mod steer;
mod tap;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use merak_api::engine::Result;
use merak_api::engine::home::Home;

use crate::exit::Exit;

/// An inspector for MCP servers: what crossed the wire, whose fault a failure is, and what tools cost a model.
#[derive(Parser)]
#[command(name = "merak", version)]
#[command(after_help = "`merak --cli …` takes the official Inspector's command line; see `merak --cli --help`.")]
struct Cli {
    /// Prints JSON for programs instead of text for people
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Lists a server's tools, resources, templates, prompts or skills
    List(list::List),
    /// Calls a tool
    Call(call::Call),
    /// Reads a resource, or fills in a URI template and reads that
    Read(call::Read),
    /// Gets a prompt
    Prompt(call::Prompt),
    /// Subscribes to a resource, and prints it whenever it changes
    Watch(watch::Watch),
    /// Asks how an argument of a prompt or template might go on
    Complete(complete::Complete),
    /// Reads a skill's files and checks them against its manifest
    Skill(skills::Verify),
    /// Sends a hand-typed frame as it is, and prints the reply
    Send(call::Send),
    /// Makes a file's saved calls, and checks their replies
    Run(run::Run),
    /// Counts what a server's definitions cost a model's context
    Cost(cost::Cost),
    /// Shrinks JSON, logs or test output for a model, and keeps the original
    Compress(compress::Compress),
    /// Prints the original of a compressed text
    Retrieve(compress::Retrieve),
    /// Stands before the OpenAI or Anthropic API, and compresses tool results on their way there
    Proxy(proxy::Proxy),
    /// Says what is wrong with a server or in a capture, and which hosts it troubles; calls no tool
    Check(check::Check),
    /// Writes all that a server offers as a stable file
    Snapshot(snapshot::Snapshot),
    /// Compares two snapshots, or one with a server, and says which changes are breaking
    Diff(snapshot::Diff),
    /// Prints a capture
    Log(log::Log),
    /// Writes a capture as JSON Lines, to open on another machine
    Export(replay::Export),
    /// Stands between a host and its server, and records what passes
    Tap(tap::Tap),
    /// Serves a capture's answers over stdio, or compares them with a live server's
    Replay(replay::Replay),
    /// Signs in to a server with OAuth, step by step
    Login(sign_in::Account),
    /// Forgets a server's tokens, and revokes them
    Logout(sign_in::Account),
    /// Manages saved servers
    #[command(subcommand)]
    Profile(profile::Action),
    /// Runs a bundled server on stdio
    #[command(subcommand)]
    Serve(merak_serve::Bundled),
    /// Sends a message to an agent that uses `merak serve inspector`
    Steer(steer::Steer),
    /// Prints the script that makes a shell complete these commands
    Completions(completions::Completions),
    /// Opens the window
    Open(merak_api::Opening),
}

/// What every command is given.
pub struct Context {
    pub home: Home,
    pub json: bool,
    /// Whether findings go to stderr as they arise.
    pub tells_findings: bool,
}

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == "--cli") {
        return inspector_cli::main(std::env::args_os().skip(2));
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::Error } else { Exit::Done }.into();
        }
    };
    run(cli).unwrap_or_else(|failure| exit::report(&failure)).into()
}

fn run(Cli { json, command }: Cli) -> Result<Exit> {
    let context = &Context { home: Home::locate()?, json, tells_findings: true };
    match command {
        Command::List(list) => list.run(context),
        Command::Call(call) => call.run(context),
        Command::Read(read) => read.run(context),
        Command::Prompt(prompt) => prompt.run(context),
        Command::Watch(watch) => watch.run(context),
        Command::Complete(complete) => complete.run(context),
        Command::Skill(skill) => skill.run(context),
        Command::Send(send) => send.run(context),
        Command::Run(run) => run.run(context),
        Command::Cost(cost) => cost.run(context),
        Command::Compress(compress) => compress.run(context),
        Command::Retrieve(retrieve) => retrieve.run(context),
        Command::Proxy(proxy) => proxy.run(context),
        Command::Check(check) => check.run(context),
        Command::Snapshot(snapshot) => snapshot.run(context),
        Command::Diff(diff) => diff.run(context),
        Command::Log(log) => log.run(context),
        Command::Export(export) => export.run(context),
        Command::Tap(tap) => tap.run(context),
        Command::Replay(replay) => replay.run(context),
        Command::Login(account) => account.log_in(context),
        Command::Logout(account) => account.log_out(context),
        Command::Profile(action) => action.run(context),
        Command::Serve(server) => server.serve(&context.home).map(|()| Exit::Done),
        Command::Steer(steer) => steer.run(context),
        Command::Completions(completions) => Ok(completions.run()),
        Command::Open(opening) => open::run(context, &opening),
    }
}

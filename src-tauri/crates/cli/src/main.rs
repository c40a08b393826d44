//! `merak`, the command line. It links no GUI library.

mod answering;
mod call;
mod chat;
mod check;
mod complete;
mod completions;
mod compress;
mod content;
mod cost;
mod embeddings;
mod eval;
mod exit;
mod export;
mod fuzz;
mod import;
mod inspector_cli;
mod junit;
mod list;
mod load;
mod log;
mod model;
mod open;
mod output;
mod profile;
mod prompting;
mod proxy;
mod rank;
mod render;
mod replay;
mod run;
mod schema;
mod session;
mod sign_in;
mod skills;
mod snapshot;
mod steer;
mod tap;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use merak_base::{Home, Result};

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

// Describing the options of every command would take longer than a call.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Lists a server's tools, resources, templates, prompts or skills
    List(list::List),
    /// Calls a tool
    Call(call::CallTool),
    /// Calls a tool, and draws its app as a PNG, with no window
    Render(render::Render),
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
    /// Puts a file's cases before a model, and checks which tools it chooses
    Eval(Box<eval::Eval>),
    /// Calls tools with edge values and the mistakes that models make, and says what breaks
    Fuzz(fuzz::Fuzz),
    /// Makes many calls at once, and measures throughput, latency and errors
    Load(Box<load::Load>),
    /// Prints the JSON Schema of a file of tests, for an editor
    Schema(schema::Schema),
    /// Sends a message to a model that has a server's tools, and prints its answer
    Chat(Box<chat::ChatCommand>),
    /// Manages saved models
    #[command(subcommand)]
    Model(model::Action),
    /// Counts what a server's definitions cost a model's context
    Cost(cost::Cost),
    /// Lists a server's tools by how much they are like a request; asks no model
    Rank(rank::Rank),
    /// Installs or removes the small model that judges likeness by meaning
    #[command(subcommand)]
    Embeddings(embeddings::Action),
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
    /// Writes a capture as JSON Lines to open elsewhere, or as a bug report in Markdown or HTML
    Export(export::Export),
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
    Open(merak_flags::Opening),
}

/// What every command is given.
pub struct Context {
    pub home: Home,
    pub json: bool,
    /// Whether findings go to stderr as they arise.
    pub tells_findings: bool,
}

fn main() -> ExitCode {
    exit::note_panics();
    merak_base::process::raise_open_file_limit();
    if std::env::args_os().nth(1).is_some_and(|first| first == "--cli") {
        return inspector_cli::main(std::env::args_os().skip(2));
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            output::went_out(error.print());
            return exit::unless_merak_failed(if error.use_stderr() { Exit::Error } else { Exit::Done }).into();
        }
    };
    exit::unless_merak_failed(run(cli).unwrap_or_else(|failure| exit::report(&failure))).into()
}

fn run(Cli { json, command }: Cli) -> Result<Exit> {
    let context = &Context { home: Home::locate()?, json, tells_findings: true };
    match command {
        Command::List(list) => list.run(context),
        Command::Call(call) => call.run(context),
        Command::Render(render) => render.run(context),
        Command::Read(read) => read.run(context),
        Command::Prompt(prompt) => prompt.run(context),
        Command::Watch(watch) => watch.run(context),
        Command::Complete(complete) => complete.run(context),
        Command::Skill(skill) => skill.run(context),
        Command::Send(send) => send.run(context),
        Command::Run(run) => run.run(context),
        Command::Eval(eval) => eval.run(context),
        Command::Fuzz(fuzz) => fuzz.run(context),
        Command::Load(load) => load.run(context),
        Command::Schema(schema) => Ok(schema.run()),
        Command::Chat(chat) => chat.run(context),
        Command::Model(action) => action.run(context),
        Command::Cost(cost) => cost.run(context),
        Command::Rank(rank) => rank.run(context),
        Command::Embeddings(action) => action.run(context),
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

//! `merak call`, `read`, `prompt` and `send`: one request each. They print before the server is ended, which may take
//! seconds.

use std::time::Duration;

use clap::Args;
use merak_base::{Failure, FailureCode, Result};
use merak_client::Reply;
use merak_client::catalog::{Item, ItemKind, arguments, template};
use merak_flags::Target;
use merak_operations::Visit;
use merak_operations::call::Call;
use merak_operations::failed_call::stderr_of_failed_call;
use merak_operations::late_ending::ending_within;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use tokio_util::sync::CancellationToken;

use crate::exit::{self, Exit};
use crate::output::{self, DIM, styled};
use crate::{Context, content, session};

#[derive(Args)]
pub struct CallTool {
    tool: String,
    #[command(flatten)]
    given: Given,
    /// Asks a 2025-11-25 server to run it as a task, which happens anyway where the tool requires it
    #[arg(long)]
    task: bool,
    /// Stays connected this long after the reply, and fails if the server has ended by then
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u32>,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Read {
    /// A URI, or a URI template whose variables follow
    uri: String,
    #[command(flatten)]
    given: Given,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Prompt {
    name: String,
    #[command(flatten)]
    given: Given,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Send {
    /// The whole frame, or - to read it from stdin
    #[arg(value_name = "JSON")]
    frame: String,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Given {
    /// An argument, typed by the tool's schema, else read as JSON, else as a string
    #[arg(value_name = "KEY=VALUE", value_parser = pair, conflicts_with = "args")]
    pairs: Vec<(String, String)>,
    /// All arguments as one JSON object, or - to read it from stdin
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
}

impl Given {
    pub fn whole(&self) -> Result<Option<JsonBuf>> {
        self.args.as_deref().map(|text| Ok(arguments::parse(&or_stdin(text)?)?.to_buf())).transpose()
    }

    /// The pairs, typed by the tool's schema.
    pub fn typed_for(&self, tool: Option<&Item>) -> JsonBuf {
        let schema = tool.and_then(Item::input_schema);
        self.paired(|key, text| arguments::typed_value(schema.as_ref().map(JsonBuf::json), key, text))
    }

    fn paired(&self, value: impl Fn(&str, &str) -> JsonBuf) -> JsonBuf {
        self.pairs.iter().fold(Object::new(), |object, (key, text)| object.with(key, value(key, text).json())).build()
    }
}

impl CallTool {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let whole = self.given.whole()?;
        session::visit(context, &self.target, async |visit, control| {
            // The schema types the values. A list that fails stops nothing: the call may work.
            let listing = visit.connection.list(ItemKind::Tool).await?;
            let tool = listing.items.iter().find(|tool| tool.summary.key == self.tool);
            let given = whole.unwrap_or_else(|| self.given.typed_for(tool));
            let call = Call { as_task: self.task, ..Call::new(ItemKind::Tool, &self.tool, given.json()) };
            let reply = call.make(&visit.connection, control).await?;
            let print = async {
                print_with_findings(context, visit, &reply).await.unwrap_or_else(|failure| exit::report(&failure))
            };
            let leave = async {
                let ending = match self.wait.map(|seconds| Duration::from_secs(seconds.into())) {
                    Some(wait) => ending_within(&visit.connection, wait, &CancellationToken::new()).await,
                    None => None,
                };
                visit.connection.disconnect().await;
                ending
            };
            let (exit, ending) = tokio::join!(print, leave);
            ending.map_or(Ok(()), Err)?;
            let is_unlisted = tool.is_none() && listing.failure.is_none();
            if is_unlisted {
                output::warning(&format!("The server lists no tool {:?}", self.tool));
            }
            Ok(if is_unlisted && reply.is_error { Exit::ToolError } else { exit })
        })
    }
}

impl Read {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let schema = template::schema(&self.uri);
        let typed = |key: &str, text: &str| arguments::typed_value(schema.as_ref().map(JsonBuf::json), key, text);
        let given = self.given.whole()?.unwrap_or_else(|| self.given.paired(typed));
        let has_variables = self.given.args.is_some() || !self.given.pairs.is_empty();
        if has_variables && !self.uri.contains('{') {
            return Err(Failure::usage(format!("{:?} is no URI template, so it takes no variables", self.uri)));
        }
        let kind = if has_variables { ItemKind::Template } else { ItemKind::Resource };
        session::visit(context, &self.target, async |visit, control| {
            let reply = Call::new(kind, &self.uri, given.json()).make(&visit.connection, control).await?;
            print_with_findings(context, visit, &reply).await
        })
    }
}

impl Prompt {
    pub fn run(self, context: &Context) -> Result<Exit> {
        // A prompt's arguments are all strings.
        let given = self.given.whole()?.unwrap_or_else(|| self.given.paired(|_, text| JsonBuf::string(text)));
        let call = Call::new(ItemKind::Prompt, &self.name, given.json());
        session::visit(context, &self.target, async |visit, control| {
            print_with_findings(context, visit, &call.make(&visit.connection, control).await?).await
        })
    }
}

impl Send {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let frame = or_stdin(&self.frame)?;
        if let Err(error) = Json::parse(&frame) {
            output::warning(&format!("This is not valid JSON ({error}). It is sent all the same."));
        }
        session::visit(context, &self.target, async |visit, control| {
            let Some(reply) = visit.connection.send_verbatim(&frame, control).await? else {
                output::remark(&styled(DIM, "Sent. No reply came, and none is owed."));
                return Ok(Exit::Done);
            };
            if context.json {
                output::json(reply.frame.json().text());
            } else {
                output::line(&styled(output::PLAIN, &reply.frame.json().pretty()));
            }
            reply.result().map(|_| exit_for(&reply, Vec::new()))
        })
    }
}

async fn print_with_findings(context: &Context, visit: &Visit, reply: &Reply) -> Result<Exit> {
    // The result matters more than a capture that cannot be read back.
    visit.findings_of_call().await.unwrap_or_default().iter().for_each(output::finding);
    print_result(context, reply, stderr_of_failed_call(&visit.connection, reply).await)
}

/// `stderr` goes below the error, if the reply is one.
pub fn print_result(context: &Context, reply: &Reply, stderr: Vec<String>) -> Result<Exit> {
    let result = reply.result().map_err(|failure| failure.detail(stderr.clone()))?;
    if context.json {
        output::json(result.text());
    } else {
        content::print(result);
    }
    Ok(exit_for(reply, stderr))
}

fn exit_for(reply: &Reply, stderr: Vec<String>) -> Exit {
    if !reply.is_tool_error() {
        return Exit::Done;
    }
    output::failure(&Failure::new(FailureCode::Rpc, "The tool ran and reported an error (isError)").detail(stderr));
    Exit::ToolError
}

pub fn or_stdin(text: &str) -> Result<String> {
    if text != "-" {
        return Ok(text.into());
    }
    let read = std::io::read_to_string(std::io::stdin()).map_err(|error| Failure::usage(format!("stdin: {error}")))?;
    Ok(read.trim_start_matches('\u{feff}').trim_end().into())
}

pub fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let split = text.split_once('=').map(|(key, value)| (key.into(), value.into()));
    split.ok_or("write an argument as KEY=VALUE, and put -- before the server's command")
}

//! An MCP server that searches and rewrites Ruby by its syntax tree, with the tools and patterns of Fast.
//!
//! It parses with Prism and needs no Ruby.

mod experiment;
mod pattern;
mod project;
mod rewrite;
mod scopes;
mod search;
mod size;
mod symbols;
mod threads;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolRequestParams, CallToolResponse, Implementation, ServerCapabilities, ServerConfig};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::{Value, json};

use self::experiment::Experiment;
use self::pattern::Pattern;
use self::project::Project;
use self::rewrite::{FileRewrite, SourceRewrite};
use self::search::{ClassSearch, MethodSearch, PatternSearch};
use self::threads::ParserThreads;

/// An error is the sentence that the caller reads.
type Result<T, E = String> = std::result::Result<T, E>;

const EXPERIMENT_TOOL: &str = "run_fast_experiment";
const INSTRUCTIONS: &str = "Patterns match the parser gem's tree. (type a b) is a node and its first children; \
    _ is anything present, nil absent, ?_ either, ... the rest, {a b} any, [a b] all, !a not, ?a optional, \
    ^a has such a child, /re/ a regex, $a captures and \\1 repeats a capture. \
    user.save(1) is (send (send nil :user) :save (int 1)).";

#[derive(Debug, Clone, clap::Args)]
pub struct Options {
    /// The project's folder. Nothing outside it is read or written [default: the working folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Adds run_fast_experiment, which runs the shell commands that a client sends
    #[arg(long)]
    allow_experiments: bool,
}

pub struct Ruby {
    /// Or why the working folder cannot be one. The tools that need no files still work then.
    project: Result<Arc<Project>>,
    threads: ParserThreads,
    tools: ToolRouter<Self>,
}

#[derive(Deserialize, JsonSchema)]
struct PatternCheck {
    /// The node pattern to check.
    pattern: String,
}

#[tool_router]
impl Ruby {
    pub fn new(Options { root, allow_experiments }: Options) -> Result<Self> {
        let mut tools = Self::tool_router();
        if !allow_experiments {
            tools.remove_route(EXPERIMENT_TOOL);
        }
        let project = match root {
            Some(root) => Ok(Project::open(&root)?.into()),
            None => Project::open(Path::new(".")).map(Arc::new),
        };
        Ok(Self { project, threads: ParserThreads::start()?, tools })
    }

    /// Finds Ruby code by its structure, with a Fast node pattern. Returns each match's file, lines and source.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn search_ruby_ast(&self, Parameters(search): Parameters<PatternSearch>) -> Result<String> {
        self.answer_in_project(|project| search.run(project)).await
    }

    /// Returns the source of the Ruby methods with a name, without the rest of their files.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn ruby_method_source(&self, Parameters(search): Parameters<MethodSearch>) -> Result<String> {
        self.answer_in_project(|project| search.run(project)).await
    }

    /// Returns the whole body of a Ruby class or module, from every place that opens it.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn ruby_class_source(&self, Parameters(search): Parameters<ClassSearch>) -> Result<String> {
        self.answer_in_project(|project| search.run(project)).await
    }

    /// Previews a rewrite: replaces a pattern's matches in the given Ruby text and returns it. Touches no file.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn rewrite_ruby(&self, Parameters(rewrite): Parameters<SourceRewrite>) -> Result<String> {
        self.answer(|| rewrite.run()).await
    }

    /// Edits a file in place, and lists the changed lines. Skips and lists a match that would lose code or comments.
    #[tool(annotations(destructive_hint = true, open_world_hint = false))]
    async fn rewrite_ruby_file(&self, Parameters(rewrite): Parameters<FileRewrite>) -> Result<String> {
        self.answer_in_project(|project| rewrite.run(project)).await
    }

    /// Checks a Fast pattern's syntax and node types, and gives the position of the first mistake.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn validate_fast_pattern(
        &self,
        Parameters(PatternCheck { pattern }): Parameters<PatternCheck>,
    ) -> Result<String> {
        self.answer(move || {
            Ok(match Pattern::parse(&pattern) {
                Ok(pattern) => json!({ "valid": true, "captures": pattern.captures }),
                Err(error) => json!({ "valid": false, "position": error.position, "error": String::from(error) }),
            })
        })
        .await
    }

    /// Tries an edit at each match on a copy of its file, and keeps only the edits with which a shell command passes.
    #[tool(annotations(destructive_hint = true))]
    async fn run_fast_experiment(
        &self,
        Parameters(experiment): Parameters<Experiment>,
        request: RequestContext<RoleServer>,
    ) -> Result<String> {
        let run = experiment.run(self.project.as_ref()?, &self.threads, &request);
        request
            .ct
            .run_until_cancelled(run)
            .await
            .ok_or("Cancelled. No file was changed.")?
            .map(|reply| reply.to_string())
    }
}

impl Ruby {
    /// Replies are compact JSON in one text block. A structured copy would double what the model reads.
    async fn answer(&self, job: impl FnOnce() -> Result<Value> + Send + 'static) -> Result<String> {
        self.threads.run(move || job().map(|reply| reply.to_string())).await
    }

    async fn answer_in_project(&self, job: impl FnOnce(&Project) -> Result<Value> + Send + 'static) -> Result<String> {
        let project = self.project.clone()?;
        self.answer(move || job(&project)).await
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Ruby {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name == EXPERIMENT_TOOL && !self.tools.has_route(EXPERIMENT_TOOL) {
            let message = format!(
                "{EXPERIMENT_TOOL} runs shell commands, so it exists only if the server is started with --allow-experiments."
            );
            return Err(ErrorData::invalid_params(message, None));
        }
        self.tools.call(ToolCallContext::new(self, request, context)).await
    }

    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ruby", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}

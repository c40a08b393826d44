//! The Inspector's flags, and how they mix with the server's own command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, ValueEnum};
use merak_profiles::{LOG_LEVELS, TransportKind};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};

use super::load::LoadFlags;
use super::{Ending, Result};

/// The Inspector's flags that Merak lacks, and what to use in their place.
const LACKING: [(&str, &str); 7] = [
    ("--strict", "`merak check` judges a server's schemas."),
    (
        "--verify --require-digests --skill-catalog-max-skills --skill-catalog-max-bytes",
        "`merak skill` checks a skill's files.",
    ),
    (
        "--load-scenario --load-args-file --load-args-random --load-steps --load-ramp --load-step-by \
        --load-step-duration --load-interval --load-progress --load-stop-on-breach --load-churn --load-churn-calls \
        --load-subscribe --load-subscribers --load-subscribe-wait --load-workers --load-max-p50 \
        --load-min-throughput --load-baseline --load-max-regression",
        "`merak load --help` lists what Merak's load test can do.",
    ),
    ("--rename", "Merak never writes the Inspector's catalog."),
    ("--event-name --event-arg", "`merak send` sends any request."),
    ("--web --tui", "`merak open` starts the window."),
    (
        "--client-config --use-stored-auth --relogin --no-revoke --wait-for-auth --list-stored-auth --print-handoff \
        --dpop --oauth-debug",
        "Sign in with `merak login`, or give a token with --header.",
    ),
];

/// The official Inspector's command line. What stands before the flags is the server's command or URL.
#[derive(Parser)]
#[command(name = "merak --cli", version, no_binary_name = true, args_override_self = true)]
#[command(override_usage = "merak --cli [COMMAND ARG… | URL] --method METHOD [OPTIONS]")]
pub struct Flags {
    #[arg(skip)]
    pub target: Vec<String>,
    /// A catalog of servers [default: $MCP_CATALOG_PATH or ~/.mcp-inspector/mcp.json]
    #[arg(long, value_name = "FILE", conflicts_with = "config")]
    pub catalog: Option<PathBuf>,
    /// A config file of servers
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A server in that file, or else one saved in Merak
    #[arg(long, value_name = "NAME")]
    pub server: Option<String>,
    /// An HTTP server
    #[arg(long, value_name = "URL")]
    pub server_url: Option<String>,
    /// [default: by the URL's ending, else found out]
    #[arg(long, value_name = "stdio|sse|http")]
    pub transport: Option<TransportKind>,
    /// A variable for the server's process
    #[arg(short = 'e', value_name = "KEY=VALUE", value_parser = pair)]
    pub env: Vec<(String, String)>,
    /// The folder that the server starts in
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<String>,
    /// HTTP headers
    #[arg(long, value_name = "NAME: VALUE", num_args = 1.., value_parser = header)]
    pub header: Vec<(String, String)>,
    /// [default: legacy]
    #[arg(long, value_name = "ERA")]
    pub protocol_era: Option<Era>,
    /// How long connecting may take; 0 for no limit [default: 15000, or a file's connectionTimeout, or else 30000]
    #[arg(long, value_name = "MS")]
    pub connect_timeout: Option<u64>,
    /// Declares MCP Apps to the server
    #[arg(long)]
    pub advertise_apps: bool,
    /// Exits with 3 where a sign-in is needed, even on a terminal
    #[arg(long)]
    pub stored_auth_only: bool,
    /// A client that is registered with the authorization server
    #[arg(long, value_name = "ID")]
    pub client_id: Option<String>,
    /// Its secret
    #[arg(long, value_name = "SECRET")]
    pub client_secret: Option<String>,
    /// The address of a client ID metadata document
    #[arg(long, value_name = "URL")]
    pub client_metadata_url: Option<String>,
    /// Where the browser returns to after a sign-in [default: a free port]
    #[arg(long, value_name = "URL")]
    pub callback_url: Option<String>,

    /// What to ask, such as tools/list or tools/call
    #[arg(long)]
    method: Option<String>,
    /// For tools/call
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub tool_name: Option<String>,
    /// Arguments, each read as JSON if it can be
    #[arg(long, value_name = "KEY=VALUE", num_args = 1.., value_parser = pair)]
    pub tool_arg: Vec<(String, String)>,
    /// All arguments as one JSON object
    #[arg(long, value_name = "JSON", conflicts_with = "tool_arg")]
    pub tool_args_json: Option<String>,
    /// For resources/read, resources/directory/read and skills/get
    #[arg(long)]
    pub uri: Option<String>,
    /// For resources/directory/read
    #[arg(long, allow_hyphen_values = true)]
    pub cursor: Option<String>,
    /// For prompts/get
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub prompt_name: Option<String>,
    /// The prompt's arguments
    #[arg(long, value_name = "KEY=VALUE", num_args = 1.., value_parser = pair)]
    pub prompt_args: Vec<(String, String)>,
    /// For logging/setLevel
    #[arg(long, value_name = "LEVEL", value_parser = LOG_LEVELS)]
    pub log_level: Option<String>,
    /// Joins the _meta of every request
    #[arg(long, value_name = "KEY=VALUE", num_args = 1.., value_parser = pair)]
    pub metadata: Vec<(String, String)>,
    /// Joins the _meta of the tool call
    #[arg(long, value_name = "KEY=VALUE", num_args = 1.., value_parser = pair)]
    pub tool_metadata: Vec<(String, String)>,
    /// Describes the tools' apps, and calls nothing
    #[arg(long, conflicts_with = "output")]
    pub app_info: bool,

    #[command(flatten)]
    pub load: LoadFlags,

    /// json wraps the result as {"result":…} on one line
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Leaves stderr to the error envelope alone
    #[arg(short, long)]
    pub quiet: bool,
    /// Writes the result to this file
    #[arg(long, value_name = "FILE")]
    pub output: Option<String>,
    /// raw writes the result's text, or the bytes of its one binary block
    #[arg(long, value_name = "json|raw", value_parser = ["json", "raw"], requires = "output")]
    pub output_format: Option<String>,
    /// Prints merak's completions for a shell
    #[arg(long, value_name = "SHELL")]
    pub completion: Option<clap_complete::Shell>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Era {
    Legacy,
    Auto,
    Modern,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Initialize,
    ToolsList,
    ToolsCall,
    ResourcesList,
    ResourcesRead,
    TemplatesList,
    DirectoryRead,
    PromptsList,
    PromptsGet,
    SetLevel,
    SkillsList,
    SkillsGet,
    ServersList,
}

const METHODS: [(&str, Method); 13] = [
    ("initialize", Method::Initialize),
    ("tools/list", Method::ToolsList),
    ("tools/call", Method::ToolsCall),
    ("resources/list", Method::ResourcesList),
    ("resources/read", Method::ResourcesRead),
    ("resources/templates/list", Method::TemplatesList),
    ("resources/directory/read", Method::DirectoryRead),
    ("prompts/list", Method::PromptsList),
    ("prompts/get", Method::PromptsGet),
    ("logging/setLevel", Method::SetLevel),
    ("skills/list", Method::SkillsList),
    ("skills/get", Method::SkillsGet),
    ("servers/list", Method::ServersList),
];

impl Flags {
    /// Gives nothing once it has printed the help or the version.
    pub fn read(words: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
        let text = |word: OsString| word.into_string().map_err(|word| Ending::usage(format!("{word:?} is not UTF-8")));
        let (target, options) = part(words.map(text).collect::<Result<_>>()?)?;
        match Self::try_parse_from(options) {
            Ok(flags) => Ok(Some(Self { target, ..flags })),
            Err(error) if error.use_stderr() => {
                let told = error.to_string();
                let cause = told.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
                Err(Ending::usage(cause.split_whitespace().collect::<Vec<_>>().join(" ")))
            }
            Err(help) => Ok(help.print().ok().and(None)),
        }
    }

    /// The method, once it is known that the other flags fit it.
    pub fn method(&self) -> Result<Method> {
        let name = self.method.as_deref().ok_or_else(|| Ending::usage("No method is named. Add --method METHOD."))?;
        let (_, method) = METHODS.into_iter().find(|(known, _)| *known == name).ok_or_else(|| {
            let known = METHODS.map(|(name, _)| name).join(", ");
            Ending::usage(format!("Unsupported method: {name}. merak --cli has {known}."))
        })?;
        self.load.check(method == Method::ToolsCall && !self.app_info && self.output.is_none())?;
        let needed = match method {
            Method::ToolsCall => Some(("--tool-name", &self.tool_name)),
            Method::ResourcesRead | Method::DirectoryRead | Method::SkillsGet => Some(("--uri", &self.uri)),
            Method::PromptsGet => Some(("--prompt-name", &self.prompt_name)),
            Method::SetLevel => Some(("--log-level", &self.log_level)),
            _ => None,
        };
        let is_raw = self.output_format.as_deref() == Some("raw");
        let misfits = [
            ("--app-info", self.app_info && !matches!(method, Method::ToolsCall | Method::ToolsList)),
            ("--output-format raw", is_raw && !matches!(method, Method::ToolsCall | Method::ResourcesRead)),
            ("--output", self.output.is_some() && method == Method::ServersList),
        ];
        match (needed, misfits.into_iter().find(|(_, is_misfit)| *is_misfit)) {
            (Some((flag, None)), _) => Err(Ending::usage(format!("{name} needs {flag}"))),
            (_, Some((flag, _))) => Err(Ending::usage(format!("{flag} does not go with {name}"))),
            _ => Ok(method),
        }
    }
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

pub fn is_url(word: &str) -> bool {
    word.starts_with("http://") || word.starts_with("https://")
}

fn is_pair(word: &str, separator: char) -> bool {
    let has_drive = matches!(word.as_bytes(), [_, b':', b'\\' | b'/', ..]);
    word.contains(separator) && !is_url(word) && !has_drive
}

/// Parts the server's words from ours. A `--` ends the server's if they come first, and starts them otherwise.
fn part(mut words: Vec<String>) -> Result<(Vec<String>, Vec<String>)> {
    let (mut target, mut trailing, mut options) = (Vec::new(), Vec::new(), Vec::new());
    if let Some(place) = words.iter().position(|word| word == "--") {
        trailing = words.drain(place..).skip(1).collect();
        if words.first().is_some_and(|first| !is_flag(first)) {
            target = std::mem::replace(&mut words, std::mem::take(&mut trailing));
        }
    }
    let mut ours = Flags::command();
    ours.build();
    let (mut words, mut follows_target) = (words.into_iter().peekable(), false);
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or_default();
        if let Some((_, instead)) = LACKING.iter().find(|(flags, _)| flags.split(' ').any(|flag| flag == name)) {
            return Err(Ending::usage(format!("merak --cli does not have {name}. {instead}")));
        }
        let is_named = |flag: &&clap::Arg| {
            flag.get_long().is_some_and(|long| name.strip_prefix("--") == Some(long))
                || flag.get_short().is_some_and(|short| name == format!("-{short}"))
        };
        let Some(flag) = ours.get_arguments().find(is_named) else {
            // As in `npx -y server`. Among our own flags it is more likely a slip.
            if is_flag(&word) && !follows_target {
                let advice = "If it is the server's, put it right after the server's command.";
                return Err(Ending::usage(format!("merak --cli does not have {name}. {advice}")));
            }
            target.push(word);
            follows_target = true;
            continue;
        };
        let most = if word.contains('=') { 0 } else { flag.get_num_args().unwrap_or_default().max_values() };
        options.push(word);
        options.extend(words.next_if(|_| most > 0));
        // Where the target is still to come, the first word of another shape begins it.
        let (has_target, separator) =
            (!(target.is_empty() && trailing.is_empty()), if flag.get_id() == "header" { ':' } else { '=' });
        let is_value = |next: &str| !is_flag(next) && (has_target || is_pair(next, separator));
        options.extend(std::iter::from_fn(|| words.next_if(|next| most > 1 && is_value(next))));
        follows_target = false;
    }
    target.append(&mut trailing);
    Ok((target, options))
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    crate::call::pair(text).ok().filter(|(key, _)| !key.is_empty()).ok_or("write it as key=value")
}

fn header(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once(':').ok_or("write it as \"Name: value\"")?;
    Ok((name.trim().into(), value.trim().into()))
}

/// Each value is JSON if it reads as JSON, and else a string.
pub fn object_of(pairs: &[(String, String)]) -> Object {
    let value = |text: &str| Json::parse(text).map_or_else(|_| JsonBuf::string(text), Json::to_buf);
    pairs.iter().fold(Object::new(), |object, (key, text)| object.with(key, value(text).json()))
}

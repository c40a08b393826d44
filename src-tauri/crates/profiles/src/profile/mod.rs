//! How to reach a server, in the `mcpServers` shape that hosts share.

mod client_options;
mod environment;
mod inherited;
mod network_options;
mod oauth_options;
mod own_folder;
mod pasted;
mod redacted;
mod secrets;
mod server;
mod store;
mod typed_secrets;
mod unlock;
mod vault;
mod written_digits;

use std::time::Duration;

use http::{HeaderMap, HeaderName};
use indexmap::IndexMap;
use merak_base::process::Program;
use merak_base::{Failure, Result, parse_url};
use merak_wire::Revision;
use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

pub use self::client_options::{Capability, ClientOptions, Root, SKILLS_EXTENSION};
pub use self::inherited::Inherited;
pub use self::network_options::{NO_PROXY, NetworkOptions};
pub use self::oauth_options::{GrantType, OAuthOptions, loopback_port, split_scopes};
pub(crate) use self::secrets::reference_to;
pub use self::server::Server;
pub use self::store::{Profiles, Saved};
pub use self::typed_secrets::TypedSecrets;
pub(crate) use self::vault::new_id;
pub use self::vault::{Keeping, Vault};

const DEFAULT_IDLE_TIMEOUT_SECS: f64 = 60.0;
/// Unless it is set, the total limit is this many idle limits.
const IDLE_TIMEOUTS_IN_TOTAL: u32 = 10;
pub const LONGEST_TIMEOUT_SECS: f64 = 30.0 * 86_400.0;
pub const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// In a saved profile, `${secret:ID}` stands for a value in the vault.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct Profile {
    /// Left out with a URL, Streamable HTTP is tried first and then HTTP+SSE.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub transport: Option<TransportKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list_of_text")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty", deserialize_with = "map_of_text")]
    #[ts(type = "Record<string, string>", optional)]
    pub env: IndexMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty", deserialize_with = "map_of_text")]
    #[ts(type = "Record<string, string>", optional)]
    pub headers: IndexMap<String, String>,
    /// Left out, the revision is found by asking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Revision>,
    /// Starts with the legacy handshake, and takes whichever revision the server answers with.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub no_probe: bool,
    /// How long a request may go without an answer or progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_timeout_secs: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_timeout_secs: Option<f64>,
    /// Stands in for both limits until the handshake is over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_timeout_secs: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub no_get_stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_level: Option<String>,
    #[serde(skip_serializing_if = "OAuthOptions::is_empty", deserialize_with = "oauth_options::read_options")]
    #[ts(as = "Option<OAuthOptions>", optional)]
    pub oauth: OAuthOptions,
    #[serde(flatten)]
    pub network: NetworkOptions,
    /// The rules whose findings are not shown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub muted_rules: Vec<String>,
    /// The window restarts the server when a file in this folder is saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watch_folder: Option<String>,
    /// The tools that may write, and that the user allows a restart on save to call again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub repeat_on_save: Vec<String>,
    #[serde(flatten)]
    pub client: ClientOptions,
    #[serde(flatten)]
    pub inherited: Inherited,
    /// Keys of other programs, kept as they are.
    #[serde(flatten)]
    #[ts(skip)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

merak_wire::named_enum! {
    TransportKind {
        Stdio = "stdio",
        #[serde(alias = "streamable-http")]
        Http = "http",
        Sse = "sse",
    }
}

impl Profile {
    /// The transport to try first.
    pub fn first_transport(&self) -> TransportKind {
        self.transport.unwrap_or(if self.url.is_some() { TransportKind::Http } else { TransportKind::Stdio })
    }

    /// A profile that brings its own `Authorization` header is left to it.
    pub fn uses_oauth(&self) -> bool {
        let has_header = self.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
        self.url.is_some() && !has_header && self.oauth.enabled != Some(false)
    }

    pub fn idle_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.idle_timeout_secs.unwrap_or(DEFAULT_IDLE_TIMEOUT_SECS))
    }

    pub fn total_timeout(&self) -> Duration {
        self.total_timeout_secs.map_or_else(|| self.idle_timeout() * IDLE_TIMEOUTS_IN_TOTAL, Duration::from_secs_f64)
    }

    /// Whether Merak starts a process for it: a stdio server, or one that then listens at the profile's URL.
    pub fn has_command(&self) -> bool {
        self.command.as_ref().is_some_and(|command| !command.trim().is_empty())
    }

    /// It changes when the profile starts or reaches something else.
    pub fn target_digest(&self) -> String {
        let Self { command, args, env, cwd, url, headers, .. } = self;
        let digest = Sha256::digest(format!("{command:?} {args:?} {env:?} {cwd:?} {url:?} {headers:?}"));
        format!("{digest:x}")[..16].into()
    }

    /// The server's process.
    pub fn program(&self) -> Program {
        let command = self.command.clone().unwrap_or_default();
        Program { command, args: self.args.clone(), env: self.env.clone(), cwd: self.cwd.clone(), ..Program::default() }
    }

    /// The command line or the URL, for people.
    pub fn describe(&self) -> String {
        self.url.clone().unwrap_or_else(|| {
            let quote = |word: &String| {
                // shlex would double the backslashes of a Windows path.
                if word.contains('\\') && !word.contains('\'') {
                    return format!("'{word}'");
                }
                shlex::try_quote(word).unwrap_or(word.into()).into_owned()
            };
            self.command.iter().chain(&self.args).map(quote).collect::<Vec<_>>().join(" ")
        })
    }

    pub fn validate(&self) -> Result<()> {
        let command = self.command.as_ref().filter(|command| !command.trim().is_empty());
        match (self.first_transport(), command, &self.url) {
            (TransportKind::Stdio, Some(_), Some(_)) => return Err(Failure::usage("A stdio server has no URL")),
            (TransportKind::Stdio, Some(_), None) => self.validate_variables()?,
            (TransportKind::Stdio, None, _) => return Err(Failure::usage("A stdio server needs a command")),
            (_, _, None) => return Err(Failure::usage("An HTTP server needs a URL")),
            (_, _, Some(url)) => {
                self.validate_variables()?;
                (!self.has_open_url()).then(|| parse_url(url)).transpose()?;
                header_map(&self.headers)?;
                self.oauth.validate()?;
                self.network.validate()?;
            }
        }
        let mut limits = self.idle_timeout_secs.iter().chain(&self.total_timeout_secs).chain(&self.start_timeout_secs);
        if let Some(limit) = limits.find(|&&limit| !(limit > 0.0 && limit <= LONGEST_TIMEOUT_SECS)) {
            return Err(Failure::usage(format!("A time-out of {limit} seconds is not between 0 and 30 days")));
        }
        self.client.validate()?;
        self.log_level.as_deref().map_or(Ok(()), validate_log_level)
    }

    fn validate_variables(&self) -> Result<()> {
        let invalid = self.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0']));
        invalid.map_or(Ok(()), |name| Err(Failure::usage(format!("{name:?} cannot be the name of a variable"))))
    }
}

pub fn validate_log_level(level: &str) -> Result<()> {
    let unknown = || Failure::usage(format!("{level:?} is not a log level; use one of {}", LOG_LEVELS.join(", ")));
    LOG_LEVELS.contains(&level).then_some(()).ok_or_else(unknown)
}

pub fn header_map<'a>(headers: impl IntoIterator<Item = (&'a String, &'a String)>) -> Result<HeaderMap> {
    let parse = |(name, value): (&String, &String)| {
        let invalid =
            |what| Failure::usage(format!("The header {name:?} has a character that no header's {what} may have"));
        Ok((HeaderName::try_from(name).map_err(|_| invalid("name"))?, value.try_into().map_err(|_| invalid("value"))?))
    };
    headers.into_iter().map(parse).collect()
}

/// People write `"PORT": 8080` and `"DEBUG": true`, and mean the text.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a string, number or boolean")]
enum Scalar {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl From<Scalar> for String {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Text(text) => text,
            Scalar::Number(number) => number.to_string(),
            Scalar::Flag(flag) => flag.to_string(),
        }
    }
}

fn list_of_text<'de, D: Deserializer<'de>>(source: D) -> std::result::Result<Vec<String>, D::Error> {
    Ok(Vec::<Scalar>::deserialize(source)?.into_iter().map(String::from).collect())
}

fn map_of_text<'de, D: Deserializer<'de>>(source: D) -> std::result::Result<IndexMap<String, String>, D::Error> {
    Ok(IndexMap::<String, Scalar>::deserialize(source)?.into_iter().map(|(key, value)| (key, value.into())).collect())
}

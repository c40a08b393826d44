//! A call as text for a POSIX shell: a `merak` command, or curl. Secrets become variables.

use indexmap::IndexSet;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::printable;
use merak_wire::{Json, Revision, mcp_headers};
use serde::Serialize;
use serde_json::json;
use ts_rs::TS;

use super::blanks::{Piece, variable_name};
use crate::catalog::{Item, ItemKind, arguments, template};
use crate::profile::{Profile, TransportKind, Vault};
use crate::{CallOptions, Failure, Handshake, Result, Root};

/// Linux refuses an argument of 128 KiB, so longer JSON goes through stdin.
const LONGEST_ARGUMENT: usize = 100_000;

pub struct CopiedCall<'a> {
    pub server: &'a str,
    pub profile: &'a Profile,
    pub item: &'a Item,
    pub arguments: Json<'a>,
    pub options: CallOptions,
}

#[derive(Debug, Serialize, TS)]
pub struct CallText {
    pub text: String,
    /// What has to be set before it runs.
    pub variables: Vec<String>,
}

impl CopiedCall<'_> {
    /// `is_saved` says that `--server NAME` means this very profile.
    pub fn as_merak(&self, is_saved: bool, vault: &Vault) -> Result<CallText> {
        let (profile, kind) = (self.profile.with_blanks(self.server, vault)?, self.item.summary.kind);
        let address = match kind {
            ItemKind::Template => template::expand(&self.item.address(), self.arguments)?,
            _ => self.item.address(),
        };
        if address.starts_with('-') || !is_one_line(&address) {
            return Err(Failure::usage(format!("The name {address:?} cannot be given on a command line")));
        }
        let verb = match kind {
            ItemKind::Tool => "call",
            ItemKind::Prompt => "prompt",
            ItemKind::Resource | ItemKind::Template => "read",
        };
        let (mut line, mut text) = (Line::new(&profile), format!("merak {verb} {}", quote(&address)));
        if verb != "read" && self.arguments.compact() != "{}" {
            text = with_json(&text, "--args", "-", self.arguments);
        }
        if self.options.as_task && kind == ItemKind::Tool {
            text += " --task";
        }
        if self.options.meta.is_some() || (!is_saved && !self.meta().is_empty()) {
            text += &format!(" --meta {}", quote_json(self.meta().build().json()));
        }
        text += &format!(" {}", line.words(&target(self.server, &profile, is_saved)));
        Ok(line.finish(text))
    }

    /// `is_signed_in` says that Merak adds an OAuth token of its own.
    pub fn as_curl(&self, handshake: &Handshake, is_signed_in: bool, vault: &Vault) -> Result<CallText> {
        let mut profile = self.profile.with_blanks(self.server, vault)?;
        let Some(url) = profile.url.clone().filter(|_| handshake.transport == TransportKind::Http) else {
            return Err(Failure::usage("Only a call over Streamable HTTP can be made with curl"));
        };
        if is_signed_in {
            let token = variable_name(&format!("{}_token", self.server));
            profile.headers.insert("Authorization".into(), format!("Bearer ${{blank:{token}}}"));
        }
        let mut line = Line::new(&profile);
        let mut common = vec![format!("curl -sS --globoff {}", line.word(&url))];
        common.extend(network_options(&profile).iter().map(|words| line.words(words)));
        common.extend(["content-type: application/json", "accept: application/json, text/event-stream"].map(header));
        // To curl, a name with a colon and no value means "leave this header out".
        let own = |(name, value): (&String, &String)| {
            if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") }
        };
        common.extend(profile.headers.iter().map(|pair| format!("-H {}", line.word(&own(pair)))));
        let post = |more: &[String], frame: JsonBuf| {
            let command = common.iter().chain(more).map(String::as_str).collect::<Vec<_>>().join(" \\\n  ");
            with_json(&format!("{command} \\\n "), "--data-binary", "@-", frame.json())
        };

        let revision = handshake.revision.parse().unwrap_or(Revision::LATEST_LEGACY);
        let (method, params) = (self.item.summary.kind.words().use_method, self.params(revision)?);
        let version = revision.has_version_header().then(|| header(&format!("mcp-protocol-version: {revision}")));
        let mut more: Vec<_> = version.into_iter().collect();
        let call = frame(Some(2), method, Some(params.json()));
        if revision.is_modern() {
            let schema = self.item.input_schema().filter(|_| self.item.summary.kind == ItemKind::Tool);
            let marked = schema.map(|schema| mcp_headers::for_arguments(schema.json(), self.arguments));
            let mirrored =
                mcp_headers::for_message(method, params.json()).into_iter().chain(marked.into_iter().flatten());
            more.extend(mirrored.map(|(name, value)| header(&own((&name, &value)))));
            return Ok(line.finish(post(&more, call)));
        }
        let greeting =
            JsonBuf::from(json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client() }));
        let open = post(&["-D - -o /dev/null".into()], frame(Some(1), "initialize", Some(greeting.json())));
        more.push(r#"-H "mcp-session-id: $session""#.into());
        let steps = [
            format!("session=$({open} |\n  tr -d '\\r' | awk 'tolower($1) == \"mcp-session-id:\" {{ print $2 }}')"),
            post(&more, frame(None, "notifications/initialized", None)),
            post(&more, call),
        ];
        Ok(line.finish(steps.join(" &&\n")))
    }

    fn meta(&self) -> Object {
        let standing = self.profile.client.request_meta.as_deref().and_then(Json::leading);
        standing
            .into_iter()
            .chain(self.options.meta.as_ref().map(JsonBuf::json))
            .map(Object::of)
            .fold(Object::new(), Object::merged)
    }

    fn params(&self, revision: Revision) -> Result<JsonBuf> {
        let mut params = arguments::params(self.item.summary.kind, &self.item.address(), self.arguments)?;
        let terms = JsonBuf::from(json!({
            "io.modelcontextprotocol/protocolVersion": revision,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": client(),
        }));
        let meta = if revision.is_modern() { Object::of(terms.json()).merged(self.meta()) } else { self.meta() };
        if !meta.is_empty() {
            params = params.with("_meta", meta.build().json());
        }
        if !revision.is_modern() && (self.options.as_task || self.item.task_support().as_deref() == Some("required")) {
            params = params.with("task", Json::EMPTY_OBJECT);
        }
        Ok(params.build())
    }
}

fn client() -> serde_json::Value {
    json!({ "name": "curl", "version": "0" })
}

fn frame(id: Option<u32>, method: &str, params: Option<Json<'_>>) -> JsonBuf {
    let id = id.map(|id| JsonBuf::from(json!(id)));
    let frame = Object::new().with_string("jsonrpc", "2.0");
    let frame = id.iter().fold(frame, |frame, id| frame.with("id", id.json())).with_string("method", method);
    params.into_iter().fold(frame, |frame, params| frame.with("params", params)).build()
}

fn header(text: &str) -> String {
    format!("-H {}", quote(text))
}

fn with_json(command: &str, flag: &str, stdin: &str, json: Json<'_>) -> String {
    match quote_json(json) {
        long if long.len() > LONGEST_ARGUMENT => format!("printf %s {long} | {command} {flag} {stdin}"),
        short => format!("{command} {flag} {short}"),
    }
}

/// Control codes are escaped the JSON way, since a terminal would act on them before the shell sees the quotes.
fn quote_json(json: Json<'_>) -> String {
    quote(&printable(&json.compact()))
}

fn is_one_line(text: &str) -> bool {
    printable(text) == text && !text.contains(['\n', '\t'])
}

fn quote(text: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into()
}

/// A flag and its value, joined where the value would be taken for a flag.
pub(super) fn option(flag: &str, value: &str) -> Vec<String> {
    if value.starts_with('-') { vec![format!("{flag}={value}")] } else { vec![flag.into(), value.into()] }
}

/// The words with which Merak's commands name a server.
pub(super) fn target(name: &str, profile: &Profile, is_saved: bool) -> Vec<String> {
    if is_saved {
        return option("--server", name);
    }
    let (client, network) = (&profile.client, &profile.network);
    let single = [
        ("--url", profile.url.clone()),
        ("--cwd", profile.cwd.clone()),
        ("--transport", profile.transport.filter(|_| profile.url.is_some()).map(|kind| kind.to_string())),
        ("--protocol", profile.protocol.map(|revision| revision.to_string())),
        ("--timeout", profile.idle_timeout_secs.map(|seconds| seconds.to_string())),
        ("--total-timeout", profile.total_timeout_secs.map(|seconds| seconds.to_string())),
        ("--sampling-answer", client.sampling_answer.clone()),
        ("--ca-file", network.ca_file.clone()),
        ("--client-cert", network.client_cert_file.clone()),
        ("--client-key", network.client_key_file.clone()),
        ("--client-id", profile.oauth.client_id.clone()),
        ("--client-secret", profile.oauth.client_secret.clone()),
        ("--proxy", network.proxy.clone()),
    ];
    let options = (single.into_iter().filter_map(|(flag, value)| Some((flag, value?))))
        .chain(profile.headers.iter().map(|(name, value)| ("--header", format!("{name}: {value}"))))
        .chain(profile.env.iter().map(|(name, value)| ("--env", format!("{name}={value}"))))
        .chain(client.roots.iter().map(|(Root::Place(uri) | Root::Named { uri, .. })| ("--root", uri.clone())))
        .chain(client.without.iter().map(|capability| ("--without", capability.to_string())));
    let command =
        profile.command.iter().flat_map(|command| ["--", command]).chain(profile.args.iter().map(String::as_str));
    let switches = profile.no_get_stream.then_some("--no-get-stream").into_iter();
    options.flat_map(|(flag, value)| option(flag, &value)).chain(switches.chain(command).map(Into::into)).collect()
}

fn network_options(profile: &Profile) -> Vec<[String; 2]> {
    let network = &profile.network;
    let proxy = network.proxy.clone().map(|proxy| if proxy == "none" { String::new() } else { proxy });
    let files =
        [("--cacert", &network.ca_file), ("--cert", &network.client_cert_file), ("--key", &network.client_key_file)];
    files
        .into_iter()
        .chain([("--proxy", &proxy)])
        .filter_map(|(flag, value)| Some([flag.into(), value.clone()?]))
        .collect()
}

/// Spells a profile's texts as shell words, and gathers the variables that they need.
pub(super) struct Line<'a> {
    profile: &'a Profile,
    variables: IndexSet<String>,
}

impl<'a> Line<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, variables: IndexSet::new() }
    }

    pub fn word(&mut self, text: &str) -> String {
        let spell = |piece| match piece {
            Piece::Text(text) => quote(text),
            Piece::File(path) => match path.strip_prefix("~/") {
                Some(rest) => format!("\"$(cat ~/{})\"", quote(rest)),
                None => format!("\"$(cat -- {})\"", quote(path)),
            },
            Piece::Variable { name, fallback: Some(fallback) } => {
                quote(&super::variables::variable(name).unwrap_or_else(|| fallback.into()))
            }
            Piece::Blank(name) | Piece::Variable { name, .. } => {
                let name = if super::variables::is_name(name) { name.into() } else { variable_name(name) };
                // With ":?" the shell stops and names a variable that is not set.
                let spelled = format!("\"${{{name}:?}}\"");
                self.variables.insert(name);
                spelled
            }
        };
        if text.is_empty() { quote("") } else { self.profile.pieces(text).into_iter().map(spell).collect() }
    }

    pub fn words(&mut self, words: &[String]) -> String {
        words.iter().map(|word| self.word(word)).collect::<Vec<_>>().join(" ")
    }

    fn finish(self, text: String) -> CallText {
        CallText { text, variables: self.variables.into_iter().collect() }
    }
}

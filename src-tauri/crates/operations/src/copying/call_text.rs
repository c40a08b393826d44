//! A call as text: a `merak` command for the user's shell, or curl for a POSIX one. Secrets become variables.

use merak_base::{Failure, Result};
use merak_client::catalog::{Item, ItemKind, arguments, template};
use merak_client::{CallOptions, Handshake};
use merak_profiles::hosts::shell_words::{Line, target};
use merak_profiles::hosts::{Shell, variable_name};
use merak_profiles::{Profile, TransportKind, Vault};
use merak_wire::json::{JsonBuf, Object, ascii_only};
use merak_wire::mask::markers;
use merak_wire::text::printable;
use merak_wire::{Json, Revision, mcp_headers};
use serde::Serialize;
use serde_json::json;
use ts_rs::TS;

/// Linux refuses an argument of 128 KiB, so longer JSON goes through stdin.
const LONGEST_ARGUMENT: usize = 100_000;

pub struct CopiedCall<'a> {
    pub server: &'a str,
    pub profile: &'a Profile,
    pub item: &'a Item,
    /// With markers for its secrets. `merak` fills those in itself, and for curl they become variables.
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
        self.as_merak_waiting(is_saved, vault, None)
    }

    pub(crate) fn as_merak_waiting(&self, is_saved: bool, vault: &Vault, seconds: Option<u32>) -> Result<CallText> {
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
        let shell = Shell::of_user();
        let mut line = Line::new(&profile, shell);
        let mut text = format!("merak {verb} {}", line.data(&self.markers_as_blanks(&address)));
        if verb != "read" && self.arguments.compact() != "{}" {
            let json = one_line(self.arguments);
            text = match shell {
                Shell::Posix => with_json(&text, "--args", "-", &shell.quote(&json)),
                // The PowerShell that comes with Windows drops quotes from an argument, and all but ASCII from a pipe.
                Shell::PowerShell => format!("{} | {text} --args -", shell.quote(&ascii_only(&json))),
            };
        }
        if self.options.as_task && kind == ItemKind::Tool {
            text += " --task";
        }
        text.extend(seconds.map(|seconds| format!(" --wait {seconds}")));
        if self.options.meta.is_some() || (!is_saved && !self.meta(&profile).is_empty()) {
            text += &format!(" --meta {}", line.data(&one_line(self.meta(&profile).build().json())));
        }
        text += &format!(" {}", line.words(&target(self.server, &profile, is_saved)));
        Ok(CallText { text: line.guarded(&text), variables: line.into_variables() })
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
        let mut line = Line::new(&profile, Shell::Posix);
        let mut common = vec![format!("curl -sS --globoff {}", line.word(&url))];
        common.extend(network_options(&profile).iter().map(|words| line.words(words)));
        common.extend(["content-type: application/json", "accept: application/json, text/event-stream"].map(header));
        // To curl, a name with a colon and no value means "leave this header out".
        let own = |(name, value): (&String, &String)| {
            if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") }
        };
        common.extend(profile.headers.iter().map(|pair| format!("-H {}", line.word(&own(pair)))));
        let post = |line: &mut Line<'_>, more: &[String], frame: JsonBuf| {
            let command = common.iter().chain(more).map(String::as_str).collect::<Vec<_>>().join(" \\\n  ");
            let body = line.data(&self.markers_as_blanks(&one_line(frame.json())));
            with_json(&format!("{command} \\\n "), "--data-binary", "@-", &body)
        };

        let revision = handshake.revision.parse().unwrap_or(Revision::LATEST_LEGACY);
        let (method, params) = (self.item.summary.kind.words().use_method, self.params(&profile, revision)?);
        let version = revision.has_version_header().then(|| header(&format!("mcp-protocol-version: {revision}")));
        let mut more: Vec<_> = version.into_iter().collect();
        let call = frame(Some(2), method, Some(params.json()));
        if revision.is_modern() {
            let schema = self.item.input_schema().filter(|_| self.item.summary.kind == ItemKind::Tool);
            let marked = schema.map(|schema| mcp_headers::for_arguments(schema.json(), self.arguments));
            let mirrored =
                mcp_headers::for_message(method, params.json()).into_iter().chain(marked.into_iter().flatten());
            let mirrored = mirrored.map(|(name, value)| self.markers_as_blanks(&own((&name, &value))));
            more.extend(mirrored.map(|text| format!("-H {}", line.data(&text))));
            return Ok(CallText { text: post(&mut line, &more, call), variables: line.into_variables() });
        }
        let greeting =
            JsonBuf::from(json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client() }));
        let open = post(&mut line, &["-D - -o /dev/null".into()], frame(Some(1), "initialize", Some(greeting.json())));
        more.push(r#"-H "mcp-session-id: $session""#.into());
        let steps = [
            format!("session=$({open} |\n  tr -d '\\r' | awk 'tolower($1) == \"mcp-session-id:\" {{ print $2 }}')"),
            post(&mut line, &more, frame(None, "notifications/initialized", None)),
            post(&mut line, &more, call),
        ];
        Ok(CallText { text: steps.join(" &&\n"), variables: line.into_variables() })
    }

    /// A marker may also stand for a number, or be escaped as part of a template's URI.
    fn markers_as_blanks(&self, text: &str) -> String {
        let meta = self.options.meta.as_ref().map_or("", |meta| meta.json().text());
        let names = [self.arguments.text(), meta].into_iter().flat_map(markers).map(|marker| marker.name);
        names.fold(text.into(), |text, name| {
            let blank = format!("${{blank:{}}}", variable_name(&name));
            let forms = [
                format!("[masked:{name}]"),
                format!("\"[masked:{name} as number]\""),
                format!("%5Bmasked%3A{name}%5D"),
            ];
            forms.iter().fold(text, |text, form| text.replace(form, &blank))
        })
    }

    fn meta(&self, blanked: &Profile) -> Object {
        let standing = blanked.client.request_meta.as_deref().and_then(Json::leading);
        standing
            .into_iter()
            .chain(self.options.meta.as_ref().map(JsonBuf::json))
            .map(Object::of)
            .fold(Object::new(), Object::merged)
    }

    fn params(&self, blanked: &Profile, revision: Revision) -> Result<JsonBuf> {
        let mut params = arguments::params(self.item.summary.kind, &self.item.address(), self.arguments)?;
        let terms = JsonBuf::from(json!({
            "io.modelcontextprotocol/protocolVersion": revision,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": client(),
        }));
        let meta =
            if revision.is_modern() { Object::of(terms.json()).merged(self.meta(blanked)) } else { self.meta(blanked) };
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
    format!("-H {}", Shell::Posix.quote(text))
}

fn with_json(command: &str, flag: &str, stdin: &str, quoted: &str) -> String {
    if quoted.len() > LONGEST_ARGUMENT {
        format!("printf %s {quoted} | {command} {flag} {stdin}")
    } else {
        format!("{command} {flag} {quoted}")
    }
}

/// Control codes are escaped the JSON way, since a terminal would act on them before the shell sees the quotes.
fn one_line(json: Json<'_>) -> String {
    printable(&json.compact()).into_owned()
}

fn is_one_line(text: &str) -> bool {
    printable(text) == text && !text.contains(['\n', '\t'])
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

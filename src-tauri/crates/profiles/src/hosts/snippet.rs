//! A profile written out for a host's config, without its secrets.

use indexmap::{IndexMap, IndexSet};
use merak_base::{Failure, FailureCode, Result};
use merak_wire::Revision;
use serde::Serialize;
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::Host;
use super::blanks::{Piece, variable_name};
use super::inputs::path_for_vs_code;
use crate::profile::{Profile, TransportKind, Vault};

#[derive(Debug, Serialize, TS)]
pub struct Snippet {
    pub text: String,
    /// The files that it can go into.
    pub places: Vec<String>,
    /// A command that has to run while the host uses it.
    pub run: Option<String>,
    /// What is left to do, and what the host cannot take over.
    pub notes: Vec<String>,
}

impl Snippet {
    /// `merak` is the path of the command line, which a bundled server needs.
    pub fn of(name: &str, profile: &Profile, host: Host, vault: &Vault, merak: &str) -> Result<Self> {
        if !Host::WITH_SNIPPETS.contains(&host) {
            return Err(Failure::usage(format!(
                "Merak reads the configs of {}, and does not write them",
                host.title()
            )));
        }
        let mut profile = profile.with_blanks(name, vault)?;
        profile.command = profile.command.map(|command| if command == "merak" { merak.into() } else { command });
        let mut writer = Writer {
            host,
            server: name,
            profile: &profile,
            inputs: IndexSet::new(),
            variables: IndexSet::new(),
            placeholders: IndexSet::new(),
            notes: Vec::new(),
        };
        let mut entry = match &profile.url {
            Some(url) if host == Host::ClaudeDesktop => writer.bridge(url),
            Some(url) => writer.remote(url),
            None => writer.process(),
        };
        if profile.url.is_some() && profile.has_command() {
            writer.notes.push("A host does not start an HTTP server, so run its command yourself.".into());
        }
        writer.time_limit(&mut entry);
        // Left to itself the Inspector speaks only the legacy era.
        if host == Host::Inspector && !profile.no_probe && profile.protocol.is_none_or(Revision::is_modern) {
            entry.insert("protocolEra".into(), if profile.protocol.is_some() { "modern" } else { "auto" }.into());
        }
        entry.retain(|_, value| !value.is_null() && *value != json!([]) && *value != json!({}));
        writer.finish(entry)
    }
}

/// The words that run the rest of a command line in `folder`.
fn change_of_folder(folder: &str) -> Vec<&str> {
    if cfg!(windows) {
        vec!["cmd", "/d", "/c", "cd", "/d", folder, "&&"]
    } else {
        vec!["sh", "-c", r#"cd "$0" && exec "$@""#, folder]
    }
}

struct Writer<'a> {
    host: Host,
    server: &'a str,
    profile: &'a Profile,
    /// The blanks, by how the host gets them filled.
    inputs: IndexSet<String>,
    variables: IndexSet<String>,
    placeholders: IndexSet<String>,
    notes: Vec<String>,
}

type Fields = Map<String, Value>;

impl Writer<'_> {
    fn text(&mut self, text: &str) -> String {
        self.profile.pieces(text).into_iter().map(|piece| self.piece(piece)).collect()
    }

    fn piece(&mut self, piece: Piece<'_>) -> String {
        use Host::*;
        match (piece, self.host) {
            (Piece::Text(text), _) => text.into(),
            (Piece::File(path), Windsurf) => format!("${{file:{path}}}"),
            (Piece::File(path), _) => self.piece(Piece::Blank(&variable_name(path))),
            (Piece::Variable { name, fallback: Some(rest) }, ClaudeCode | Gemini) => format!("${{{name}:-{rest}}}"),
            (Piece::Variable { fallback: Some(fallback), .. }, _) => fallback.into(),
            (Piece::Blank(name), VsCode) => {
                self.inputs.insert(name.into());
                format!("${{input:{name}}}")
            }
            (Piece::Blank(name) | Piece::Variable { name, .. }, ClaudeDesktop | Zed | Codex | Inspector) => {
                self.placeholders.insert(format!("<{name}>"));
                format!("<{name}>")
            }
            (Piece::Blank(name) | Piece::Variable { name, .. }, host) => {
                self.variables.insert(name.into());
                format!("${{{}{name}}}", if matches!(host, ClaudeCode | Gemini) { "" } else { "env:" })
            }
        }
    }

    /// Codex has no references, but keys that name the variable behind a whole value.
    fn codex_variable(&mut self, text: &str, wanted: Option<&str>) -> Option<String> {
        let (&[Piece::Blank(name)] | &[Piece::Variable { name, fallback: None }]) =
            self.profile.pieces(text).as_slice()
        else {
            return None;
        };
        let fits = self.host == Host::Codex && wanted.is_none_or(|wanted| wanted == name);
        fits.then(|| self.variables.replace(name.into())).map(|_| name.into())
    }

    fn process(&mut self) -> Fields {
        let (profile, host, mut entry) = (self.profile, self.host, Fields::new());
        if matches!(host, Host::ClaudeCode | Host::VsCode | Host::Inspector) {
            entry.insert("type".into(), "stdio".into());
        }
        let mut words: Vec<_> = profile.command.iter().chain(&profile.args).map(|word| self.text(word)).collect();
        let mut folder = profile.cwd.as_deref().map(|folder| self.text(folder));
        if let Some(folder) = folder.take_if(|_| host.ignores_folder()) {
            words.splice(..0, change_of_folder(&folder).into_iter().map(String::from));
            let lack = format!("{} has no setting for the working folder", host.title());
            self.notes.push(format!("{lack}, so a shell changes to {folder} first."));
        }
        entry.insert("command".into(), words.first().cloned().into());
        entry.insert("args".into(), words.into_iter().skip(1).collect());
        entry.insert("cwd".into(), folder.into());
        let (mut env, mut passed) = (Fields::new(), Vec::new());
        for (name, value) in &profile.env {
            let value = if host == Host::VsCode { path_for_vs_code(name, value) } else { value };
            match self.codex_variable(value, Some(name)) {
                Some(name) => passed.push(name),
                None => drop(env.insert(name.clone(), self.text(value).into())),
            }
        }
        for name in profile.inherited.pass_env.iter().filter(|name| !profile.env.contains_key(*name)) {
            if host == Host::Codex {
                passed.push(name.clone());
            } else {
                env.insert(name.clone(), self.piece(Piece::Variable { name, fallback: None }).into());
            }
        }
        entry.extend([("env".into(), env.into()), ("env_vars".into(), passed.into())]);
        match (&profile.inherited.env_file, host) {
            (Some(file), Host::Cursor | Host::VsCode) => drop(entry.insert("envFile".into(), self.text(file).into())),
            (Some(file), _) => self.notes.push(format!("{} does not read the variables in {file}.", host.title())),
            (None, _) => {}
        }
        entry
    }

    fn remote(&mut self, url: &str) -> Fields {
        let (host, mut entry) = (self.host, Fields::new());
        let is_sse = self.profile.transport == Some(TransportKind::Sse);
        if matches!(host, Host::ClaudeCode | Host::VsCode | Host::Gemini | Host::Inspector) {
            entry.insert("type".into(), if is_sse { "sse" } else { "http" }.into());
        }
        if is_sse && host == Host::Codex {
            self.notes.push("Codex speaks Streamable HTTP only, and this server speaks HTTP+SSE.".into());
        }
        entry.insert(if host == Host::Windsurf { "serverUrl" } else { "url" }.into(), self.text(url).into());
        let (mut headers, mut from_variables) = (Fields::new(), Fields::new());
        for (name, value) in &self.profile.headers {
            let token = value.strip_prefix("Bearer ").filter(|_| name.eq_ignore_ascii_case("authorization"));
            if let Some(variable) = token.and_then(|token| self.codex_variable(token, None)) {
                entry.insert("bearer_token_env_var".into(), variable.into());
            } else if let Some(variable) = self.codex_variable(value, None) {
                from_variables.insert(name.clone(), variable.into());
            } else {
                headers.insert(name.clone(), self.text(value).into());
            }
        }
        entry.insert(if host == Host::Codex { "http_headers" } else { "headers" }.into(), headers.into());
        entry.insert("env_http_headers".into(), from_variables.into());
        self.oauth(&mut entry);
        entry
    }

    fn oauth(&mut self, entry: &mut Fields) {
        let Some(id) = self.profile.oauth.client_id.as_deref().map(|id| self.text(id)) else { return };
        let (key, settings) = match self.host {
            Host::Cursor => ("auth", json!({ "CLIENT_ID": id })),
            Host::Codex => ("oauth", json!({ "client_id": id })),
            Host::Windsurf | Host::Zed => return self.notes.push("The OAuth client's id is left out.".into()),
            _ => ("oauth", json!({ "clientId": id })),
        };
        entry.insert(key.into(), settings);
        self.notes.push("Of the OAuth settings, only the client's id is given.".into());
    }

    /// Claude Desktop's file holds commands only.
    fn bridge(&mut self, url: &str) -> Fields {
        let mut args = vec!["-y".into(), "mcp-remote".into(), self.text(url)];
        for (name, value) in &self.profile.headers {
            args.extend(["--header".into(), format!("{name}: {}", self.text(value))]);
        }
        self.notes.push("Claude Desktop's file holds only commands, so this goes through mcp-remote from npm.".into());
        Fields::from_iter([("command".into(), "npx".into()), ("args".into(), args.into())])
    }

    fn time_limit(&self, entry: &mut Fields) {
        if self.host == Host::Codex {
            entry.insert("startup_timeout_sec".into(), self.profile.start_timeout_secs.into());
        }
        let in_milliseconds = |seconds: f64| json!((seconds * 1000.0).round() as u64);
        if self.host == Host::Inspector {
            entry.insert("connectionTimeout".into(), self.profile.start_timeout_secs.map(in_milliseconds).into());
        }
        let Some(seconds) = self.profile.idle_timeout_secs else { return };
        let milliseconds = in_milliseconds(seconds);
        entry.extend(match self.host {
            Host::ClaudeCode | Host::Gemini => Some(("timeout".into(), milliseconds)),
            Host::Inspector => Some(("requestTimeout".into(), milliseconds)),
            Host::Codex => Some(("tool_timeout_sec".into(), seconds.into())),
            _ => None,
        });
    }

    fn finish(mut self, entry: Fields) -> Result<Snippet> {
        let (host, mut config) = (self.host, IndexMap::new());
        if !self.inputs.is_empty() {
            let input = |id| json!({ "id": id, "type": "promptString", "description": id, "password": true });
            config.insert("inputs", self.inputs.iter().map(input).collect::<Value>());
        }
        config.insert(host.table(), json!({ self.server: entry }));
        let text = match host {
            Host::Codex => toml::to_string(&config).map_err(|error| error.to_string()),
            _ => serde_json::to_string_pretty(&config).map_err(|error| error.to_string()),
        };
        let text = text.map_err(|error| Failure::new(FailureCode::Internal, error))?;
        self.variables.shift_remove("PATH");
        let list = |names: &IndexSet<String>| names.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let todo = [
            (&self.inputs, format!("VS Code asks for {} at the first start.", list(&self.inputs))),
            (&self.variables, format!("Set {} where {} is started.", list(&self.variables), host.title())),
            (&self.placeholders, format!("Replace {} before use.", list(&self.placeholders))),
        ];
        self.notes.splice(..0, todo.into_iter().filter(|(names, _)| !names.is_empty()).map(|(_, note)| note));
        let places = host
            .user_file()
            .map(|file| file.display().to_string())
            .into_iter()
            .chain(host.project_file().map(Into::into));
        Ok(Snippet { text: text.trim_end().into(), places: places.collect(), run: None, notes: self.notes })
    }
}

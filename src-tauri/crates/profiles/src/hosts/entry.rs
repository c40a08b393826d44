//! One server of a host's config, turned into a profile.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use merak_base::Result;
use merak_wire::Revision;

use super::inputs::Scope;
use super::tree::{Node, Value};
use super::{Entry, Host, command_line, places};
use crate::profile::{LONGEST_TIMEOUT_SECS, Profile, TransportKind};

const ADDRESS_KEYS: [&str; 3] = ["httpUrl", "serverUrl", "url"];
/// These say nothing about how a server is reached, or hold in Merak anyway.
const IGNORED_KEYS: [&str; 6] = ["description", "disabled", "enabled", "name", "settings", "source"];

/// Merak's OAuth options, and where hosts write them.
const OAUTH_KEYS: [(&str, &[&[&str]]); 6] = [
    ("clientId", &[&["oauth", "clientId"], &["oauth", "client_id"], &["auth", "CLIENT_ID"]]),
    ("clientSecret", &[&["oauth", "clientSecret"], &["oauth", "client_secret"], &["auth", "CLIENT_SECRET"]]),
    ("scopes", &[&["oauth", "scopes"], &["oauth", "scope"], &["auth", "scopes"], &["scopes"]]),
    ("callbackPort", &[&["oauth", "callbackPort"], &["oauth", "callback_port"]]),
    ("redirectUri", &[&["oauth", "redirectUri"], &["oauth", "redirect_uri"]]),
    ("enabled", &[&["oauth", "enabled"]]),
];

pub(super) fn looks_like_one(node: &Node) -> bool {
    let has_text = |node: &Node, key: &str| node.text_of(key).is_some();
    node.get("command").is_some_and(|command| !command.is_table() || has_text(command, "path"))
        || ADDRESS_KEYS.iter().any(|key| has_text(node, key))
}

pub(super) fn read(name: Option<&str>, node: &Node, scope: &Scope<'_>) -> Entry {
    let node = &{
        let mut flat = node.clone();
        flat.lift("transport");
        if flat.get("type").is_none() {
            flat.rename("transportType", "type");
        }
        flat
    };
    let mut reader = Reader {
        node,
        host: scope.host,
        is_host_sure: scope.is_host_sure,
        project: scope.project.as_deref(),
        used: HashSet::from(IGNORED_KEYS),
        notes: Vec::new(),
    };
    let mut inputs = Vec::new();
    let profile = reader.profile().and_then(|mut profile| {
        let settled = scope.settle(&mut profile, &mut reader.notes);
        inputs = settled.map_err(|failure| merak_base::Failure { fix: failure.fix.clone(), ..node.fault(failure) })?;
        Ok(profile)
    });
    let name = name.map(Into::into).or_else(|| profile.as_ref().ok().map(Profile::suggested_name));
    let notes = if profile.is_ok() { reader.finish() } else { Vec::new() };
    let (fixed_secrets, inputs) = inputs.into_iter().partition(|input| input.is_fixed);
    Entry { name: name.unwrap_or_else(|| "server".into()), line: node.line, profile, inputs, fixed_secrets, notes }
}

pub(super) fn switched_off_in(host: Host) -> String {
    format!("It is switched off in {}.", host.title())
}

struct Reader<'a> {
    node: &'a Node,
    host: Host,
    is_host_sure: bool,
    project: Option<&'a Path>,
    used: HashSet<&'static str>,
    notes: Vec<String>,
}

impl<'a> Reader<'a> {
    fn profile(&mut self) -> Result<Profile> {
        if !self.node.is_table() {
            return Err(self.node.fault("a server must be an object with a command or a URL"));
        }
        let mut profile = Profile::default();
        let address = ADDRESS_KEYS.into_iter().find_map(|key| Some((key, self.node.get(key)?)));
        // Beside a type, the other one is left over from an earlier setting.
        let is_local = self.node.text_of("type").map(|kind| ["stdio", "local"].contains(&&*kind.to_lowercase()));
        let (command, address) = match (self.node.get("command"), address, is_local) {
            (command @ Some(_), _, Some(true)) => (command, None),
            (_, address @ Some(_), Some(false)) => (None, address),
            (command, address, _) => (command, address),
        };
        self.used.extend(command.map(|_| "command").into_iter().chain(address.map(|(key, _)| key)));
        match (command, address) {
            (Some(command), Some((key, _))) => return Err(command.fault(format!("it has both a command and a {key}"))),
            (Some(command), None) => self.read_process(command, &mut profile)?,
            (None, Some((key, address))) => self.read_remote(key, address, &mut profile)?,
            (None, None) if self.host == Host::Zed => {
                return Err(self.node.fault("it has no command or URL, so a Zed extension must provide it"));
            }
            (None, None) => return Err(self.node.fault("it has no command or URL")),
        }
        self.read_type(&mut profile)?;
        self.read_time_limits(&mut profile)?;
        self.read_client(&mut profile)?;
        Ok(profile)
    }

    fn take(&mut self, key: &'static str) -> Option<&'a Node> {
        self.used.insert(key);
        self.node.get(key)
    }

    fn take_text(&mut self, key: &'static str) -> Result<Option<String>> {
        Ok(self.take(key).map(|node| text(node, key)).transpose()?.filter(|text| !text.is_empty()))
    }

    fn read_process(&mut self, command: &Node, profile: &mut Profile) -> Result<()> {
        let (program, args, env) = match command.get("path") {
            // Zed's first shape.
            Some(path) => (path, command.get("args"), command.get("env")),
            None => (command, self.take("args"), self.take("env")),
        };
        profile.command = Some(path_text(program, "command")?);
        profile.args = match args.map(|args| (args, &args.value)) {
            Some((_, Value::List(items))) => {
                items.iter().map(|item| path_text(item, "each of args")).collect::<Result<_>>()?
            }
            Some((args, _)) => return Err(args.fault("args must be a list, with one string for each argument")),
            None => Vec::new(),
        };
        self.split_command(profile).map_err(|failure| program.fault(failure))?;
        profile.env = pairs(env, "env")?;
        profile.cwd = self.take_text("cwd")?;
        if profile.cwd.is_some() && self.host.ignores_folder() {
            let host = self.host.title();
            self.notes.push(format!("{host} ignores cwd. Merak uses it, so the server may start here and not there."));
        }
        profile.inherited.env_file = self.take_text("envFile")?;
        let passed = self.take("env_vars").map(Node::items).unwrap_or_default().iter();
        profile.inherited.pass_env =
            passed.filter_map(|item| item.text().or(item.text_of("name"))).map(Into::into).collect();
        Ok(())
    }

    /// Cursor takes a whole command line, and its install links write one. Text from an unknown place may be such an entry.
    fn split_command(&mut self, profile: &mut Profile) -> Result<()> {
        let line = profile.command.clone().unwrap_or_default();
        let Some((first, _)) = line.trim().split_once(' ') else { return Ok(()) };
        if self.is_host_sure && self.host != Host::Cursor {
            return Ok(());
        }
        let is_file = |path: &str| match path.strip_prefix("${userHome}/") {
            Some(rest) => places::home().join(rest).is_file(),
            None => {
                self.project.unwrap_or(Path::new("")).join(path.trim_start_matches("${workspaceFolder}/")).is_file()
            }
        };
        // The space may be part of a path, as in C:\Program Files, or of a reference's default.
        if first.contains(['/', '\\', '{']) && !first.starts_with('"') && !is_file(first) {
            if !is_file(&line) {
                self.notes.push("Its command has a space and is taken for one path. Arguments belong in args.".into());
            }
            return Ok(());
        }
        let mut words = command_line::split(&line)?.into_iter();
        profile.command = words.next();
        profile.args.splice(..0, words);
        if self.host != Host::Cursor {
            self.notes.push("Its command holds arguments. Merak splits it as Cursor does; other hosts may not.".into());
        }
        Ok(())
    }

    fn read_remote(&mut self, key: &str, address: &Node, profile: &mut Profile) -> Result<()> {
        profile.url = Some(text(address, key)?);
        profile.transport = (key == "httpUrl" || self.host == Host::Codex).then_some(TransportKind::Http);
        profile.headers = pairs(self.take("headers"), "headers")?;
        profile.headers.extend(pairs(self.take("http_headers"), "http_headers")?);
        for (header, variable) in pairs(self.take("env_http_headers"), "env_http_headers")? {
            profile.headers.insert(header, format!("${{env:{variable}}}"));
        }
        if let Some(variable) = self.take_text("bearer_token_env_var")? {
            profile.headers.insert("Authorization".into(), format!("Bearer ${{env:{variable}}}"));
        }
        self.used.extend(["oauth", "auth", "scopes"]);
        let mut oauth = serde_json::Map::new();
        for (key, paths) in OAUTH_KEYS {
            let found = paths.iter().find_map(|path| self.node.at(path));
            // An id or a secret of digits alone is often left without quotes.
            let as_text = found.and_then(Node::text).filter(|_| matches!(key, "clientId" | "clientSecret"));
            let value = as_text.map(Into::into).or_else(|| serde_json::from_str(&found?.json()).ok());
            oauth.extend(value.map(|value| (key.into(), value)));
        }
        profile.oauth = serde_json::from_value(oauth.into())
            .map_err(|error| self.node.fault(format!("its OAuth settings cannot be used: {error}")))?;
        Ok(())
    }

    fn read_type(&mut self, profile: &mut Profile) -> Result<()> {
        let Some(node) = self.take("type") else { return Ok(()) };
        let (kind, is_remote) = (text(node, "type")?, profile.url.is_some());
        match kind.to_lowercase().replace(['-', '_'], "").as_str() {
            "stdio" | "local" if !is_remote => {}
            "remote" if is_remote => {}
            // VS Code tries HTTP and then SSE whichever is named, as Merak does with neither.
            "http" | "sse" if is_remote && self.host == Host::VsCode => {}
            "http" | "streamable" | "streamablehttp" if is_remote => profile.transport = Some(TransportKind::Http),
            "sse" if is_remote => profile.transport = profile.transport.or(Some(TransportKind::Sse)),
            "stdio" | "local" => return Err(node.fault(format!("type {kind:?} needs a command, not a URL"))),
            "http" | "streamable" | "streamablehttp" | "sse" | "remote" => {
                return Err(node.fault(format!("type {kind:?} needs a URL")));
            }
            _ => return Err(node.fault(format!("Merak speaks stdio, http and sse, not type {kind:?}"))),
        }
        Ok(())
    }

    fn read_time_limits(&mut self, profile: &mut Profile) -> Result<()> {
        let in_seconds = self.take_seconds("startup_timeout_sec", 1.0)?;
        let start_key = if self.host == Host::Inspector { "connectionTimeout" } else { "startup_timeout_ms" };
        profile.start_timeout_secs = in_seconds.or(self.take_seconds(start_key, 1000.0)?);
        // The Inspector then waits without end, where other hosts fall back on their default.
        if self.host == Host::Inspector && self.node.text_of(start_key) == Some("0") {
            profile.start_timeout_secs = Some(LONGEST_TIMEOUT_SECS);
        }
        let (key, per_second) = match self.host {
            Host::ClaudeCode | Host::Gemini | Host::Opencode => ("timeout", 1000.0),
            Host::Cline | Host::Goose | Host::Zed => ("timeout", 1.0),
            Host::Inspector => ("requestTimeout", 1000.0),
            Host::Codex => ("tool_timeout_sec", 1.0),
            _ => return Ok(()),
        };
        let Some(seconds) = self.take_seconds(key, per_second)? else { return Ok(()) };
        let written = self.node.text_of(key).unwrap_or_default();
        if self.host == Host::Zed {
            self.notes.push(format!(
                "Its timeout of {written} is left out, since some versions of Zed count it in seconds and others in milliseconds."
            ));
        } else if !self.is_host_sure {
            self.notes.push(format!(
                "Its timeout of {written} is left out, since hosts count it in seconds or in milliseconds. Name the host to keep it."
            ));
        } else if key == "timeout" && seconds < 1.0 {
            self.notes.push(format!("The timeout of {} ms is too short to be meant, and was left out.", seconds * 1e3));
        } else {
            profile.idle_timeout_secs = Some(seconds);
        }
        Ok(())
    }

    /// Zero stands for no limit of its own.
    fn take_seconds(&mut self, key: &'static str, per_second: f64) -> Result<Option<f64>> {
        let Some(node) = self.take(key) else { return Ok(None) };
        let limit = node.text().and_then(|text| text.parse::<f64>().ok());
        let seconds = limit.ok_or_else(|| node.fault(format!("{key} must be a number")))? / per_second;
        Ok((seconds != 0.0).then_some(seconds))
    }

    fn read_client(&mut self, profile: &mut Profile) -> Result<()> {
        if self.host != Host::Inspector {
            return Ok(());
        }
        match self.take_text("protocolEra")?.as_deref() {
            Some("modern") => profile.protocol = Some(Revision::LATEST),
            Some("auto") => {}
            _ => profile.no_probe = true,
        }
        if let Some(roots) = self.take("roots") {
            profile.client.roots = serde_json::from_str(&roots.json())
                .map_err(|_| roots.fault("roots must be a list of objects with a uri"))?;
        }
        profile.client.request_meta = self.take("metadata").filter(|meta| !meta.members().is_empty()).map(Node::json);
        profile.no_get_stream = self.take_text("suppressNotificationStream")?.as_deref() == Some("true");
        Ok(())
    }

    fn finish(mut self) -> Vec<String> {
        let is_empty = |node: &Node| matches!(node.json().as_str(), "null" | "[]" | "{}");
        let unused = self.node.members().iter().filter(|(key, node)| !self.used.contains(&**key) && !is_empty(node));
        let keys: Vec<_> = unused.map(|(key, _)| key.as_str()).collect();
        self.notes.extend((!keys.is_empty()).then(|| format!("Merak does not use its {}.", keys.join(", "))));
        let is_off = self.node.is_true("disabled") || self.node.text_of("enabled") == Some("false");
        self.notes.extend(is_off.then(|| switched_off_in(self.host)));
        self.notes
    }
}

fn text(node: &Node, what: &str) -> Result<String> {
    node.text().map(Into::into).ok_or_else(|| node.fault(format!("{what} must be a string")))
}

/// `"C:\new\tmp"` is valid JSON, and holds a line end and a tab.
fn path_text(node: &Node, what: &str) -> Result<String> {
    let text = text(node, what)?;
    if matches!(text.as_bytes(), [drive, b':', next, ..] if drive.is_ascii_alphabetic() && next.is_ascii_control()) {
        return Err(node.fault(format!("the backslashes in the path {text:?} must be doubled")));
    }
    Ok(text)
}

/// A null takes a variable out in VS Code, so it sets none here.
fn pairs(node: Option<&Node>, what: &str) -> Result<IndexMap<String, String>> {
    if let Some(node) = node.filter(|node| !node.is_table()) {
        return Err(node.fault(format!("{what} must be an object of names and values")));
    }
    let members = node.map(Node::members).unwrap_or_default().iter();
    let given = members.filter(|(_, value)| !matches!(value.value, Value::Null));
    given.map(|(name, value)| Ok((name.clone(), text(value, &format!("{name} in {what}"))?))).collect()
}

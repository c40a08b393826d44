//! A host's config, or a pasted part of one, read into entries. Nothing is started or written.

use std::io::Read;
use std::path::{Path, PathBuf};

use merak_base::{Failure, Result};
use merak_wire::Json;

use super::inputs::{Input, Scope};
use super::tree::Node;
use super::{Host, dialects, entry, guess, places};
use crate::profile::Profile;

/// Claude Code keeps its history in the same file as its servers.
const LARGEST_MIB: u64 = 64;

const TABLES: [&[&str]; 6] = [
    &["mcpServers"],
    &["servers"],
    &["mcp", "servers"],
    &["settings", "mcp", "servers"],
    &["context_servers"],
    &["mcp_servers"],
];

#[derive(Debug)]
pub struct Config {
    pub host: Host,
    /// Neither the user nor the file's place named the host.
    pub is_guess: bool,
    pub notes: Vec<String>,
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub struct Entry {
    pub name: String,
    pub line: usize,
    /// Its inputs are still `${input:ID}`.
    pub profile: Result<Profile>,
    pub inputs: Vec<Input>,
    /// Inputs for which the file gives the value itself.
    pub(super) fixed_secrets: Vec<Input>,
    pub notes: Vec<String>,
}

impl Config {
    pub fn read(path: &Path, host: Option<Host>) -> Result<Self> {
        let unreadable = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::InvalidData => Failure::usage("it is not UTF-8 text").fix("Save it as UTF-8."),
            _ => Failure::usage(error.to_string()),
        };
        let path = std::path::absolute(path).map_err(unreadable)?;
        if path.extension().is_some_and(|extension| extension == "mcpb" || extension == "dxt") {
            return Err(Failure::usage("it is a ZIP archive").fix("Unpack it, and import the manifest.json in it."));
        }
        let mut bytes = Vec::new();
        let file = std::fs::File::open(&path).map_err(unreadable)?;
        file.take((LARGEST_MIB << 20) + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        check_size(bytes.len())?;
        let text = std::io::read_to_string(bytes.as_slice()).map_err(unreadable)?;
        Self::parse(&text, host.or_else(|| Host::of_path(&path)), Some(&path))
    }

    /// Takes a whole config, or what documentation prints: some entries, one entry, or either in a code fence.
    pub fn parse(text: &str, host: Option<Host>, path: Option<&Path>) -> Result<Self> {
        check_size(text.len())?;
        let text = without_fence(text.trim_start_matches('\u{feff}'));
        let extension = path.and_then(Path::extension).and_then(|extension| extension.to_str());
        let is_yaml = matches!(extension, Some("yaml" | "yml")) || is_yaml(&text);
        let is_toml = extension == Some("toml") || (!is_yaml && is_toml(&text));
        let root = match first_line(&text) {
            _ if is_yaml => Node::from_yaml(&text)?,
            _ if is_toml => Node::from_toml(&text)?,
            first if first.starts_with('"') => Node::from_json(&format!("{{{text}\n}}"))?,
            _ => Node::from_json(text.trim_end().trim_end_matches(','))?,
        };
        let host = host.or_else(|| guess::own_format(&root));
        let is_guess = host.is_none();
        let (host, is_host_sure) =
            host.or(is_toml.then_some(Host::Codex)).map_or_else(|| guess::host_of(&root), |host| (host, true));
        let is_strict =
            !is_yaml && !matches!(host, Host::VsCode | Host::Zed | Host::Gemini | Host::Codex | Host::Opencode);
        let refusal = Json::parse(&text).err().filter(|_| is_strict && !is_guess && path.is_some());
        let notes =
            refusal.map(|why| format!("{} may refuse this file, which is not plain JSON: {why}.", host.title()));
        let project = path.and_then(places::project_of);
        let scope = Scope { host, is_host_sure, root: &root, file: path, project, declared_inputs: Vec::new() };
        let entries = match dialects::rewrite(host, &root, path) {
            Some(servers) => servers.into_iter().map(|server| rewritten_entry(server, &scope)).collect(),
            None => entries(&root, scope)?,
        };
        Ok(Self { host, is_guess, notes: notes.into_iter().collect(), entries })
    }

    /// For a config that the user chose, where finding nothing is a mistake to point out.
    pub fn with_servers(self) -> Result<Self> {
        if self.entries.is_empty() {
            return Err(Failure::usage("it lists no servers")
                .fix("Merak looks under mcpServers, servers, context_servers, mcp_servers, mcp and extensions."));
        }
        Ok(self)
    }
}

fn check_size(bytes: usize) -> Result<()> {
    let too_large = || Failure::usage(format!("it is larger than the limit of {LARGEST_MIB} MiB"));
    (bytes as u64 <= LARGEST_MIB << 20).then_some(()).ok_or_else(too_large)
}

/// The fence's lines stay as empty ones, so that line numbers hold.
fn without_fence(text: &str) -> String {
    if !text.trim_start().starts_with("```") {
        return text.into();
    }
    text.lines().map(|line| if line.trim_start().starts_with("```") { "" } else { line }).collect::<Vec<_>>().join("\n")
}

fn first_line(text: &str) -> &str {
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with("//") && !line.starts_with('#');
    text.lines().map(str::trim).find(is_content).unwrap_or_default()
}

fn is_toml(text: &str) -> bool {
    let first = first_line(text);
    let is_key = |text: &str| text.starts_with(|first: char| first.is_ascii_alphabetic());
    first.strip_prefix('[').is_some_and(is_key) || (is_key(first) && first.contains('='))
}

fn is_yaml(text: &str) -> bool {
    let first = first_line(text);
    let key = first.split_once(": ").map(|(key, _)| key).or(first.strip_suffix(':'));
    let is_plain = |key: &str| key.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'));
    first == "---" || first.starts_with("- ") || key.is_some_and(is_plain)
}

fn rewritten_entry(server: dialects::Rewritten, scope: &Scope<'_>) -> Entry {
    let dialects::Rewritten { name, line, node, inputs, notes } = server;
    let scope = Scope { declared_inputs: inputs, ..scope.clone() };
    let mut entry = match node {
        Ok(node) => entry::read(name.as_deref(), &node, &scope),
        Err(failure) => {
            let name = name.unwrap_or_default();
            let (inputs, fixed_secrets) = Default::default();
            return Entry { name, line, profile: Err(failure), inputs, fixed_secrets, notes: Vec::new() };
        }
    };
    entry.notes.extend(notes);
    entry
}

fn entries(root: &Node, scope: Scope<'_>) -> Result<Vec<Entry>> {
    let mut tables = Vec::new();
    for path in TABLES {
        match root.at(path) {
            Some(table) if !table.is_table() => {
                return Err(table.fault(format!("{} must be an object of servers by name", path.join("."))));
            }
            table => tables.extend(table.map(|table| (table, root, scope.clone()))),
        }
    }
    // Claude Code files a project's own servers under its folder.
    for (folder, project) in root.get("projects").map(Node::members).unwrap_or_default() {
        let scope = Scope { project: Some(PathBuf::from(folder)), ..scope.clone() };
        tables.extend(project.get("mcpServers").map(|table| (table, project, scope)));
    }
    if tables.is_empty() && entry::looks_like_one(root) {
        return Ok(vec![entry::read(root.text_of("name"), root, &scope)]);
    }
    // A settings file has other objects with a command or a URL, so only a text of nothing but servers counts.
    let members = || root.members().iter().map(|(_, member)| member);
    if tables.is_empty() && members().all(Node::is_table) && members().any(entry::looks_like_one) {
        tables.push((root, root, scope));
    }
    let mut entries = Vec::new();
    for (table, parent, scope) in tables {
        for (name, node) in table.members() {
            let mut entry = entry::read(Some(name), node, &scope);
            let is_off = parent.lists(&["disabledMcpServers"], name) || parent.lists(&["mcp", "excluded"], name);
            entry.notes.extend(is_off.then(|| entry::switched_off_in(scope.host)));
            entries.push(entry);
        }
    }
    Ok(entries)
}

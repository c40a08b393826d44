//! Telling from a config's content whose it is, when its place does not say.

use super::Host;
use super::tree::Node;

/// What only one of the hosts that share the `mcpServers` shape writes, as it looks in compact JSON.
const SIGNS: [(Host, &[&str]); 5] = [
    (Host::VsCode, &["${input:"]),
    (Host::Windsurf, &["\"serverUrl\":", "${file:"]),
    (Host::Gemini, &["\"httpUrl\":", "\"trust\":", "\"includeTools\":", "\"excludeTools\":"]),
    (Host::Inspector, &["\"protocolEra\":", "\"requestTimeout\":", "\"connectionTimeout\":"]),
    (Host::Cursor, &["${env:", "${workspaceFolder", "${userHome}", "\"envFile\":"]),
];

pub(super) fn host_of(root: &Node) -> Host {
    let has = |path: &[&str]| root.at(path).is_some();
    if has(&["context_servers"]) {
        return Host::Zed;
    } else if has(&["mcp_servers"]) {
        return Host::Codex;
    } else if has(&["servers"]) || has(&["mcp", "servers"]) || has(&["settings", "mcp"]) {
        return Host::VsCode;
    }
    let text = root.get("mcpServers").unwrap_or(root).json();
    let signed = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| text.contains(sign))).map(|(host, _)| *host);
    let servers = root.get("mcpServers").unwrap_or(root).members().iter();
    let mut values = servers.filter_map(|(_, server)| server.get("env")).flat_map(Node::members);
    let has_bare_variable = values.any(|(_, value)| value.text().is_some_and(is_bare_variable));
    // Claude Code's rules are the ones that other programs have taken over as the portable format.
    signed.unwrap_or(if has_bare_variable { Host::Gemini } else { Host::ClaudeCode })
}

fn is_bare_variable(text: &str) -> bool {
    let name = text.strip_prefix('$').filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase()));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_'))
}

//! Telling from a config's content whose it is, when its place does not say.

use super::Host;
use super::tree::Node;

/// What only one of the hosts that share the `mcpServers` shape writes, as it looks in compact JSON.
const SIGNS: [(Host, &[&str]); 6] = [
    (Host::VsCode, &["${input:"]),
    (Host::Windsurf, &["\"serverUrl\":", "${file:"]),
    (Host::Gemini, &["\"httpUrl\":", "\"trust\":", "\"includeTools\":", "\"excludeTools\":", "${extensionPath}"]),
    (Host::Inspector, &["\"protocolEra\":", "\"requestTimeout\":", "\"connectionTimeout\":"]),
    (Host::Cline, &["\"autoApprove\":", "\"alwaysAllow\":", "\"streamableHttp\"", "\"transportType\":"]),
    (Host::Cursor, &["${env:", "${workspaceFolder", "${userHome}", "\"envFile\":"]),
];

/// The host of a format that no other shares.
pub(super) fn own_format(root: &Node) -> Option<Host> {
    let has = |path: &[&str]| root.at(path).is_some();
    let described = root.get("server").unwrap_or(root);
    let is_listed = |key| !described.items_of(key).is_empty();
    let is_opencode_server =
        |node: &Node| !node.items_of("command").is_empty() || node.text_of("type") == Some("remote");
    let has_opencode_server = |table: &Node| table.members().iter().any(|(_, node)| is_opencode_server(node));
    let extensions = root.get("extensions").into_iter();
    let mut extensions = extensions.flat_map(|all| all.members().iter().map(|(_, node)| node).chain(all.items()));
    let is_continue_server = |node: &Node| node.get("command").or(node.get("url")).is_some();
    if has(&["server", "mcp_config"]) || has(&["server", "entry_point"]) {
        Some(Host::Bundle)
    } else if described.get("name").is_some() && (is_listed("packages") || is_listed("remotes")) {
        Some(Host::Registry)
    } else if [&["mcp"][..], &["mcp", "servers"], &[]].iter().filter_map(|path| root.at(path)).any(has_opencode_server)
    {
        Some(Host::Opencode)
    } else if extensions.any(|extension| ["cmd", "uri", "config"].iter().any(|key| extension.get(key).is_some())) {
        Some(Host::Goose)
    } else if has(&["experimental", "modelContextProtocolServers"])
        || !root.items_of("mcpServers").is_empty()
        || root.items().iter().any(is_continue_server)
    {
        Some(Host::Continue)
    } else {
        None
    }
}

/// The likeliest host, and whether that is sure enough to tell the unit of a `timeout`.
pub(super) fn host_of(root: &Node) -> (Host, bool) {
    let has = |path: &[&str]| root.at(path).is_some();
    if has(&["context_servers"]) {
        return (Host::Zed, true);
    } else if has(&["mcp_servers"]) {
        return (Host::Codex, true);
    } else if has(&["servers"]) || has(&["mcp", "servers"]) || has(&["settings", "mcp"]) {
        return (Host::VsCode, true);
    }
    let text = root.get("mcpServers").unwrap_or(root).json();
    let mut hosts = SIGNS.iter().filter(|(_, signs)| signs.iter().any(|sign| text.contains(sign)));
    let (signed, is_disputed) = (hosts.next().map(|(host, _)| *host), hosts.next().is_some());
    let servers = root.get("mcpServers").unwrap_or(root).members().iter();
    let mut values = servers.filter_map(|(_, server)| server.get("env")).flat_map(Node::members);
    let has_bare_variable = values.any(|(_, value)| value.text().is_some_and(is_bare_variable));
    // Claude Code's rules are the ones that other programs have taken over as the portable format.
    let host = signed.unwrap_or(if has_bare_variable { Host::Gemini } else { Host::ClaudeCode });
    // Hosts that count in milliseconds have taken over Cline's keys.
    (host, !is_disputed && signed.is_some_and(|host| host != Host::Cline))
}

fn is_bare_variable(text: &str) -> bool {
    let name = text.strip_prefix('$').filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase()));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_'))
}

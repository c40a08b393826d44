//! Rules that need more than the traffic: the session's own limits, or an app that is running. Whoever sees such a
//! fault notes it in the capture with its own message and fix. Here they are only named, for the manual and for muting.

use super::prelude::Severity::{Error, Info, Warning};
use super::prelude::*;

const APPS: Basis = Basis::Page("MCP Apps 2026-01-26", "https://github.com/modelcontextprotocol/ext-apps");
const SKILLS: Basis = Basis::Named("MCP extension io.modelcontextprotocol/skills");
const ROUNDS: Basis = Basis::Modern("basic/patterns/mrtr");

const fn protocol(id: &'static str, severity: Severity, basis: Basis, summary: &'static str) -> Rule {
    Rule { id, group: RuleGroup::Protocol, severity, summary, fix: "", basis, check: Check::Noted }
}

const fn app(id: &'static str, severity: Severity, summary: &'static str) -> Rule {
    Rule { group: RuleGroup::Apps, ..protocol(id, severity, APPS, summary) }
}

pub static RULES: &[Rule] = &[
    protocol("message-too-large", Error, Basis::Own, "A message past Merak's limit of 128 MiB."),
    protocol(
        "unfinished-event",
        Warning,
        Basis::Legacy("basic/transports"),
        "An event stream that ends within an event.",
    ),
    protocol("unset-variable", Warning, Basis::Own, "A profile names a variable that is not set."),
    protocol("empty-round", Error, ROUNDS, "An `input_required` result that asks for nothing."),
    protocol("endless-rounds", Error, ROUNDS, "A call that never stops asking for input."),
    protocol("bad-skill", Error, SKILLS, "A skill whose entry is invalid."),
    protocol("skill-integrity", Error, SKILLS, "A skill's file that differs from its manifest."),
    app("app-resource-uri", Error, "A tool names an app that is no `ui://` resource."),
    app("app-resource-missing", Error, "The server refuses to read an app's resource."),
    app("app-resource-unread", Error, "An app's resource could not be fetched."),
    app("app-resource-empty", Error, "An app's resource holds no HTML."),
    app("app-mime-type", Error, "An app's resource has a MIME type that hosts do not render."),
    app("app-meta-misplaced", Warning, "What belongs in the resource's `_meta.ui` stands on the tool."),
    app("app-csp-declaration", Warning, "A declared origin is invalid, and is ignored."),
    app("app-permission", Info, "An app asks for a permission that Merak does not grant."),
    app("app-no-handshake", Error, "An app never completes its handshake."),
    app("app-too-early", Warning, "An app sends a message before its handshake."),
    app("app-not-json-rpc", Warning, "An app posts something that is not JSON-RPC."),
    app("app-bad-request", Error, "An app's request has params that the host refuses."),
    app("app-capability", Warning, "An app uses a method that the host does not offer."),
    app("app-tool-refused", Error, "An app calls a tool that it may not."),
    app("app-too-large", Error, "An app's message is past the bridge's limit."),
    app("app-blocked-origin", Error, "An app reaches for an origin that it has not declared."),
    app("app-not-bundled", Error, "An app asks for a file beside its HTML."),
    app("app-navigation", Error, "An app tries to leave its frame."),
    app("app-no-frame", Error, "The webview does not fetch an app from Merak's loopback port."),
    app("app-load-failed", Warning, "A file from a declared origin does not load."),
    app("app-eval", Error, "An app generates code, which its policy forbids."),
    app("app-exception", Error, "An app throws an exception."),
    app("app-blank", Warning, "An app has its result and shows nothing."),
    app("app-resize-loop", Warning, "An app asks for another height each time that it is resized."),
    app("app-froze", Error, "An app froze the window."),
];

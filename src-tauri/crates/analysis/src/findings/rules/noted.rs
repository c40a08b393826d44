//! Rules that need more than the traffic: the session's own limits, or an app that is running. Whoever sees such a
//! fault notes it in the capture with `Rule::finding`, and gives it a fix that suits the case.

use super::prelude::Severity::{Error, Info, Warning};
use super::prelude::*;

const APPS: Basis = Basis::Page("MCP Apps 2026-01-26", "https://github.com/modelcontextprotocol/ext-apps");
const SKILLS: Basis = Basis::Named("MCP extension io.modelcontextprotocol/skills");
const TRANSPORTS: Basis = Basis::Legacy("basic/transports");
const PAGES: Basis = Basis::Legacy("server/utilities/pagination");
const ROUNDS: Basis = Basis::Modern("basic/patterns/mrtr");

const fn protocol(id: &'static str, severity: Severity, basis: Basis, summary: &'static str) -> Rule {
    Rule {
        id,
        group: RuleGroup::Protocol,
        severity,
        summary,
        fix: "",
        basis,
        subject: Subject::Messages,
        check: Check::Noted,
    }
}

const fn app(id: &'static str, severity: Severity, summary: &'static str) -> Rule {
    Rule { group: RuleGroup::Apps, subject: Subject::RunningApp, ..protocol(id, severity, APPS, summary) }
}

/// One that needs an app's resource, and no window.
const fn app_resource(id: &'static str, severity: Severity, summary: &'static str) -> Rule {
    Rule { subject: Subject::Probe, ..app(id, severity, summary) }
}

impl Rule {
    const fn needing(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }
}

rules! { NOTED:
    NOT_CHECKED = Rule {
        fix: "Check less at once, or record the traffic again. To accept that it is unchecked, mute not-checked.",
        ..protocol("not-checked", Warning, Basis::Own, "What Merak could not check. It never counts as passed.")
    };
    MESSAGE_TOO_LARGE = protocol("message-too-large", Error, Basis::Own, "A message past Merak's limit of 128 MiB.");
    UNFINISHED_EVENT =
        protocol("unfinished-event", Warning, TRANSPORTS, "An event stream that ends within an event.")
            .needing(Subject::Http);
    INCOMPLETE_LIST =
        protocol("incomplete-list", Error, PAGES, "A list that breaks off before its last page.")
            .needing(Subject::Lists);
    LENGTH_FRAMING =
        protocol("length-framing", Error, TRANSPORTS, "Messages on stdout with a `Content-Length` header, as in LSP.")
            .needing(Subject::Stdio);
    CONTENT_ENCODING =
        protocol("content-encoding", Error, Basis::Named("HTTP"), "A body that is not as its `Content-Encoding` says.")
            .needing(Subject::Http);
    REFUSED_SCHEMA = Rule {
        fix: "Write the schema without what the provider names. One refused tool fails every request that offers it.",
        ..protocol("refused-schema", Error, Basis::Own, "In a chat, the model's provider refuses a tool's definition.")
    };
    UNSET_VARIABLE = protocol("unset-variable", Warning, Basis::Own, "A profile names a variable that is not set.");
    WITHHELD_VARIABLE =
        protocol("withheld-variable", Warning, Basis::Own, "A call fails for want of credentials that were withheld.");
    EMPTY_ROUND =
        protocol("empty-round", Error, ROUNDS, "An `input_required` result that asks for nothing.")
            .needing(Subject::ToolResults);
    ENDLESS_ROUNDS =
        protocol("endless-rounds", Error, ROUNDS, "A call that never stops asking for input.")
            .needing(Subject::ToolResults);
    BAD_SKILL = protocol("bad-skill", Error, SKILLS, "A skill whose entry is invalid.").needing(Subject::Skills);
    SKILL_INTEGRITY =
        protocol("skill-integrity", Error, SKILLS, "A skill's file that differs from its manifest.")
            .needing(Subject::Skills);
    APP_RESOURCE_URI = app_resource("app-resource-uri", Error, "A tool names an app that is no `ui://` resource.");
    APP_RESOURCE_MISSING = app_resource("app-resource-missing", Error, "The server refuses to read an app's resource.");
    APP_RESOURCE_UNREAD = app_resource("app-resource-unread", Error, "An app's resource could not be fetched.");
    APP_RESOURCE_EMPTY = app_resource("app-resource-empty", Error, "An app's resource holds no HTML.");
    APP_MIME_TYPE = app_resource("app-mime-type", Error, "An app's resource has a MIME type that hosts do not render.");
    APP_META_MISPLACED =
        app_resource("app-meta-misplaced", Warning, "What belongs in the resource's `_meta.ui` stands on the tool.");
    APP_CSP_DECLARATION = app_resource("app-csp-declaration", Warning, "A declared origin is invalid, and is ignored.");
    APP_PERMISSION = app_resource("app-permission", Info, "An app asks for a permission that Merak does not grant.");
    APP_DOMAIN = app_resource("app-domain", Warning, "An app's `_meta.ui.domain` is one that a host refuses.");
    APP_CHATGPT_ONLY =
        app_resource("app-chatgpt-only", Warning, "An app is declared in ChatGPT's own way, which other hosts ignore.");
    APP_NO_HANDSHAKE = app("app-no-handshake", Error, "An app never completes its handshake.");
    APP_TOO_EARLY = app("app-too-early", Warning, "An app sends a message before its handshake.");
    APP_NOT_JSON_RPC = app("app-not-json-rpc", Warning, "An app posts something that is not JSON-RPC.");
    APP_BAD_REQUEST = app("app-bad-request", Error, "An app's request has params that the host refuses.");
    APP_CAPABILITY = app("app-capability", Warning, "An app uses a method that the host does not offer.");
    APP_TOOL_REFUSED = app("app-tool-refused", Error, "An app calls a tool that it may not.");
    APP_TOO_LARGE = app("app-too-large", Error, "An app's message is past the bridge's limit.");
    APP_BLOCKED_ORIGIN = app("app-blocked-origin", Error, "An app reaches for an origin that it has not declared.");
    APP_NOT_BUNDLED = app("app-not-bundled", Error, "An app asks for a file beside its HTML.");
    APP_NAVIGATION = app("app-navigation", Error, "An app tries to leave its frame.");
    APP_NO_FRAME = app("app-no-frame", Error, "The webview does not fetch an app from Merak's loopback port.");
    APP_LOAD_FAILED = app("app-load-failed", Warning, "A file from a declared origin does not load.");
    APP_EVAL = app("app-eval", Error, "An app generates code, which its policy forbids.");
    APP_EXCEPTION = app("app-exception", Error, "An app throws an exception.");
    APP_BLANK = app("app-blank", Warning, "An app has its result and shows nothing.");
    APP_SHOWS_ERROR = app("app-shows-error", Error, "An app has a good result and shows only an error.");
    APP_OVERFLOW = app("app-overflow", Warning, "An app's content is cut off, or does not fit its frame.");
    APP_THEME_IGNORED = app("app-theme-ignored", Warning, "An app is light in a dark host, or dark in a light one.");
    APP_CONTRAST = app("app-contrast", Warning, "An app's text can hardly be told from its background.");
    APP_RESIZE_LOOP = app("app-resize-loop", Warning, "An app asks for another height each time that it is resized.");
    APP_UNASKED_WRITE =
        app("app-unasked-write", Warning, "The app of a tool that only reads calls, with no click, one that may write.");
    APP_STILL_WAITING = app("app-still-waiting", Warning, "An app was drawn while it waited for its server.");
    APP_FROZE = app("app-froze", Error, "An app froze the window.");
}

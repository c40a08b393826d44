//! Rules that need a request which no ordinary client sends. `check` sends it, and notes what came of it.

use super::prelude::Severity::{Error, Warning};
use super::prelude::*;

const JSON_RPC: Basis = Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification");
const LIFECYCLE: Basis = Basis::Legacy("basic/lifecycle");
const TRANSPORTS: Basis = Basis::Legacy("basic/transports");

const fn probed(id: &'static str, severity: Severity, basis: Basis, summary: &'static str, fix: &'static str) -> Rule {
    Rule { id, group: RuleGroup::Protocol, severity, summary, fix, basis, subject: Subject::Probe, check: Check::Noted }
}

const fn as_host(id: &'static str, summary: &'static str, fix: &'static str) -> Rule {
    Rule {
        group: RuleGroup::Hosts,
        subject: Subject::StartAsHost,
        ..probed(id, Warning, Basis::HostLimits, summary, fix)
    }
}

rules! { PROBED:
    UNKNOWN_METHOD = probed(
        "unknown-method",
        Error,
        JSON_RPC,
        "A request with an unknown method gets a result or no answer, or ends the server.",
        "Answer a method that the server does not know with error -32601. Newer clients open with one, and wait for that.",
    );
    UNKNOWN_NOTIFICATION = probed(
        "unknown-notification",
        Error,
        JSON_RPC,
        "An unknown notification ends the server.",
        "Ignore a notification that the server does not know. Hosts send ones of later revisions.",
    );
    UNKNOWN_CURSOR = probed(
        "unknown-cursor",
        Error,
        Basis::Legacy("server/utilities/pagination"),
        "A cursor that the server never gave out gets no answer or ends it. As a note: a list with pages takes it.",
        "Answer a cursor that the server did not give out with error -32602.",
    );
    UNKNOWN_RESOURCE = probed(
        "unknown-resource",
        Error,
        Basis::Legacy("server/resources"),
        "Reading a resource that does not exist gets a result or no answer, or ends the server.",
        "Answer a URI that the server does not have with error -32002, or with -32602 from 2026-07-28 on.",
    );
    STRING_ID = probed(
        "string-id",
        Error,
        Basis::Legacy("basic"),
        "A request whose id is a string is not answered under that id.",
        "Take an id as a string or a number, and return it unchanged.",
    );
    REFUSED_CAPABILITY = probed(
        "refused-capability",
        Error,
        LIFECYCLE,
        "The server declares logging, completions or subscriptions, and does not know their method.",
        "Answer the method, or do not declare the capability. Some hosts ask at once, and give up when it is refused.",
    );
    SDK_CONNECTION = probed(
        "sdk-connection",
        Error,
        LIFECYCLE,
        "A client that connects as the official TypeScript SDK does gets no list of tools, though Merak's own way works.",
        "Take 0 for an id like any other, and expect a client that opens with initialize and declares no capability.",
    );
    SECOND_CLIENT = probed(
        "second-client",
        Error,
        TRANSPORTS,
        "A second client cannot connect, or its coming ends the first one's session.",
        "Make a new server and transport object for each session, or for each request where there are no sessions.",
    );
    MODERN_ONLY = Rule {
        group: RuleGroup::Hosts,
        ..probed(
            "modern-only",
            Warning,
            Basis::Modern("basic/versioning"),
            "The server refuses `initialize`, so no client of a revision before 2026-07-28 can connect.",
            "Serve both eras, as the official SDKs can. With one of those, make a new server object for each connection: a shared one keeps the era of its first client.",
        )
    };
    CLAIMED_REVISION = probed(
        "claimed-revision",
        Error,
        Basis::Modern("basic/versioning"),
        "The server lists a revision in `supportedVersions`, and does not speak it.",
        "List only the revisions that the server speaks.",
    );
    UNKNOWN_REVISION = probed(
        "unknown-revision",
        Warning,
        LIFECYCLE,
        "A client of a later revision is offered none that the server speaks. As a note: the server agrees to any.",
        "Answer initialize with the latest revision that the server speaks, and a modern request with error -32022.",
    );
    FOREIGN_ORIGIN = probed(
        "foreign-origin",
        Warning,
        TRANSPORTS,
        "A request with the `Origin` of a foreign web page is served.",
        "Answer 403 to an Origin that you do not expect. Otherwise a web page can reach a local server by DNS rebinding.",
    );
    MISSING_SESSION = probed(
        "missing-session",
        Warning,
        TRANSPORTS,
        "The server gives out session ids, and does not refuse a request without one.",
        "Answer 400 to a request without the Mcp-Session-Id, or give out none.",
    );
    ENDED_SESSION = probed(
        "ended-session",
        Warning,
        TRANSPORTS,
        "A request in a session that was ended with DELETE gets anything but 404.",
        "Answer 404 to a session id that the server does not know. Only then do clients start a new session, as after a restart.",
    );
    HOST_ENVIRONMENT = as_host(
        "host-environment",
        "The server does not start, or lists other tools, with only the variables that a host passes on.",
        "Name each variable that the server needs under env in the host's config.",
    );
    HOST_FOLDER = as_host(
        "host-folder",
        "The server does not start, or lists other tools, in the folder that a host starts it in.",
        "Use absolute paths in the command and its arguments, and find the server's own files from where its code lies.",
    );
}

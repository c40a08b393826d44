//! The words for what a server can do wrong while we talk to it.

use merak_wire::Severity::{Error, Info, Warning};
use merak_wire::frame::{Id, Malformed};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Finding, Revision, Side};

use super::Capability;
use crate::{Failure, FailureCode};

pub fn malformed(channel: Channel, why: &Malformed, excerpt: &str) -> Finding {
    let quoted = if excerpt.is_empty() { String::new() } else { format!(": {excerpt}") };
    let is_noise = matches!(why, Malformed::Blank | Malformed::NotJson | Malformed::NotUtf8);
    if channel == Channel::Stdio && is_noise {
        let fix =
            "Write logs to stderr. Stdout is for JSON-RPC alone, and some hosts drop the connection over a stray line.";
        return Finding::server(Warning, "stdout-noise", format!("A line on stdout {why}{quoted}"), fix);
    }
    let fix = "Send one whole JSON-RPC message a line, body or event, and nothing else there.";
    Finding::server(Error, "malformed-frame", format!("A message {why}{quoted}"), fix)
}

pub fn flawed(flaw: &str) -> Finding {
    Finding::server(Warning, "flawed-frame", format!("A message {flaw}"), "Follow JSON-RPC 2.0; strict hosts drop it.")
}

pub fn unfinished_line(excerpt: &str) -> Finding {
    let message = format!("The server wrote to stdout and sent no line end after it: {excerpt}");
    Finding::server(Warning, "unfinished-line", message, "End each message with a newline, and flush.")
}

pub fn unfinished_event() -> Finding {
    let message = "An event stream ended in the middle of an event, which clients discard";
    Finding::server(Warning, "unfinished-event", message, "End each event with a blank line.")
}

pub fn batch(revision: Revision) -> Finding {
    let message = format!("The server sent a batch, which {revision} does not allow");
    Finding::server(Warning, "batch", message, "Send each message on its own.")
}

pub fn changed_id(sent: &Id, received: &Id) -> Finding {
    let message = format!("Request {sent} was answered under the id {received}");
    Finding::server(Warning, "changed-id", message, "Return the id exactly as it came, in the same JSON type.")
}

pub fn unknown_id(id: &Id) -> Finding {
    let message = format!("A reply has the id {id}, which no open request has");
    Finding::server(Warning, "unknown-id", message, "Answer each request once, under its own id.")
}

pub fn too_large() -> Failure {
    let message = format!("The server sent a message larger than the limit of {} MiB", MESSAGE_BYTES >> 20);
    Failure::new(FailureCode::TooLarge, message)
        .side(Side::Server)
        .fix("Return less at once: pages, or a resource link.")
}

pub fn redirect(status: u16, location: &str, leaves_origin: bool) -> Finding {
    let carried = if leaves_origin { ", another origin, which was sent no credentials" } else { "" };
    let message = format!("HTTP {status} redirects to {location}{carried}");
    Finding::server(
        Warning,
        "redirect",
        message,
        "Use the final address. Some hosts lose their credentials on the way.",
    )
}

pub fn content_type(media_type: &str) -> Finding {
    let message = format!("A JSON reply has the content type {media_type:?}");
    Finding::server(Warning, "content-type", message, "Send it as application/json; hosts refuse anything else.")
}

pub fn session_expired() -> Finding {
    let message = "The server no longer knows the session (HTTP 404), so a new one is started";
    Finding::server(
        Info,
        "session-expired",
        message,
        "Nothing, if the server restarted. What the session held is gone.",
    )
}

pub fn handshake(problem: &str) -> Finding {
    let message = format!("The initialize result {problem}");
    Finding::server(Warning, "handshake", message, "Answer with protocolVersion, capabilities and serverInfo.")
}

/// A failure of the server's, also filed as a finding.
pub fn of_failure(rule: &str, failure: &Failure) -> Finding {
    Finding::server(Error, rule, &failure.message, failure.fix.as_deref().unwrap_or_default())
}

pub fn undeclared(capability: Capability) -> Finding {
    let message = format!("The server asked for {capability}, which the client did not declare");
    let fix = match capability {
        Capability::Roots => "Check the client's capabilities first. Merak declares roots when it is given some.",
        _ => "Check the client's capabilities first, and do without what it lacks.",
    };
    Finding::server(Error, "undeclared-capability", message, fix)
}

pub fn bad_question(method: &str, problem: &str) -> Finding {
    let message = format!("The server's request {:?} {problem}", merak_wire::text::clip(method, 80));
    let fix = "Ask with elicitation/create, sampling/createMessage or roots/list, and all the params they require.";
    Finding::server(Error, "bad-server-request", message, fix)
}

pub fn modern_request(method: &str) -> Finding {
    let method = merak_wire::text::clip(method, 80);
    let message = format!("The server sent the request {method:?}, and {} has no server requests", Revision::LATEST);
    Finding::server(Error, "server-request", message, "Return input_required, and put it into inputRequests.")
}

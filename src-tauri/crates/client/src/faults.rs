//! The words for what a server can do wrong while we talk to it. Each rule's severity is that of the one table.

use merak_analysis::findings::{Rule, rules};
use merak_base::{Failure, FailureCode};
use merak_profiles::Capability;
use merak_wire::frame::Id;
use merak_wire::stray::{LENGTH_FRAMING_FIX, Stray};
use merak_wire::{Finding, Revision, Side};

pub fn stray(stray: &Stray, excerpt: &str) -> Finding {
    if stray.is_noise {
        return rules::STDOUT_NOISE.finding(format!("A line on stdout {}", stray.quoting(excerpt))).with_fix(stray.fix);
    }
    rules::MALFORMED_FRAME.finding(format!("A message {}", stray.quoting(excerpt))).with_fix(stray.fix)
}

pub fn length_framing() -> Failure {
    let message = "The server puts a Content-Length header before its messages, and no line end after them";
    Failure::new(FailureCode::Protocol, message).fix(LENGTH_FRAMING_FIX)
}

pub fn content_encoding(coding: &str, cause: &std::io::Error) -> Failure {
    Failure::new(FailureCode::Protocol, format!("The body is not in {coding}, as its Content-Encoding says: {cause}"))
        .fix("Make the header say what was done to the body. A proxy that decompresses it has to drop the header.")
}

pub fn flawed(flaw: &str) -> Finding {
    rules::FLAWED_FRAME.finding(format!("A message {flaw}"))
}

pub fn unfinished_line(excerpt: &str) -> Finding {
    let message = format!("The server wrote to stdout and sent no line end after it: {excerpt}");
    rules::UNFINISHED_LINE.finding(message)
}

pub fn unfinished_event() -> Finding {
    let message = "An event stream ended in the middle of an event, which clients discard";
    rules::UNFINISHED_EVENT.finding(message).with_fix("End each event with a blank line.")
}

pub fn batch(revision: Revision) -> Finding {
    let message = format!("The server sent a batch, which {revision} does not allow");
    rules::BATCH.finding(message)
}

pub fn changed_id(sent: &Id, received: &Id) -> Finding {
    let message = format!("Request {sent} was answered under the id {received}");
    rules::CHANGED_ID.finding(message)
}

pub fn unknown_id(id: &Id) -> Finding {
    let message = format!("A reply has the id {id}, which no open request has");
    rules::UNKNOWN_ID.finding(message)
}

/// The protocol sets no limit, so the server has broken no rule.
pub fn too_large(limit: usize) -> Failure {
    let message = format!("The server sent a message larger than Merak's limit of {} MiB", limit >> 20);
    Failure::new(FailureCode::TooLarge, message)
        .side(Side::Merak)
        .fix("Return less at once: pages, or a resource link.")
}

pub fn redirect(status: u16, location: &str, leaves_origin: bool) -> Finding {
    let carried = if leaves_origin { ", another origin, which was sent no credentials" } else { "" };
    let message = format!("HTTP {status} redirects to {location}{carried}");
    rules::REDIRECT.finding(message)
}

pub fn content_type(media_type: &str) -> Finding {
    let message = format!("A JSON reply has the content type {media_type:?}");
    rules::CONTENT_TYPE.finding(message)
}

pub fn session_expired() -> Finding {
    let message = "The server no longer knows the session (HTTP 404), so a new one is started";
    rules::SESSION_EXPIRED.finding(message)
}

pub fn handshake(problem: &str) -> Finding {
    let message = format!("The initialize result {problem}");
    rules::HANDSHAKE.finding(message)
}

/// A failure, also filed as a finding.
pub fn of_failure(rule: &Rule, failure: &Failure) -> Finding {
    let finding = rule.finding(&failure.message).blaming(failure.side.unwrap_or(Side::Server));
    finding.with_fix(failure.fix.as_deref().unwrap_or(rule.fix))
}

pub fn undeclared(capability: Capability) -> Finding {
    let message = format!("The server asked for {capability}, which the client did not declare");
    let fix = match capability {
        Capability::Roots => "Check the client's capabilities first. Merak declares roots when it is given some.",
        _ => "Check the client's capabilities first, and do without what it lacks.",
    };
    rules::UNDECLARED_CAPABILITY.finding(message).with_fix(fix)
}

pub fn bad_question(method: &str, problem: &str) -> Finding {
    let message = format!("The server's request {:?} {problem}", merak_wire::text::clip(method, 80));
    rules::BAD_SERVER_REQUEST.finding(message)
}

pub fn modern_request(method: &str) -> Finding {
    let method = merak_wire::text::clip(method, 80);
    let message = format!("The server sent the request {method:?}, and {} has no server requests", Revision::LATEST);
    rules::SERVER_REQUEST.finding(message)
}

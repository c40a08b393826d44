//! What each revision of the protocol allows, and the faults of a message against it.

mod methods;
mod parts;
mod shape;

use merak_wire::json::Members;
use merak_wire::{Direction, Json, Revision, Severity};

pub use self::methods::Method;
use self::methods::{
    ANY_RESULT_TYPE, CLIENT_REQUEST, COMPLETE_RESULT_TYPE, CREATED_TASK, INPUT_REQUIRED, METHODS, SERVER_RESULT,
};
pub use self::parts::definition;
pub use self::shape::Fault;
use super::event::{Event, Message};
use super::rule::Hits;
use super::schemas::without_indexes;
use super::session::Asked;

const MAY_ASK_FOR_INPUT: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];

/// A method as `revision` has it. Where that is not known, the last revision with a handshake stands in.
pub fn method(name: &str, revision: Option<Revision>) -> Option<&'static Method> {
    let revision = revision.unwrap_or(Revision::LATEST_LEGACY);
    METHODS.iter().find(|method| method.name == name && (method.since..=method.until).contains(&revision))
}

pub fn in_any_revision(name: &str) -> Option<&'static Method> {
    METHODS.iter().find(|method| method.name == name)
}

/// The method that differs from `name` only in case, punctuation, plurals or the prefix of notifications.
pub fn spelled_like(name: &str) -> Option<&'static str> {
    let bare = |name: &str| name.to_lowercase().replace(['_', '-', '/', '.', 's'], "").replace("notification", "");
    let wanted = Some(name).filter(|name| name.len() < 80).map(bare)?;
    METHODS.iter().map(|method| method.name).find(|known| bare(known) == wanted)
}

/// The requests within an `input_required` result: where each is, its method and its params.
pub fn input_requests<'a>(result: &Members<'a>) -> Vec<(String, String, Json<'a>)> {
    let requests =
        result.get("inputRequests").filter(|_| result.string("resultType").as_deref() == Some("input_required"));
    let read = |(key, request): (String, Json<'a>)| {
        let params = request.get("params").unwrap_or(Json::EMPTY_OBJECT);
        Some((format!("result.inputRequests.{key}"), request.get("method")?.string()?, params))
    };
    requests.map(Json::members).unwrap_or_default().0.into_iter().filter_map(read).collect()
}

/// Reports where the params of a message break the shape of its method.
pub fn report_params(event: &Event<'_>, message: &Message<'_>, hits: &mut Hits) {
    // A greeting is judged by the revision that it asks for.
    let wanted = || message.params.get("protocolVersion")?.string()?.parse().ok();
    let revision = if message.method == "initialize" { wanted() } else { message.revision };
    let Some(method) = method(message.method, revision).filter(|_| message.params.is_object()) else { return };
    let revision = revision.unwrap_or(Revision::LATEST_LEGACY);
    let mut faults = method.params.faults(message.params, "params", revision);
    if event.sender() == Direction::Out && message.id.is_some() {
        faults.extend(CLIENT_REQUEST.faults(message.params, "params", revision));
    }
    report(faults, method.name, event.sender(), None, hits);
}

/// Reports where a result breaks the shape of its method, if `is_ours` takes the method.
pub fn report_result(event: &Event<'_>, hits: &mut Hits, is_ours: fn(&str) -> bool) {
    let (Some((asked, result)), Some(reply)) = (event.result(), event.reply()) else { return };
    let Some(own) = method(&asked.method, reply.revision).and_then(|method| method.result) else { return };
    // A result that is no object is a flaw of the frame, and a server that does not know the probe may say anything.
    let is_stray = asked.method == "server/discover" && result.get("supportedVersions").is_none();
    if !is_ours(&asked.method)
        || is_stray
        || (result.0.is_empty() && !reply.frame.get("result").is_some_and(Json::is_object))
    {
        return;
    }
    let revision = reply.revision.unwrap_or(Revision::LATEST_LEGACY);
    let shape = match result.string("resultType").filter(|_| revision.is_modern()).as_deref() {
        Some("input_required") if MAY_ASK_FOR_INPUT.contains(&asked.method.as_str()) => INPUT_REQUIRED,
        Some("task") if MAY_ASK_FOR_INPUT.contains(&asked.method.as_str()) => return,
        Some(other) if other != "complete" && MAY_ASK_FOR_INPUT.contains(&asked.method.as_str()) => ANY_RESULT_TYPE,
        Some(other) if other != "complete" => COMPLETE_RESULT_TYPE,
        _ if revision == Revision::V2025_11_25 && result.get("task").is_some() => CREATED_TASK,
        _ => own,
    };
    let mut faults = shape.faults_in(result, "result", revision);
    faults.extend(SERVER_RESULT.faults_in(result, "result", revision));
    report(faults, &asked.label(), event.sender(), Some(asked), hits);
}

/// The first error in the shape of a request's final result, in a sentence.
pub fn error_in_result(method_name: &str, result: Json<'_>, revision: Option<Revision>) -> Option<String> {
    let shapes = [method(method_name, revision)?.result?, SERVER_RESULT];
    let revision = revision.unwrap_or(Revision::LATEST_LEGACY);
    let mut faults = shapes.into_iter().flat_map(|shape| shape.faults(result, "result", revision));
    faults.find(|fault| fault.severity == Severity::Error).map(|fault| format!("{} {}", fault.path, fault.problem))
}

/// Reports where the result that a task has brought breaks the shape of its call's method.
pub fn report_task_outcome(call: &Asked, result: &Members<'_>, revision: Revision, hits: &mut Hits) {
    let Some(shape) = method(&call.method, Some(revision)).and_then(|method| method.result) else { return };
    report(shape.faults_in(result, "result", revision), &call.label(), Direction::In, Some(call), hits);
}

pub fn report(faults: Vec<Fault>, label: &str, sender: Direction, asked: Option<&Asked>, hits: &mut Hits) {
    for Fault { path, problem, severity } in faults {
        let hit = hits.add(format!("In {label}, {path} {problem}")).at(format!("{label}: {path}"));
        hit.by(sender).only(severity).fold(format!("{label} {}", without_indexes(&path)));
        if let Some(asked) = asked {
            asked.claim(hit);
        }
    }
}

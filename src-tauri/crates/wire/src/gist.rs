//! The few words that stand for a message on the timeline.

use crate::json::{Json, JsonKind, Members};
use crate::text::{counted, excerpt};
use crate::{ProcessEvent, RowStatus};

pub const LENGTH: usize = 160;

pub fn short(text: &str) -> String {
    excerpt(text.as_bytes(), LENGTH)
}

/// A string's content or another value's text, without decoding megabytes to show a line.
fn of_value(value: Json<'_>) -> String {
    let text = value.text();
    if value.kind() != JsonKind::String {
        return short(text);
    }
    if text.len() <= LENGTH * 8 {
        return short(&value.decoded().unwrap_or_default());
    }
    // The cut may fall inside an escape, the longest of which has six bytes.
    let cut = text.floor_char_boundary(LENGTH * 8);
    let decode = |end: usize| Json::parse(&format!("{}\"", text.get(..end)?)).ok()?.string();
    short(&(cut.saturating_sub(6)..=cut).rev().find_map(decode).unwrap_or_default())
}

/// The target, label and status of a request or notification.
pub fn of_message(method: &str, params: &Members<'_>) -> (String, String, RowStatus) {
    let shown = |key: &str| params.get(key).map(of_value).unwrap_or_default();
    let target = ["name", "uri", "taskId"].into_iter().find_map(|key| params.string(key)).unwrap_or_default();
    let label = match method {
        _ if params.get("inputResponses").is_some() => format!("answers {}", keys(params.get("inputResponses"))),
        "tools/call" | "prompts/get" => params.get("arguments").map(of_arguments).unwrap_or_default(),
        "initialize" => shown("protocolVersion"),
        "logging/setLevel" => shown("level"),
        "elicitation/create" => shown("message"),
        "sampling/createMessage" => params.items("messages").last().and_then(of_sampling).unwrap_or_default(),
        "completion/complete" => params.get("argument").map(of_completed).unwrap_or_default(),
        "subscriptions/listen" | "notifications/subscriptions/acknowledged" => keys(params.get("notifications")),
        "notifications/tasks" | "notifications/tasks/status" => of_task(params).unwrap_or_default(),
        "ui/initialize" => params.get("appInfo").and_then(|info| info.get("name")).map(of_value).unwrap_or_default(),
        "ui/notifications/tool-input" | "ui/notifications/tool-input-partial" => shown("arguments"),
        "ui/notifications/tool-result" | "ui/message" | "ui/update-model-context" => {
            of_members(params).unwrap_or_default()
        }
        "ui/notifications/host-context-changed" => params.0.iter().map(|(key, _)| short(key) + " ").take(12).collect(),
        "ui/notifications/size-changed" => format!("height {}", shown("height")),
        "ui/request-display-mode" => shown("mode"),
        "ui/open-link" | "app/load-error" => shown("url"),
        "app/exception" => shown("message"),
        "app/violation" => format!("{} {}", shown("directive"), shown("blocked")),
        "notifications/message" | "app/console" => [shown("level"), shown("data")].join(" "),
        "notifications/cancelled" => format!("request {} {}", shown("requestId"), shown("reason")),
        "notifications/progress" => {
            let total = params.get("total").map(|total| format!("/{}", of_value(total))).unwrap_or_default();
            format!("{}{total} {}", shown("progress"), shown("message"))
        }
        _ => params.get("cursor").map(|cursor| format!("after {}", of_value(cursor))).unwrap_or_default(),
    };
    let status = match &*params.get("level").and_then(Json::decoded).unwrap_or_default() {
        _ if !matches!(method, "notifications/message" | "app/console") => RowStatus::Ok,
        "warning" => RowStatus::Warning,
        "error" | "critical" | "alert" | "emergency" => RowStatus::Error,
        _ => RowStatus::Ok,
    };
    (
        crate::text::clip(&target, 2048).into(),
        if label.trim().len() == label.len() { label } else { label.trim().into() },
        status,
    )
}

fn keys(object: Option<Json<'_>>) -> String {
    let members = object.map(Json::members).unwrap_or_default().0;
    short(&members.into_iter().map(|(key, _)| key).collect::<Vec<_>>().join(", "))
}

fn of_sampling(message: &Json<'_>) -> Option<String> {
    let content = message.get("content")?;
    content.items().first().unwrap_or(&content).get("text").map(of_value)
}

fn of_completed(argument: Json<'_>) -> String {
    ["name", "value"].map(|key| argument.get(key).map(of_value).unwrap_or_default()).join("=")
}

fn of_task(task: &Members<'_>) -> Option<String> {
    let status = task.get("taskId").and(task.string("status"))?.replace('_', " ");
    Some(short(&task.string("statusMessage").map_or(status.clone(), |message| format!("{status}: {message}"))))
}

fn of_arguments(arguments: Json<'_>) -> String {
    match arguments.members().0.as_slice() {
        [] => String::new(),
        [(_, only)] if only.kind() == JsonKind::String => of_value(*only),
        _ => of_value(arguments),
    }
}

/// The outcome of a result, and its status.
pub fn of_result(result: &Members<'_>) -> (String, RowStatus) {
    let has_failed = result.get("taskId").and(result.string("status")).is_some_and(|status| status == "failed");
    let status =
        if has_failed || result.get("isError").is_some_and(Json::is_true) { RowStatus::Error } else { RowStatus::Ok };
    (of_members(result).unwrap_or_default(), status)
}

fn of_members(result: &Members<'_>) -> Option<String> {
    const LISTS: [(&str, &str); 8] = [
        ("tools", "tool"),
        ("resources", "resource"),
        ("resourceTemplates", "template"),
        ("prompts", "prompt"),
        ("messages", "message"),
        ("skills", "skill"),
        ("roots", "root"),
        ("tasks", "task"),
    ];
    if let Some(kind) = result.string("resultType").filter(|kind| kind != "complete") {
        return Some(short(format!("{} {}", kind.replace('_', " "), keys(result.get("inputRequests"))).trim_end()));
    }
    if let Some(task) = result.get("task").map(|_| "task".into()).or_else(|| of_task(result)) {
        return Some(task);
    }
    if let Some(values) = result.get("completion").and_then(|completion| completion.get("values")) {
        return Some(counted(values.items().len(), "value"));
    }
    if let Some((list, noun)) = LISTS.into_iter().find_map(|(key, noun)| Some((result.get(key)?, noun))) {
        return Some(counted(list.items().len(), noun));
    }
    if let Some(content) = result.get("content").or(result.get("contents")).filter(|_| result.get("action").is_none()) {
        let first = content.items().first().unwrap_or(&content).members();
        return ["text", "mimeType", "uri", "type"].into_iter().find_map(|key| first.get(key)).map(of_value);
    }
    let server = result.get("serverInfo").and_then(|info| info.get("name"));
    server.or(result.get("supportedVersions")).or(result.get("action")).map(of_value)
}

/// The method, label and status of a process's start or end.
pub fn of_process(event: &ProcessEvent) -> (&'static str, String, RowStatus) {
    match event {
        ProcessEvent::Start { command, .. } => ("start", short(&command.join(" ")), RowStatus::Ok),
        ProcessEvent::Exit { code, signal, stopped_by_merak, last_stderr } => {
            let ending = ProcessEvent::ending(*code, signal.as_deref());
            match last_stderr {
                _ if *stopped_by_merak => ("stopped", ending, RowStatus::Ok),
                Some(line) => ("ended", short(&format!("with {ending} · {line}")), RowStatus::Error),
                None => ("ended", format!("with {ending}"), RowStatus::Error),
            }
        }
    }
}

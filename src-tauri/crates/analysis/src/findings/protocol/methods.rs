//! Every method of every revision: who sends it, what it needs declared, and the shapes of its params and result.

use merak_wire::Direction::{self, In, Out};
use merak_wire::Revision::{self, V2024_11_05, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};

use super::parts::*;
use super::shape::Shape::*;
use super::shape::{Field, Shape, may, must, ought};

#[derive(Clone, Copy)]
pub struct Method {
    pub name: &'static str,
    /// Absent where both sides send it.
    pub sender: Option<Direction>,
    pub since: Revision,
    pub until: Revision,
    /// The capability that whoever gets the request, or sends the notification, must have declared.
    pub needs: Option<&'static str>,
    pub params: Shape,
    /// Absent for a notification.
    pub result: Option<Shape>,
}

const fn notice(name: &'static str, sender: Option<Direction>, params: Shape) -> Method {
    Method { name, sender, since: V2024_11_05, until: Revision::LATEST, needs: None, params, result: None }
}

const fn request(name: &'static str, sender: Option<Direction>, params: Shape, result: Shape) -> Method {
    Method { result: Some(result), ..notice(name, sender, params) }
}

impl Method {
    const fn since(self, since: Revision) -> Self {
        Self { since, ..self }
    }

    const fn legacy(self) -> Self {
        Self { until: Revision::LATEST_LEGACY, ..self }
    }

    const fn needs(self, capability: &'static str) -> Self {
        Self { needs: Some(capability), ..self }
    }
}

const CLIENT: Option<Direction> = Some(Out);
const SERVER: Option<Direction> = Some(In);
const EITHER: Option<Direction> = None;

const TERMS: Shape = Object(&[
    must("io.modelcontextprotocol/protocolVersion", Text),
    must("io.modelcontextprotocol/clientCapabilities", CLIENT_CAPABILITIES),
    may("io.modelcontextprotocol/clientInfo", IMPLEMENTATION),
    may("io.modelcontextprotocol/logLevel", LOG_LEVEL),
    may("progressToken", Token),
]);
/// What every request of a client has beside its own params.
pub const CLIENT_REQUEST: Shape = Object(&[
    may("_meta", Object(&[may("progressToken", Token)])).until(V2025_11_25),
    must("_meta", TERMS).since(V2026_07_28),
]);
/// What every result of a server has beside its own members.
pub const SERVER_RESULT: Shape = Object(&[
    may("_meta", Object(&[may("io.modelcontextprotocol/serverInfo", IMPLEMENTATION).since(V2026_07_28)])),
    ought("resultType", Text).since(V2026_07_28),
]);
pub const INPUT_REQUIRED: Shape = Object(&[
    may("inputRequests", Map(&Object(&[must("method", Text), may("params", ANY_OBJECT)]))),
    may("requestState", Text),
]);
pub const ANY_RESULT_TYPE: Shape = Object(&[must("resultType", Word(&["complete", "input_required", "task"]))]);
pub const COMPLETE_RESULT_TYPE: Shape = Object(&[must("resultType", Word(&["complete"]))]);
pub const CREATED_TASK: Shape = Object(&[must("task", TASK)]);

const TTL: Field = ought("ttlMs", Count).since(V2026_07_28);
const SCOPE: Field = ought("cacheScope", Word(&["public", "private"])).since(V2026_07_28);
const PAGE_WANTED: Shape = Object(&[may("cursor", Text)]);
/// The items are judged one by one, as definitions.
const PAGE: Shape = Object(&[may("nextCursor", Text), TTL, SCOPE]);
const URI: Shape = Object(&[must("uri", Uri)]);
const TASK_ID: Shape = Object(&[must("taskId", Text)]);

const GREETING: Shape = Object(&[
    must("protocolVersion", Text),
    must("capabilities", CLIENT_CAPABILITIES),
    must("clientInfo", IMPLEMENTATION),
]);
const SERVER_TERMS: Shape = Object(&[must("capabilities", SERVER_CAPABILITIES), may("instructions", Text)]);
const WELCOME: Shape =
    All(&[Object(&[must("protocolVersion", Text), must("serverInfo", IMPLEMENTATION)]), SERVER_TERMS]);
const DISCOVERED: Shape = All(&[Object(&[must("supportedVersions", List(&Text)), TTL, SCOPE]), SERVER_TERMS]);
const PROMPTED: Shape =
    Object(&[must("messages", List(&Object(&[must("role", ROLE), must("content", BLOCK)]))), may("description", Text)]);
const COMPLETING: Shape = Object(&[
    must(
        "ref",
        Typed(&[
            ("ref/prompt", V2024_11_05, Object(&[must("name", Text)])),
            ("ref/resource", V2024_11_05, Object(&[must("uri", Text)])),
        ]),
    ),
    must("argument", Object(&[must("name", Text), must("value", Text)])),
    may("context", Object(&[may("arguments", Map(&Text))])).since(V2025_06_18),
]);
const COMPLETED: Shape =
    Object(&[must("completion", Object(&[must("values", List(&Text)), may("total", Whole), may("hasMore", Flag)]))]);
const PREFERENCES: Shape = Object(&[
    may("hints", List(&Object(&[may("name", Text)]))),
    may("costPriority", Share),
    may("speedPriority", Share),
    may("intelligencePriority", Share),
]);
const SAMPLING: Shape = Object(&[
    must("messages", List(&SAMPLING_MESSAGE)),
    must("maxTokens", Whole),
    may("systemPrompt", Text),
    may("temperature", Number),
    may("stopSequences", List(&Text)),
    may("includeContext", Word(&["none", "thisServer", "allServers"])),
    may("modelPreferences", PREFERENCES),
    may("metadata", ANY_OBJECT),
    may("tools", List(&TOOL)).since(V2025_11_25),
    may("toolChoice", Object(&[may("mode", Word(&["auto", "none", "required"]))])).since(V2025_11_25),
]);
const SAMPLED: Shape = All(&[SAMPLING_MESSAGE, Object(&[must("model", Text), may("stopReason", Text)])]);
const URL_QUESTION: Shape =
    Object(&[must("message", Text), must("url", Uri), must("elicitationId", Text).until(V2025_11_25)]);
const FORM_QUESTION: Shape = Object(&[
    must("message", Text),
    must("requestedSchema", FORM),
    may("mode", Word(&["form", "url"])).since(V2025_11_25),
]);
const QUESTION: Shape = Pick(|params, revision| {
    let is_url = revision >= V2025_11_25 && params.members().string("mode").as_deref() == Some("url");
    if is_url { URL_QUESTION } else { FORM_QUESTION }
});
const ANSWER: Shape = Object(&[must("action", Word(&["accept", "decline", "cancel"])), may("content", ANY_OBJECT)]);
const ROOTS: Shape = Object(&[must("roots", List(&Object(&[must("uri", Uri), may("name", Text)])))]);
const FILTER: Shape = Object(&[must(
    "notifications",
    Object(&[
        may("toolsListChanged", Flag),
        may("promptsListChanged", Flag),
        may("resourcesListChanged", Flag),
        may("resourceSubscriptions", List(&Text)),
    ]),
)]);
const PROGRESS: Shape = Object(&[
    must("progressToken", Token),
    must("progress", Number),
    may("total", Number),
    may("message", Text).since(V2025_03_26),
]);
// From 2025-11-25 on, a task is cancelled in its own way and the id may be left out.
const CANCELLED: Shape = Object(&[
    must("requestId", Token).until(V2025_06_18),
    may("requestId", Token).since(V2025_11_25).until(V2025_11_25),
    must("requestId", Token).since(V2026_07_28),
    may("reason", Text),
]);
const LOGGED: Shape = Object(&[must("level", LOG_LEVEL), must("data", Any), may("logger", Text)]);
const CALLING: Shape = Object(&[must("name", Text), may("arguments", ANY_OBJECT)]);
const PROMPTING: Shape = Object(&[must("name", Text), may("arguments", Map(&Text))]);
const READ: Shape = Object(&[must("contents", List(&CONTENTS)), TTL, SCOPE]);
const TASK_PAGE: Shape = Object(&[must("tasks", List(&TASK)), may("nextCursor", Text)]);
const LEVEL: Shape = Object(&[must("level", LOG_LEVEL)]);
const ELICITATION_ID: Shape = Object(&[must("elicitationId", Text)]);

pub static METHODS: &[Method] = &[
    notice("notifications/message", SERVER, LOGGED).needs("logging"),
    notice("notifications/progress", EITHER, PROGRESS),
    notice("notifications/cancelled", EITHER, CANCELLED),
    notice("notifications/initialized", CLIENT, Any).legacy(),
    notice("notifications/roots/list_changed", CLIENT, Any).legacy().needs("roots.listChanged"),
    notice("notifications/tools/list_changed", SERVER, Any).needs("tools.listChanged"),
    notice("notifications/prompts/list_changed", SERVER, Any).needs("prompts.listChanged"),
    notice("notifications/resources/list_changed", SERVER, Any).needs("resources.listChanged"),
    notice("notifications/resources/updated", SERVER, URI).needs("resources.subscribe"),
    notice("notifications/elicitation/complete", SERVER, ELICITATION_ID).since(V2025_11_25).legacy(),
    notice("notifications/subscriptions/acknowledged", SERVER, FILTER).since(V2026_07_28),
    notice("notifications/tasks/status", EITHER, TASK).since(V2025_11_25).legacy(),
    notice("notifications/tasks", SERVER, Any).since(V2026_07_28),
    request("initialize", CLIENT, GREETING, WELCOME).legacy(),
    request("server/discover", CLIENT, Any, DISCOVERED).since(V2026_07_28),
    request("ping", EITHER, Any, Any).legacy(),
    request("tools/list", CLIENT, PAGE_WANTED, PAGE).needs("tools"),
    request("tools/call", CLIENT, CALLING, TOOL_OUTCOME).needs("tools"),
    request("resources/list", CLIENT, PAGE_WANTED, PAGE).needs("resources"),
    request("resources/templates/list", CLIENT, PAGE_WANTED, PAGE).needs("resources"),
    request("resources/read", CLIENT, URI, READ).needs("resources"),
    request("resources/subscribe", CLIENT, URI, Any).legacy().needs("resources.subscribe"),
    request("resources/unsubscribe", CLIENT, URI, Any).legacy().needs("resources.subscribe"),
    request("prompts/list", CLIENT, PAGE_WANTED, PAGE).needs("prompts"),
    request("prompts/get", CLIENT, PROMPTING, PROMPTED).needs("prompts"),
    request("completion/complete", CLIENT, COMPLETING, COMPLETED).since(V2025_03_26).needs("completions"),
    request("completion/complete", CLIENT, COMPLETING, COMPLETED),
    request("logging/setLevel", CLIENT, LEVEL, Any).legacy().needs("logging"),
    request("subscriptions/listen", CLIENT, FILTER, Any).since(V2026_07_28),
    request("sampling/createMessage", SERVER, SAMPLING, SAMPLED).needs("sampling"),
    request("elicitation/create", SERVER, QUESTION, ANSWER).since(V2025_06_18).needs("elicitation"),
    request("roots/list", SERVER, Any, ROOTS).needs("roots"),
    request("tasks/get", EITHER, TASK_ID, TASK).since(V2025_11_25).legacy(),
    request("tasks/cancel", EITHER, TASK_ID, TASK).since(V2025_11_25).legacy(),
    request("tasks/result", EITHER, TASK_ID, Any).since(V2025_11_25).legacy(),
    request("tasks/list", EITHER, PAGE_WANTED, TASK_PAGE).since(V2025_11_25).legacy(),
    request("tasks/get", CLIENT, TASK_ID, Any).since(V2026_07_28),
    request("tasks/cancel", CLIENT, TASK_ID, Any).since(V2026_07_28),
    request("tasks/update", CLIENT, TASK_ID, Any).since(V2026_07_28),
];

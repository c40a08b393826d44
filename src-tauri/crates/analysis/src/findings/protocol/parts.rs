//! The parts that messages are made of: definitions, content, capabilities and tasks.

use merak_wire::Revision::{V2024_11_05, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};
use merak_wire::json::JsonKind;

use super::shape::Shape::*;
use super::shape::{Field, Shape, may, must};
use crate::StarKind;

pub const ANY_OBJECT: Shape = Object(&[]);
pub const ROLE: Shape = Word(&["user", "assistant"]);
pub const LOG_LEVEL: Shape = Word(&["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]);

const NAME: Field = must("name", Text);
const TITLE: Field = may("title", Text).since(V2025_06_18);
const DESCRIPTION: Field = may("description", Text);
const MIME_TYPE: Field = may("mimeType", Text);
const META: Field = may("_meta", ANY_OBJECT).since(V2025_06_18);
const ICON: Shape =
    Object(&[must("src", Uri), MIME_TYPE, may("sizes", List(&Text)), may("theme", Word(&["light", "dark"]))]);
const ICONS: Field = may("icons", List(&ICON)).since(V2025_11_25);
const ANNOTATIONS: Field = may(
    "annotations",
    Object(&[may("audience", List(&ROLE)), may("priority", Share), may("lastModified", Text).since(V2025_06_18)]),
);

pub const IMPLEMENTATION: Shape = Object(&[
    NAME,
    must("version", Text),
    TITLE,
    ICONS,
    DESCRIPTION.since(V2025_11_25),
    may("websiteUrl", Uri).since(V2025_11_25),
]);

const OBJECT_SCHEMA: Shape = Object(&[
    must("type", Word(&["object"])),
    may("$schema", Text).since(V2025_11_25),
    may("properties", Map(&ANY_OBJECT)).until(V2025_11_25),
    may("required", List(&Text)).until(V2025_11_25),
]);
const TOOL_HINTS: Shape = Object(&[
    may("title", Text),
    may("readOnlyHint", Flag),
    may("destructiveHint", Flag),
    may("idempotentHint", Flag),
    may("openWorldHint", Flag),
]);
const EXECUTION: Shape = Object(&[may("taskSupport", Word(&["forbidden", "optional", "required"]))]);
pub const TOOL: Shape = Object(&[
    NAME,
    must("inputSchema", OBJECT_SCHEMA),
    may("outputSchema", OBJECT_SCHEMA).since(V2025_06_18).until(V2025_11_25),
    may("outputSchema", Object(&[may("$schema", Text)])).since(V2026_07_28),
    may("annotations", TOOL_HINTS).since(V2025_03_26),
    may("execution", EXECUTION).since(V2025_11_25).until(V2025_11_25),
    TITLE,
    DESCRIPTION,
    ICONS,
    META,
]);
const LISTED: Shape = Object(&[NAME, TITLE, DESCRIPTION, MIME_TYPE, ANNOTATIONS, ICONS, META]);
const RESOURCE: Shape = All(&[Object(&[must("uri", Uri), may("size", Whole)]), LISTED]);
const TEMPLATE: Shape = All(&[Object(&[must("uriTemplate", Text)]), LISTED]);
const ARGUMENT: Shape = Object(&[NAME, TITLE, DESCRIPTION, may("required", Flag)]);
const PROMPT: Shape = Object(&[NAME, TITLE, DESCRIPTION, may("arguments", List(&ARGUMENT)), ICONS, META]);

pub fn definition(kind: StarKind) -> Shape {
    match kind {
        StarKind::Tool => TOOL,
        StarKind::Resource => RESOURCE,
        StarKind::Template => TEMPLATE,
        StarKind::Prompt => PROMPT,
    }
}

const TEXT_CONTENTS: Shape = Object(&[must("uri", Uri), must("text", Text), MIME_TYPE, META]);
const BLOB_CONTENTS: Shape = Object(&[must("uri", Uri), must("blob", Base64), MIME_TYPE, META]);
pub const CONTENTS: Shape = Pick(|contents, _| {
    let members = contents.members();
    let has_text = members.get("text").is_some_and(|text| text.kind() == JsonKind::String);
    if members.get("blob").is_some() && !has_text { BLOB_CONTENTS } else { TEXT_CONTENTS }
});

const TEXT_BLOCK: Shape = Object(&[must("text", Text), ANNOTATIONS, META]);
const MEDIA_BLOCK: Shape = Object(&[must("data", Base64), must("mimeType", Text), ANNOTATIONS, META]);
pub const BLOCK: Shape = Typed(&[
    ("text", V2024_11_05, TEXT_BLOCK),
    ("image", V2024_11_05, MEDIA_BLOCK),
    ("audio", V2025_03_26, MEDIA_BLOCK),
    ("resource", V2024_11_05, Object(&[must("resource", CONTENTS), ANNOTATIONS, META])),
    ("resource_link", V2025_06_18, RESOURCE),
]);
pub const TOOL_OUTCOME: Shape = Object(&[
    must("content", List(&BLOCK)),
    may("isError", Flag),
    may("structuredContent", ANY_OBJECT).since(V2025_06_18).until(V2025_11_25),
]);

const SAMPLING_BLOCK: Shape = Typed(&[
    ("text", V2024_11_05, TEXT_BLOCK),
    ("image", V2024_11_05, MEDIA_BLOCK),
    ("audio", V2025_03_26, MEDIA_BLOCK),
    ("tool_use", V2025_11_25, Object(&[must("id", Text), NAME, must("input", ANY_OBJECT)])),
    ("tool_result", V2025_11_25, All(&[Object(&[must("toolUseId", Text)]), TOOL_OUTCOME])),
]);
const SAMPLING_CONTENT: Shape = Pick(|content, revision| {
    if content.kind() == JsonKind::Array && revision >= V2025_11_25 { List(&SAMPLING_BLOCK) } else { SAMPLING_BLOCK }
});
pub const SAMPLING_MESSAGE: Shape = Object(&[must("role", ROLE), must("content", SAMPLING_CONTENT)]);

const LABELLED: Shape = Object(&[may("title", Text), DESCRIPTION]);
const NUMBER_FIELD: Shape = All(&[LABELLED, Object(&[may("minimum", Number), may("maximum", Number)])]);
const FORM_FIELD: Shape = Typed(&[
    ("string", V2025_06_18, LABELLED),
    ("number", V2025_06_18, NUMBER_FIELD),
    ("integer", V2025_06_18, NUMBER_FIELD),
    ("boolean", V2025_06_18, All(&[LABELLED, Object(&[may("default", Flag)])])),
    ("array", V2025_11_25, All(&[LABELLED, Object(&[must("items", ANY_OBJECT)])])),
]);
pub const FORM: Shape =
    Object(&[must("type", Word(&["object"])), must("properties", Map(&FORM_FIELD)), may("required", List(&Text))]);

const CHANGING: Shape = Object(&[may("listChanged", Flag)]);
const OPEN_ENDED: Shape =
    Object(&[may("experimental", Map(&ANY_OBJECT)), may("extensions", Map(&ANY_OBJECT)).since(V2026_07_28)]);
const TASKS: Field = may("tasks", ANY_OBJECT).since(V2025_11_25).until(V2025_11_25);
pub const SERVER_CAPABILITIES: Shape = All(&[
    OPEN_ENDED,
    Object(&[
        may("tools", CHANGING),
        may("prompts", CHANGING),
        may("resources", Object(&[may("listChanged", Flag), may("subscribe", Flag)])),
        may("logging", ANY_OBJECT),
        may("completions", ANY_OBJECT).since(V2025_03_26),
        TASKS,
    ]),
]);
pub const CLIENT_CAPABILITIES: Shape = All(&[
    OPEN_ENDED,
    Object(&[
        may("roots", CHANGING).until(V2025_11_25),
        may("roots", ANY_OBJECT).since(V2026_07_28),
        may("sampling", ANY_OBJECT),
        may("elicitation", ANY_OBJECT).since(V2025_06_18),
        TASKS,
    ]),
]);

/// As 2025-11-25 has it. The later extension has its own.
pub const TASK: Shape = Object(&[
    must("taskId", Text),
    must("status", Word(&["working", "input_required", "completed", "failed", "cancelled"])),
    must("createdAt", Text),
    must("lastUpdatedAt", Text),
    must("ttl", Pick(|ttl, _| if ttl.kind() == JsonKind::Null { Any } else { Whole })),
    may("statusMessage", Text),
    may("pollInterval", Whole),
]);

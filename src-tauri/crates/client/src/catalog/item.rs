//! One entry of a list. A bad one is kept too, with what is wrong with it.

use iri_string::template::UriTemplateStr;
use merak_wire::json::{JsonBuf, Members};
use merak_wire::{Json, mcp_headers};
use serde::Serialize;
use serde_json::{Map, Value, json};
use ts_rs::TS;

merak_wire::named_enum! {
    ItemKind {
        Tool = "tool",
        Resource = "resource",
        Template = "template",
        Prompt = "prompt",
    }
}

/// What the protocol calls the parts of one kind.
pub struct Vocabulary {
    pub capability: &'static str,
    pub list_method: &'static str,
    pub list_member: &'static str,
    /// The member that identifies an item.
    pub key_member: &'static str,
    pub use_method: &'static str,
}

impl ItemKind {
    pub fn words(self) -> Vocabulary {
        let (capability, list_method, list_member, key_member, use_method) = match self {
            Self::Tool => ("tools", "tools/list", "tools", "name", "tools/call"),
            Self::Resource => ("resources", "resources/list", "resources", "uri", "resources/read"),
            Self::Template => {
                ("resources", "resources/templates/list", "resourceTemplates", "uriTemplate", "resources/read")
            }
            Self::Prompt => ("prompts", "prompts/list", "prompts", "name", "prompts/get"),
        };
        Vocabulary { capability, list_method, list_member, key_member, use_method }
    }
}

#[derive(Debug, Clone)]
pub struct Item {
    pub summary: ItemSummary,
    /// The definition as the server sent it.
    pub raw: JsonBuf,
    /// Another of its list has the same name, so a request may reach either.
    pub is_name_shared: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ItemSummary {
    pub kind: ItemKind,
    /// Its name, URI or URI template, made unique within its list.
    pub key: String,
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// The annotations that a tool declares true.
    pub hints: Vec<String>,
    pub mime_type: Option<String>,
    pub app_uri: Option<String>,
    pub problem: Option<String>,
}

const HINTS: [(&str, &str); 4] = [
    ("readOnlyHint", "read-only"),
    ("destructiveHint", "destructive"),
    ("idempotentHint", "idempotent"),
    ("openWorldHint", "open-world"),
];

impl Item {
    /// `place` counts from 1. `mirrors_headers` says that `x-mcp-header` marks are in force.
    pub(crate) fn read(kind: ItemKind, raw: Json<'_>, place: usize, mirrors_headers: bool) -> Self {
        let members = raw.members();
        let key = members.string(kind.words().key_member).unwrap_or_else(|| format!("#{place}"));
        let annotations = members.get("annotations").map(Json::members).unwrap_or_default();
        let hints = HINTS.iter().filter(|(member, _)| annotations.get(member).is_some_and(Json::is_true));
        let app = members.get("_meta").and_then(|meta| meta.at(&["ui", "resourceUri"]).or(meta.get("ui/resourceUri")));
        let summary = ItemSummary {
            kind,
            name: members.string("name").unwrap_or_else(|| key.clone()),
            key,
            title: members.string("title").or_else(|| annotations.string("title")),
            description: members.string("description"),
            hints: hints.map(|(_, hint)| (*hint).into()).collect(),
            mime_type: members.string("mimeType"),
            app_uri: app.and_then(Json::string),
            problem: if raw.is_object() {
                problem(kind, &members, mirrors_headers)
            } else {
                Some("is not an object".into())
            },
        };
        Self { summary, raw: raw.to_buf(), is_name_shared: false }
    }

    /// One of which nothing is known but the name or URI that a request gave.
    pub fn named(kind: ItemKind, key: &str) -> Self {
        Self::read(kind, JsonBuf::from(json!({ kind.words().key_member: key })).json(), 1, false)
    }

    /// A resource can be read without being listed, as one that a template leads to.
    pub fn unlisted_resource(kind: ItemKind, uri: &str) -> Option<Self> {
        let raw = JsonBuf::from(json!({ "name": uri, "uri": uri }));
        (kind == ItemKind::Resource).then(|| Self::read(kind, raw.json(), 1, false))
    }

    /// What a request must name to use the item.
    pub fn address(&self) -> String {
        let address = self.raw.json().get(self.summary.kind.words().key_member).and_then(Json::string);
        address.unwrap_or_else(|| self.summary.key.clone())
    }

    /// Whether a 2025-11-25 tool may or must be called as a task.
    pub fn task_support(&self) -> Option<String> {
        self.raw.json().at(&["execution", "taskSupport"])?.string()
    }

    /// A tool's own schema, or one made from a prompt's arguments or a template's variables.
    pub fn input_schema(&self) -> Option<JsonBuf> {
        let raw = self.raw.json();
        let fields: Vec<(String, Option<String>, bool)> = match self.summary.kind {
            ItemKind::Tool => return raw.get("inputSchema").map(Json::to_buf),
            ItemKind::Resource => return None,
            ItemKind::Template => return super::template::schema(&self.address()),
            ItemKind::Prompt => {
                let field = |argument: Members<'_>| {
                    let is_required = argument.get("required").is_some_and(Json::is_true);
                    Some((argument.string("name")?, argument.string("description"), is_required))
                };
                raw.members().items("arguments").into_iter().map(Json::members).filter_map(field).collect()
            }
        };
        let required: Vec<_> = fields.iter().filter(|(.., is_required)| *is_required).map(|(name, ..)| name).collect();
        let property = |(name, description, _): &(String, Option<String>, bool)| match description {
            Some(description) => (name.clone(), json!({ "type": "string", "description": description })),
            None => (name.clone(), json!({ "type": "string" })),
        };
        let properties: Map<String, Value> = fields.iter().map(property).collect();
        Some(json!({ "type": "object", "properties": properties, "required": required }).into())
    }
}

fn problem(kind: ItemKind, members: &Members<'_>, mirrors_headers: bool) -> Option<String> {
    if let Some(missing) = [kind.words().key_member, "name"].into_iter().find(|member| members.string(member).is_none())
    {
        return Some(format!("has no {missing} that is a string"));
    }
    match (kind, members.get("inputSchema").filter(|schema| schema.is_object())) {
        (ItemKind::Tool, None) => Some("has no inputSchema that is an object".into()),
        (ItemKind::Tool, Some(schema)) if schema.get("type").and_then(Json::string).as_deref() != Some("object") => {
            Some("has an inputSchema without \"type\":\"object\"".into())
        }
        (ItemKind::Tool, Some(schema)) if mirrors_headers => {
            mcp_headers::marked_properties(schema).err().map(|why| format!("is rejected: {why}"))
        }
        (ItemKind::Template, _) => UriTemplateStr::new(&members.string("uriTemplate")?)
            .err()
            .map(|why| format!("has a bad URI template: {why}")),
        _ => None,
    }
}

use serde::Serialize;
use ts_rs::TS;

use crate::cost::{self, DefinitionCost};
use crate::json::{self, Object};
use crate::{meaning, names};

/// Long enough for any real description; past it, more text says nothing new about what an item means.
const MOST_DESCRIPTION_CHARS: usize = 4000;
const MOST_FIELD_DESCRIPTION_CHARS: usize = 300;
const MOST_FIELDS: usize = 200;
const DEEPEST_OUTPUT_FIELD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum StarKind {
    Tool,
    Resource,
    Template,
    Prompt,
}

/// What a tool's annotations say that a call does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ToolEffect {
    Reads,
    Writes,
    Destroys,
    Undeclared,
}

impl ToolEffect {
    fn of(annotations: &Object) -> Self {
        match (annotations.raw("readOnlyHint"), annotations.raw("destructiveHint")) {
            (_, Some("true")) => Self::Destroys,
            (Some("true"), _) => Self::Reads,
            (_, Some("false")) => Self::Writes,
            // Unless it says otherwise, a tool that writes counts as destructive.
            (Some("false"), _) => Self::Destroys,
            _ => Self::Undeclared,
        }
    }
}

/// One entry of a server's lists, reduced to what likeness and relations read.
#[derive(Debug, Clone)]
pub struct Item {
    pub server: String,
    pub kind: StarKind,
    /// The name, URI or URI template by which it is called.
    pub key: String,
    pub name: String,
    pub cost: DefinitionCost,
    pub(crate) description: String,
    pub(crate) name_words: Vec<String>,
    /// The text whose meaning stands for it.
    pub(crate) gist: String,
    /// A tool that only an app may call is not.
    pub(crate) is_for_model: bool,
    pub(crate) effect: ToolEffect,
    pub(crate) inputs: Vec<Field>,
    pub(crate) outputs: Vec<Field>,
    pub(crate) app_uri: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Field {
    pub name: String,
    /// The name of the object that holds it; empty at the top.
    pub owner: String,
    pub description: String,
    pub json_type: Option<String>,
    pub required: bool,
}

impl Item {
    /// Reads a definition as the server listed it. Parts that are missing or malformed count as empty.
    pub fn read(server: &str, kind: StarKind, key: &str, definition: &str) -> Self {
        let cost = match kind {
            StarKind::Tool => cost::tool_cost(definition),
            _ => DefinitionCost { tokens: cost::count(&json::compact(definition)), ..DefinitionCost::default() },
        };
        Self { cost, ..Self::uncounted(server, kind, key, definition) }
    }

    /// The same without its cost, which takes the longest.
    pub fn uncounted(server: &str, kind: StarKind, key: &str, definition: &str) -> Self {
        let object = Object::parse(definition);
        let meta = object.object("_meta");
        let inputs = match kind {
            StarKind::Tool => fields(&object.object("inputSchema"), 0),
            StarKind::Prompt => object.array("arguments").into_iter().filter_map(prompt_argument).collect(),
            StarKind::Template => template_variables(key),
            StarKind::Resource => Vec::new(),
        };
        let name = object.string("name").unwrap_or_else(|| key.to_owned());
        let description = start_of(object.string("description"), MOST_DESCRIPTION_CHARS);
        Self {
            server: server.to_owned(),
            kind,
            key: key.to_owned(),
            name_words: names::words_of(&name, char::is_alphabetic),
            gist: meaning::gist(&name, &description),
            name,
            cost: DefinitionCost::default(),
            description,
            is_for_model: cost::is_for_model(&object),
            effect: if kind == StarKind::Tool {
                ToolEffect::of(&object.object("annotations"))
            } else {
                ToolEffect::Reads
            },
            inputs,
            outputs: fields(&object.object("outputSchema"), DEEPEST_OUTPUT_FIELD),
            app_uri: meta.object("ui").string("resourceUri").or_else(|| meta.string("ui/resourceUri")),
        }
    }

    /// The description's first sentence, and the rest.
    pub(crate) fn summary(&self) -> (&str, &str) {
        let text = self.description.trim();
        let end = [text.find(". ").map(|stop| stop + 1), text.find('\n')].into_iter().flatten().min();
        text.split_at(end.unwrap_or(text.len()))
    }

    pub(crate) fn is_app(&self) -> bool {
        self.kind != StarKind::Tool && self.key.starts_with("ui://")
    }

    pub(crate) fn identity(&self) -> (&str, StarKind, &str) {
        (&self.server, self.kind, &self.key)
    }
}

fn start_of(text: Option<String>, chars: usize) -> String {
    let text = text.unwrap_or_default();
    if text.len() <= chars { text } else { text.chars().take(chars).collect() }
}

/// A schema's properties, and theirs down to `depth` more levels.
fn fields(schema: &Object, depth: usize) -> Vec<Field> {
    let mut found = Vec::new();
    collect_fields(schema, "", depth, &mut found);
    if depth > 0 {
        for (name, definition) in schema.object("$defs").objects() {
            collect_fields(&definition, name, 0, &mut found);
        }
    }
    found
}

fn collect_fields(schema: &Object, owner: &str, depth: usize, found: &mut Vec<Field>) {
    let required: Vec<String> = schema.array("required").into_iter().filter_map(json::string).collect();
    for (name, property) in schema.object("properties").objects() {
        if found.len() == MOST_FIELDS {
            return;
        }
        found.push(Field {
            name: name.to_owned(),
            owner: owner.to_owned(),
            description: start_of(property.string("description"), MOST_FIELD_DESCRIPTION_CHARS),
            json_type: property.string("type"),
            required: required.iter().any(|other| other == name),
        });
        if depth > 0 {
            collect_fields(&property, name, depth - 1, found);
            collect_fields(&property.object("items"), name, depth - 1, found);
        }
    }
}

fn prompt_argument(argument: &str) -> Option<Field> {
    let argument = Object::parse(argument);
    let required = argument.raw("required") == Some("true");
    Some(Field { name: argument.string("name")?, required, ..Field::default() })
}

fn template_variables(template: &str) -> Vec<Field> {
    let expressions = template.split('{').skip(1).filter_map(|rest| rest.split('}').next());
    expressions
        .flat_map(|expression| expression.split(','))
        .map(|name| name.trim_matches(|letter: char| !letter.is_alphanumeric()).to_owned())
        .map(|name| Field { name, required: true, ..Field::default() })
        .take(MOST_FIELDS)
        .collect()
}

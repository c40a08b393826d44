//! The tools that a model is offered, under names that every provider takes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use merak_analysis::cost::is_visible_to_model;
use merak_client::catalog::{Item, ItemKind};
use merak_client::{Connection, ConnectionState};
use merak_compress::RETRIEVE_TOOL;
use merak_model::ToolDefinition;
use merak_wire::text::excerpt;
use merak_wire::{Json, ServerId};
use serde_json::json;

use super::{ChatSettings, ToolRef};

const LONGEST_NAME: usize = 64;
const MOST_NAMES_SHOWN: usize = 8;

#[derive(Clone)]
pub struct ChatServer {
    pub id: ServerId,
    pub name: String,
    pub connection: Arc<Connection>,
}

#[derive(Clone, Default)]
pub struct Toolbox {
    pub(super) tools: Vec<OfferedTool>,
    /// What the servers tell a model about themselves.
    pub(super) instructions: Vec<String>,
    /// What was renamed or left out, in sentences.
    pub(super) changes: Vec<String>,
}

#[derive(Clone)]
pub(super) struct OfferedTool {
    pub definition: ToolDefinition,
    /// Absent for Merak's own retrieve tool.
    pub source: Option<(ChatServer, Item)>,
}

impl Toolbox {
    /// The tools that the connected ones among `servers` have listed by now.
    pub fn gather(servers: &[ChatServer], settings: &ChatSettings) -> Self {
        let mut toolbox = Self::default();
        let tools: Vec<_> = servers.iter().flat_map(|server| toolbox.tools_of(server, settings)).collect();
        let mut taken: HashSet<String> =
            settings.compresses_results.then(|| RETRIEVE_TOOL.into()).into_iter().collect();
        let mut uses: HashMap<String, usize> = taken.iter().map(|name| (name.clone(), 1)).collect();
        for (_, tool) in &tools {
            *uses.entry(tool.summary.key.clone()).or_default() += 1;
        }
        let keeps_name = |name: &str| uses[name] == 1 && acceptable_name(name) == name;
        taken.extend(uses.keys().filter(|name| keeps_name(name)).cloned());
        for (server, tool) in tools {
            let own = &tool.summary.key;
            let name = if keeps_name(own) {
                own.clone()
            } else {
                let wanted = if uses[own] == 1 { own.clone() } else { format!("{}__{own}", server.name) };
                let name = unused_name(&acceptable_name(&wanted), &mut taken);
                toolbox.changes.push(format!("{} was sent as {name}.", excerpt(own.as_bytes(), 200)));
                name
            };
            let schema = tool.input_schema().unwrap_or_else(|| Json::EMPTY_OBJECT.to_buf());
            let mut mask = |text: &str| toolbox.masked(&server, text, &format!("the definition of {name}"));
            let description = tool.summary.description.as_deref().map(&mut mask);
            let schema = Json::parse(&mask(schema.json().text())).unwrap_or(Json::EMPTY_OBJECT).to_buf();
            let definition = ToolDefinition { name, description, schema };
            toolbox.tools.push(OfferedTool { definition, source: Some((server, tool)) });
        }
        if settings.compresses_results {
            toolbox.tools.push(OfferedTool { definition: retrieve_tool(), source: None });
        }
        toolbox
    }

    fn tools_of(&mut self, server: &ChatServer, settings: &ChatSettings) -> Vec<(ChatServer, Item)> {
        let (status, catalog) = (server.connection.status(), server.connection.catalog());
        if status.state != ConnectionState::Connected {
            self.changes.push(format!("The tools of {} were left out: it is not connected.", server.name));
            return Vec::new();
        }
        let instructions = status.handshake.and_then(|handshake| handshake.instructions);
        let instructions = instructions.filter(|text| !text.trim().is_empty());
        let instructions =
            instructions.map(|text| self.masked(server, &text, &format!("the instructions of {}", server.name)));
        self.instructions
            .extend(instructions.map(|text| format!("Instructions of the server {}:\n{text}", server.name)));
        let listing = catalog.listing(ItemKind::Tool);
        self.changes
            .extend(listing.failure.iter().map(|why| format!("The tool list of {} broke off: {why}", server.name)));
        let mut tools = listing.items.clone();
        let is_unchosen = |tool: &Item| {
            settings.left_out_tools.contains(&ToolRef { server: server.id.clone(), name: tool.summary.key.clone() })
        };
        self.leave_out(&mut tools, "only an app may call", |tool| !is_visible_to_model(tool.raw.json().text()));
        self.leave_out(&mut tools, "not chosen for this chat", is_unchosen);
        self.leave_out(&mut tools, "the definition is broken", |tool| tool.summary.problem.is_some());
        tools.into_iter().map(|tool| (server.clone(), tool)).collect()
    }

    /// A server may repeat its own settings, such as the address of its database.
    fn masked(&mut self, server: &ChatServer, text: &str, place: &str) -> String {
        let (masked, change) = (server.connection.mask_for_model(text), format!("A secret in {place} was masked."));
        if masked != text && self.changes.last() != Some(&change) {
            self.changes.push(change);
        }
        masked
    }

    fn leave_out(&mut self, tools: &mut Vec<Item>, why: &str, goes: impl Fn(&Item) -> bool) {
        let names: Vec<_> = tools.extract_if(.., |tool| goes(tool)).map(|tool| tool.summary.key).collect();
        if !names.is_empty() {
            self.changes.push(format!("Left out ({why}): {}.", some_of(&names, MOST_NAMES_SHOWN)));
        }
    }

    pub(crate) fn offered(&self) -> impl Iterator<Item = &Item> {
        self.tools.iter().filter_map(|tool| Some(&tool.source.as_ref()?.1))
    }

    /// It changes whenever a model would be told something else.
    pub fn fingerprint(&self) -> String {
        let definitions = self.tools.iter().map(|tool| &tool.definition);
        let told = definitions.map(|tool| (&tool.name, &tool.description, tool.schema.json().text()));
        merak_compress::hash(&json!([told.collect::<Vec<_>>(), self.instructions]).to_string())
    }

    /// By the name that the model was given.
    pub(super) fn find(&self, name: &str) -> Option<&OfferedTool> {
        self.tools.iter().find(|tool| tool.definition.name == name)
    }
}

/// "a, b and 3 more".
pub(super) fn some_of(names: &[String], most: usize) -> String {
    let shown: Vec<_> = names.iter().take(most).map(|name| excerpt(name.as_bytes(), 80)).collect();
    let more = if names.len() > most { format!(" and {} more", names.len() - most) } else { String::new() };
    shown.join(", ") + &more
}

/// Gemini also wants a letter or an underscore first.
fn acceptable_name(name: &str) -> String {
    let mut name = name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
    if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        name.insert(0, '_');
    }
    name.truncate(LONGEST_NAME);
    name
}

fn unused_name(wanted: &str, taken: &mut HashSet<String>) -> String {
    // Counting on from the number of names finds a free one at once, however many tools want the same.
    let (mut name, mut number) = (wanted.to_owned(), taken.len());
    while !taken.insert(name.clone()) {
        number += 1;
        let suffix = format!("_{number}");
        name = format!("{}{suffix}", &wanted[..wanted.len().min(LONGEST_NAME - suffix.len())]);
    }
    name
}

fn retrieve_tool() -> ToolDefinition {
    let hash = json!({ "type": "string", "description": "The 16 hex digits after \"hash=\" in compressed text." });
    ToolDefinition {
        name: RETRIEVE_TOOL.into(),
        description: Some(
            "Returns the exact original of a compressed result. Use it when something that was left out is needed."
                .into(),
        ),
        schema: json!({ "type": "object", "properties": { "hash": hash }, "required": ["hash"] }).into(),
    }
}

//! The latest lists that a server gave, and what a rule about definitions is shown.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::OnceLock;

use indexmap::IndexSet;
use merak_wire::json::{JsonBuf, JsonKind, Members};
use merak_wire::text::clip;
use merak_wire::{Json, Revision};

use super::event::Spot;
use super::rule::{Hit, Hits};
use super::session::Asked;
use crate::StarKind;
use crate::meaning::MeaningSource;
use crate::validation::Schema;

pub struct Listed<'a> {
    pub server: &'a str,
    pub revision: Revision,
    pub is_http: bool,
    pub lists: &'a Lists,
    pub meanings: Option<&'a dyn MeaningSource>,
}

#[derive(Default)]
pub struct Lists {
    listings: [Listing; 4],
    pub instructions: Option<(String, Spot)>,
    /// When the latest of it came, in microseconds.
    pub time: i64,
}

#[derive(Default)]
pub struct Listing {
    pub items: Vec<Definition>,
    /// How many items the first page has, and where it is.
    pub first_page: Option<(usize, Spot)>,
    /// The cursors that the server has given out for it, in order.
    pub cursors: IndexSet<String>,
    pub is_whole: bool,
    by_key: HashMap<String, usize>,
    pages: HashSet<u64>,
}

pub struct Definition {
    pub kind: StarKind,
    /// As in the catalog: made unique, and made up where it is missing.
    pub key: String,
    pub is_repeat: bool,
    pub raw: JsonBuf,
    pub spot: Spot,
    /// Its place in its page.
    index: usize,
    schemas: [OnceLock<Option<Schema>>; 2],
}

pub struct ListWords {
    pub kind: StarKind,
    pub noun: &'static str,
    pub method: &'static str,
    pub member: &'static str,
    pub key: &'static str,
}

pub static LISTS: [ListWords; 4] = [
    ListWords { kind: StarKind::Tool, noun: "tool", method: "tools/list", member: "tools", key: "name" },
    ListWords { kind: StarKind::Resource, noun: "resource", method: "resources/list", member: "resources", key: "uri" },
    ListWords {
        kind: StarKind::Template,
        noun: "template",
        method: "resources/templates/list",
        member: "resourceTemplates",
        key: "uriTemplate",
    },
    ListWords { kind: StarKind::Prompt, noun: "prompt", method: "prompts/list", member: "prompts", key: "name" },
];

pub fn list_of(method: &str) -> Option<&'static ListWords> {
    LISTS.iter().find(|words| words.method == method)
}

impl Listed<'_> {
    pub fn tools(&self) -> &[Definition] {
        &self.lists.of(StarKind::Tool).items
    }

    pub fn tools_for_model(&self) -> impl Iterator<Item = &Definition> {
        self.tools().iter().filter(|tool| tool.is_for_model())
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.lists.listings.iter().flat_map(|listing| &listing.items)
    }

    /// Starts a hit on the server's instructions. `problem` follows them in a sentence.
    pub fn on_instructions<'h>(&self, hits: &'h mut Hits, problem: impl std::fmt::Display) -> &'h mut Hit {
        let spot = self.lists.instructions.as_ref().map(|(_, spot)| *spot).unwrap_or_default();
        hits.add(format!("The text of the server's instructions {problem}")).at("result.instructions").seen(spot)
    }

    pub fn instructions(&self) -> &str {
        self.lists.instructions.as_ref().map_or("", |(text, _)| text)
    }
}

impl Lists {
    pub fn of(&self, kind: StarKind) -> &Listing {
        &self.listings[kind as usize]
    }

    pub fn of_mut(&mut self, kind: StarKind) -> &mut Listing {
        &mut self.listings[kind as usize]
    }

    pub fn tool(&self, name: &str) -> Option<&Definition> {
        self.of(StarKind::Tool).find(name)
    }
}

impl Listing {
    pub fn find(&self, key: &str) -> Option<&Definition> {
        self.by_key.get(key).map(|&place| &self.items[place])
    }

    pub fn is_unfinished(&self) -> bool {
        self.first_page.is_some() && !self.is_whole
    }

    /// Whether a page has come before and points to itself or to an earlier one. A cursor alone tells nothing: it may
    /// stay the same while the pages go on, as a database's does.
    pub fn loops(&self, followed: &str, page: Json<'_>, next: &str) -> bool {
        self.pages.contains(&self.pages.hasher().hash_one(page.text()))
            && self.cursors.get_index_of(next).is_some_and(|next| Some(next) <= self.cursors.get_index_of(followed))
    }

    /// A page that comes twice, as under a cursor that loops, counts once.
    pub fn add_page(&mut self, words: &ListWords, asked: &Asked, result: &Members<'_>, spot: Spot) {
        let page = result.get(words.member).unwrap_or(Json::EMPTY_OBJECT);
        if self.pages.insert(self.pages.hasher().hash_one(page.text())) {
            for (index, raw) in page.items().into_iter().enumerate() {
                let place = self.items.len();
                let key = raw.get(words.key).and_then(Json::string).unwrap_or_else(|| format!("#{}", place + 1));
                let is_repeat = *self.by_key.entry(key.clone()).or_insert(place) != place;
                let key = if is_repeat { format!("{key} #{}", place + 1) } else { key };
                self.items.push(Definition {
                    kind: words.kind,
                    key,
                    is_repeat,
                    raw: raw.to_buf(),
                    spot,
                    index,
                    schemas: Default::default(),
                });
            }
        }
        if asked.cursor.is_none() {
            self.first_page = Some((self.items.len(), spot));
        }
        let next = result.get("nextCursor").filter(|next| next.kind() != JsonKind::Null);
        self.is_whole = next.is_none();
        self.cursors.extend(next.map(Json::plain));
    }
}

impl Definition {
    pub fn words(&self) -> &'static ListWords {
        &LISTS[self.kind as usize]
    }

    /// `The tool "search"`.
    pub fn label(&self) -> String {
        format!("The {} {:?}", self.words().noun, clip(&self.key, 80))
    }

    pub fn place(&self, path: &str) -> String {
        let ListWords { method, member, .. } = self.words();
        format!("{method}: result.{member}[{}]{}{path}", self.index, if path.is_empty() { "" } else { "." })
    }

    pub fn get(&self, member: &str) -> Option<Json<'_>> {
        self.raw.json().get(member)
    }

    pub fn string(&self, member: &str) -> Option<String> {
        self.get(member)?.string()
    }

    /// For `inputSchema` or `outputSchema`. It is compiled once.
    pub fn schema(&self, member: &str) -> Option<&Schema> {
        let schema = &self.schemas[usize::from(member == "outputSchema")];
        schema.get_or_init(|| self.get(member).filter(|schema| schema.is_object()).map(Schema::compile)).as_ref()
    }

    pub fn has_app(&self) -> bool {
        let meta = self.get("_meta").unwrap_or(Json::EMPTY_OBJECT);
        meta.at(&["ui", "resourceUri"]).or(meta.get("ui/resourceUri")).is_some()
    }

    /// Whether hosts show it to a model, as they do unless it is only for its app.
    pub fn is_for_model(&self) -> bool {
        let visibility = self.raw.json().at(&["_meta", "ui", "visibility"]);
        visibility.is_none_or(|who| who.items().iter().any(|who| who.text() == "\"model\""))
    }
}

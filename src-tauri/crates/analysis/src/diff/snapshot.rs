//! All that a server offers, in a form that is the same whenever the offer is.

use std::collections::{BTreeMap, BTreeSet};

use merak_wire::Json;
use merak_wire::json::{JsonKind, quote};

use crate::json;

const FORMAT: u32 = 1;
/// These lead their object, so that a definition reads well. Other keys follow in the order of their bytes.
const LEADING_KEYS: [&str; 6] = ["name", "uri", "uriTemplate", "title", "type", "description"];
pub(super) const REVISIONS: &str = "supportedVersions";
const ABOUT_KEYS: [&str; 5] = ["serverInfo", "protocolVersion", REVISIONS, "capabilities", "instructions"];

merak_wire::named_enum! {
    /// What a change is a change of.
    Subject {
        Server = "server",
        Tool = "tool",
        Resource = "resource",
        Template = "template",
        Prompt = "prompt",
        Skill = "skill",
    }
}

/// Each list's member in a file, and the member that identifies an item of it.
const LISTS: [(Subject, &str, &str); 5] = [
    (Subject::Tool, "tools", "name"),
    (Subject::Resource, "resources", "uri"),
    (Subject::Template, "resourceTemplates", "uriTemplate"),
    (Subject::Prompt, "prompts", "name"),
    (Subject::Skill, "skills", "uri"),
];

/// Every value is compact JSON text with its keys in order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub(super) about: BTreeMap<&'static str, String>,
    /// A bad server may list several items under one key.
    pub(super) items: BTreeMap<(Subject, String), Vec<String>>,
    /// The lists that are not known to be empty: `merak list` prints only one.
    untold: BTreeSet<Subject>,
}

impl Snapshot {
    /// Takes `serverInfo`, `protocolVersion`, `supportedVersions`, `capabilities` and `instructions` from an object.
    pub fn describe(&mut self, about: Json<'_>) {
        let members = about.members();
        let given = |key| Some((key, canonical(members.get(key).filter(|value| value.kind() != JsonKind::Null)?)));
        self.about.extend(ABOUT_KEYS.into_iter().filter_map(given));
    }

    /// Takes a definition as the server listed it.
    pub fn add(&mut self, subject: Subject, definition: Json<'_>) {
        let member = LISTS.iter().find(|(known, ..)| *known == subject).map_or("name", |(.., member)| member);
        let key = definition.get(member).map(Json::plain).unwrap_or_default();
        let same_key = self.items.entry((subject, key)).or_default();
        let definition = canonical(definition);
        same_key.insert(same_key.partition_point(|other| *other < definition), definition);
    }

    pub fn len(&self) -> usize {
        self.items.values().map(Vec::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The lists that both tell of, each with its member in a file.
    pub fn lists_shared_with(&self, other: &Self) -> Vec<(Subject, &'static str)> {
        let is_told = |subject: &Subject| !self.untold.contains(subject) && !other.untold.contains(subject);
        LISTS
            .into_iter()
            .map(|(subject, member, _)| (subject, member))
            .filter(|(subject, _)| is_told(subject))
            .collect()
    }

    pub fn tells_every_list(&self) -> bool {
        self.untold.is_empty()
    }

    /// The file, without a last line end.
    pub fn to_text(&self) -> String {
        let mut members = vec![format!("\"version\":{FORMAT}")];
        members.extend(ABOUT_KEYS.iter().filter_map(|key| Some(format!("\"{key}\":{}", self.about.get(key)?))));
        for (subject, member, _) in LISTS {
            let listed = self.items.iter().filter(|((known, _), _)| *known == subject);
            let listed: Vec<&str> = listed.flat_map(|(_, definitions)| definitions).map(String::as_str).collect();
            if subject != Subject::Skill || !listed.is_empty() {
                members.push(format!("\"{member}\":[{}]", listed.join(",")));
            }
        }
        let text = format!("{{{}}}", members.join(","));
        Json::leading(&text).map(Json::pretty).unwrap_or_default()
    }

    /// Reads a file of [`Self::to_text`], or what `merak list --json` prints. The error goes after the file's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let file = Json::parse(text.trim_start_matches('\u{feff}')).map_err(|why| format!("it is not JSON: {why}"))?;
        let members = file.members();
        if let Some(newer) = members.get("version").and_then(Json::number).filter(|&found| found > f64::from(FORMAT)) {
            return Err(format!("it was written by a newer Merak (format {newer})"));
        }
        let lists: Vec<_> = LISTS.iter().filter_map(|&(of, name, _)| Some((of, name, members.get(name)?))).collect();
        if lists.is_empty() {
            return Err("it is not a snapshot: it has no tools, resources, resourceTemplates or prompts".into());
        }
        let mut snapshot = Self::default();
        snapshot.describe(file);
        if members.get("version").is_none() {
            snapshot.untold.extend(LISTS.iter().filter(|(_, name, _)| members.get(name).is_none()).map(|list| list.0));
        }
        for (subject, name, list) in lists {
            if list.kind() != JsonKind::Array {
                return Err(format!("its {name} is not an array"));
            }
            list.items().into_iter().for_each(|definition| snapshot.add(subject, definition));
        }
        Ok(snapshot)
    }
}

/// The same text for JSON that differs only in white space, escapes and the order of keys. Digits stay.
pub(crate) fn canonical(value: Json<'_>) -> String {
    match value.kind() {
        JsonKind::Object => {
            let rank = |key: &str| LEADING_KEYS.iter().position(|&leading| leading == key).unwrap_or(usize::MAX);
            let sorted: BTreeMap<_, _> =
                value.members().0.into_iter().map(|(key, value)| ((rank(&key), key), value)).collect();
            let member = |((_, key), value): ((usize, String), _)| format!("{}:{}", quote(&key), canonical(value));
            format!("{{{}}}", sorted.into_iter().map(member).collect::<Vec<_>>().join(","))
        }
        JsonKind::Array => format!("[{}]", value.items().into_iter().map(canonical).collect::<Vec<_>>().join(",")),
        _ => json::compact(value.text()),
    }
}

//! Which recorded result an id in a later call has come from.

use std::collections::{HashMap, HashSet};

use merak_analysis::words_of;
use merak_wire::Json;
use merak_wire::json::{JsonKind, quote};

use super::SavedCall;
use super::placeholders::is_name;

const ID_ENDINGS: [&str; 6] = ["id", "key", "uri", "slug", "handle", "number"];
/// Unlike `issue_numbers`, these alone are seldom ids.
const PLAIN_PLURALS: [&str; 2] = ["keys", "numbers"];
/// They say nothing of what an id is the id of.
const EMPTY_WORDS: &str = "add content create delete find get list new read remove set structured text update";
/// A larger result is a listing or a document, and not the answer to a create.
const LARGEST_SEARCHED_RESULT: usize = 64 << 10;

/// By the id, as JSON text. On a fresh database, the first project and the first issue both have the id 1.
#[derive(Default)]
pub struct Origins(HashMap<String, Vec<Origin>>);

pub struct Origin {
    /// Its place among the calls.
    pub call: usize,
    pub member: String,
    pub path: String,
    subjects: HashSet<String>,
}

impl Origins {
    pub fn note(&mut self, place: usize, call: &SavedCall, sent: &str, reply: Json<'_>) {
        if reply.text().len() > LARGEST_SEARCHED_RESULT {
            return;
        }
        // What the call itself sent is the user's choice, which the result only repeats.
        let sent: HashSet<_> = Json::leading(sent).into_iter().flat_map(Json::tokens).collect();
        each_id(reply, "", "", &mut |member, path, value| {
            if !sent.contains(value.text()) {
                let subjects = subjects_of(&format!("{} {path}", call.key));
                let origins = self.0.entry(value.text().to_owned()).or_default();
                if origins.iter().all(|known| known.subjects != subjects) {
                    origins.push(Origin { call: place, member: member.into(), path: path.into(), subjects });
                }
            }
        });
    }

    /// The first result that is about what the argument names, or else about what the tool does.
    pub fn of(&self, value: Json<'_>, member: &str, tool: &str) -> Option<&Origin> {
        // A small number is equal to an id by chance too often.
        let origins = self.0.get(value.text()).filter(|_| value.kind() == JsonKind::String || is_id(member))?;
        let wanted = [member, tool].map(subjects_of);
        origins.iter().min_by_key(|origin| wanted.each_ref().map(|subjects| subjects.is_disjoint(&origin.subjects)))
    }
}

fn subjects_of(name: &str) -> HashSet<String> {
    let words = words_of(name, char::is_alphabetic).into_iter().map(|word| word.trim_end_matches('s').to_owned());
    words.filter(|word| EMPTY_WORDS.split(' ').chain(ID_ENDINGS).all(|empty| empty != word)).collect()
}

fn is_id(member: &str) -> bool {
    let singular = member.strip_suffix('s').unwrap_or(member).to_lowercase();
    is_name(member) && !PLAIN_PLURALS.contains(&member) && ID_ENDINGS.iter().any(|ending| singular.ends_with(ending))
}

fn each_id(value: Json<'_>, member: &str, path: &str, visit: &mut impl FnMut(&str, &str, Json<'_>)) {
    let text = value.string().filter(|text| text.starts_with(['{', '[']));
    if let Some(inner) = text.as_deref().and_then(|text| Json::parse(text).ok()) {
        return each_id(inner, member, path, visit);
    }
    if matches!(value.kind(), JsonKind::String | JsonKind::Number) {
        // A masked value, such as the token of a login, has the same marker wherever it stands.
        if is_id(member) || (is_name(member) && value.text().starts_with("\"[masked:")) {
            visit(member, path.trim_start_matches('.'), value);
        }
        return;
    }
    for (index, (key, child)) in value.children().enumerate() {
        match key.map(Json::plain) {
            Some(key) if is_name(&key) => each_id(child, &key, &format!("{path}.{key}"), visit),
            Some(key) => each_id(child, &key, &format!("{path}[{}]", quote(&key)), visit),
            None => each_id(child, member, &format!("{path}[{index}]"), visit),
        }
    }
}

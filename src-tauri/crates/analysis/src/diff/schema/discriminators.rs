//! Whether a client can have relied on the tags that a result's schema names as discriminators.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::documents::REFERENCES;

/// These say something of members that they do not name.
const ABOUT_UNNAMED_MEMBERS: [&str; 3] = ["additionalProperties", "patternProperties", "unevaluatedProperties"];

/// Whether each `discriminator` of the new schema stood at the same place in the old one, with the same tag.
pub fn adds_no_discriminator(before: &str, after: &str) -> bool {
    if !after.contains("\"discriminator\"") {
        return true;
    }
    let read = |text| serde_json::from_str::<Value>(text).ok();
    let Some((before, after)) = read(before).zip(read(after)) else { return false };
    let mut search = Search::default();
    search.read_old(&before);
    let (mut adds_none, mut followed) = (search.adds_none(&before, &after), HashSet::new());
    // All that a new reference leads to is new at its place.
    while adds_none && let Some(reference) = search.new_references.pop() {
        if followed.insert(reference) {
            let target = reference.strip_prefix('#').and_then(|pointer| after.pointer(pointer));
            adds_none = target.is_some_and(|target| search.adds_none(&Value::Null, target));
        }
    }
    adds_none
}

#[derive(Default)]
struct Search<'a> {
    old_keys: HashSet<&'a str>,
    spoke_of_unnamed_members: bool,
    new_references: Vec<&'a str>,
}

impl<'a> Search<'a> {
    fn read_old(&mut self, value: &'a Value) {
        value.as_array().into_iter().flatten().for_each(|item| self.read_old(item));
        for (key, member) in value.as_object().into_iter().flatten() {
            self.old_keys.insert(key);
            self.spoke_of_unnamed_members |= member.is_object() && ABOUT_UNNAMED_MEMBERS.contains(&key.as_str());
            self.read_old(member);
        }
    }

    fn adds_none(&mut self, before: &Value, after: &'a Value) -> bool {
        let tag = |schema: &Value| schema["discriminator"]["propertyName"].as_str().map(str::to_owned);
        match after {
            Value::Array(items) => items.iter().enumerate().all(|(at, item)| self.adds_none(&before[at], item)),
            // As when a member is no longer optional.
            Value::Object(_) if lone_reference(after).is_some_and(|new| lone_reference(before) == Some(new)) => true,
            Value::Object(members) => {
                let changed = REFERENCES.into_iter().filter(|key| after[key] != before[key]);
                self.new_references.extend(changed.filter_map(|key| after[key].as_str()));
                tag(after).is_none_or(|new| tag(before) == Some(new))
                    && members.iter().all(|(keyword, member)| self.adds_none_under(keyword, &before[keyword], member))
            }
            _ => true,
        }
    }

    /// Nothing was promised of a member with a new name, and a new definition counts where it is referred to.
    fn adds_none_under(&mut self, keyword: &str, before: &Value, after: &'a Value) -> bool {
        let may_gain = before.is_object()
            && match keyword {
                "$defs" | "definitions" => true,
                "properties" => !self.spoke_of_unnamed_members,
                _ => false,
            };
        let Some(entries) = after.as_object().filter(|_| may_gain) else { return self.adds_none(before, after) };
        entries
            .iter()
            .all(|(name, entry)| !self.old_keys.contains(name.as_str()) || self.adds_none(&before[name], entry))
    }
}

/// What a schema refers to, if it holds no other schema but that of null.
fn lone_reference(schema: &Value) -> Option<&str> {
    let holds_more = |(key, value): &(&String, &Value)| *key != "default" && (value.is_object() || value.is_array());
    let mut nested = schema.as_object()?.iter().filter(holds_more);
    match (nested.next(), nested.next(), schema["$ref"].as_str()) {
        (None, _, reference) => reference,
        (Some((key, Value::Array(branches))), None, None) if key == "anyOf" => match &branches[..] {
            [branch, null] | [null, branch] if *null == json!({"type": "null"}) => lone_reference(branch),
            _ => None,
        },
        _ => None,
    }
}

//! Values from earlier results, by name. With a real id, a call gets past the look-up that would turn it away.

use std::collections::HashMap;

use merak_client::Reply;
use merak_wire::Json;
use merak_wire::json::{JsonKind, quote};
use serde_json::Value;

const MOST_NAMES: usize = 2000;
const MOST_A_NAME: usize = 3;
const LONGEST_VALUE: usize = 300;
const DEEPEST: usize = 6;

#[derive(Default)]
pub struct SeenValues(HashMap<String, Vec<Value>>);

impl SeenValues {
    /// A value that `is_secret` is never taken, since it would be printed with a finding.
    pub fn learn(&mut self, tool: &str, reply: &Reply, is_secret: &impl Fn(&str) -> bool) {
        let result = reply.content().members();
        let texts: Vec<_> =
            result.items("content").into_iter().filter_map(|block| block.get("text")?.string()).collect();
        let documents =
            result.get("structuredContent").into_iter().chain(texts.iter().filter_map(|text| Json::parse(text).ok()));
        // What `list_orders` gives is about orders.
        let subject = tool.rsplit(['_', '-', '.']).next().unwrap_or(tool);
        documents.for_each(|document| self.learn_within(document, subject, DEEPEST, is_secret));
    }

    fn learn_within(&mut self, value: Json<'_>, owner: &str, levels_left: usize, is_secret: &impl Fn(&str) -> bool) {
        let Some(levels_left) = levels_left.checked_sub(1) else { return };
        let most = if value.is_object() { MOST_NAMES } else { MOST_A_NAME };
        for (key, child) in value.children().take(most) {
            let key = key.map(Json::plain);
            let name = key.as_deref().unwrap_or(owner);
            let is_usable =
                || child.text().len() <= LONGEST_VALUE && !is_secret(&format!("{{{}:{child}}}", quote(name)));
            match child.kind() {
                JsonKind::Object | JsonKind::Array => self.learn_within(child, name, levels_left, is_secret),
                JsonKind::String | JsonKind::Number if is_usable() => {
                    self.keep(plain_name(name), child);
                    self.keep(plain_name(owner) + &plain_name(name), child);
                }
                _ => {}
            }
        }
    }

    fn keep(&mut self, name: String, value: Json<'_>) {
        let Ok(value) = serde_json::from_str(value.text()) else { return };
        if self.0.len() < MOST_NAMES {
            let values = self.0.entry(name).or_default();
            if values.len() < MOST_A_NAME && !values.contains(&value) {
                values.push(value);
            }
        }
    }

    /// `order_id` gets what stood under `orderId`, or under `id` in `orders`.
    pub fn named(&self, name: &str) -> &[Value] {
        self.0.get(&plain_name(name)).map_or(&[], Vec::as_slice)
    }

    /// Failing that, what stood under any `id`. It may well be the id of something else.
    pub fn any_id_for(&self, name: &str) -> &[Value] {
        if self.named(name).is_empty() && plain_name(name).ends_with("id") { self.named("id") } else { &[] }
    }
}

/// The same for `orderIds` and `order_id`.
fn plain_name(name: &str) -> String {
    let letters: String = name.chars().filter(|letter| letter.is_alphanumeric()).collect();
    letters.to_lowercase().trim_end_matches('s').into()
}

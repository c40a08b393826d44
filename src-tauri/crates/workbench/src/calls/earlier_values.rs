//! The values in a server's latest results, by the name that each stood under, for a form to offer.

use std::collections::BTreeMap;

use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind};
use merak_wire::secrets::is_secret_name;

const MOST_BYTES_SEARCHED: usize = 1 << 20;
const MOST_NAMES: usize = 500;
const MOST_VALUES_A_NAME: usize = 12;
const LONGEST_VALUE: usize = 300;
const DEEPEST: usize = 12;

/// Strings and numbers as JSON text, those of the latest result first.
pub type EarlierValues = BTreeMap<String, Vec<String>>;

/// `replies` are whole frames, the latest first.
pub fn among(replies: &[JsonBuf]) -> EarlierValues {
    let (mut values, mut bytes_left) = (EarlierValues::new(), MOST_BYTES_SEARCHED);
    for reply in replies.iter().map(JsonBuf::json) {
        let Some((left, result)) = bytes_left.checked_sub(reply.text().len()).zip(reply.get("result")) else {
            continue;
        };
        bytes_left = left;
        let result = result.members();
        result.get("structuredContent").into_iter().for_each(|content| gather(content, None, 0, &mut values));
        let blocks = result.items("content").into_iter().chain(result.items("contents"));
        for text in blocks.filter_map(|block| block.get("text")?.string()) {
            Json::parse(&text).into_iter().for_each(|json| gather(json, None, 0, &mut values));
        }
    }
    values
}

/// The items of a list stand under the list's name.
fn gather(value: Json<'_>, name: Option<&str>, depth: usize, values: &mut EarlierValues) {
    if depth > DEEPEST || name.is_some_and(is_secret_name) {
        return;
    }
    if !matches!(value.kind(), JsonKind::String | JsonKind::Number) {
        for (key, child) in value.children() {
            gather(child, key.map(Json::plain).as_deref().or(name), depth + 1, values);
        }
        return;
    }
    let is_worth_offering = value.text().len() <= LONGEST_VALUE && value.text() != "\"\"";
    if let Some(name) =
        name.filter(|name| is_worth_offering && (values.len() < MOST_NAMES || values.contains_key(*name)))
    {
        let known = values.entry(name.into()).or_default();
        if known.len() < MOST_VALUES_A_NAME && known.iter().all(|text| text != value.text()) {
            known.push(value.text().into());
        }
    }
}

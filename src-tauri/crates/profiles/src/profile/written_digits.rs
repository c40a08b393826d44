//! The numbers in a hand-edited `profiles.json` keep their digits, which serde alone would turn from 1.10 into 1.1.

use merak_wire::Json;
use merak_wire::json::{JsonKind, quote};

/// The file's text with quotes around each number that stands for text: an argument, a variable or a header.
pub(super) fn quote_numbers(text: &str) -> String {
    let Some(servers) = Json::parse(text).ok().and_then(|file| file.get("mcpServers")) else { return text.into() };
    let settings = servers.children().flat_map(|(_, server)| server.members().0);
    let texts = settings.filter(|(key, _)| matches!(key.as_str(), "args" | "env" | "headers"));
    let numbers = texts.flat_map(|(_, list)| list.children()).filter(|(_, value)| value.kind() == JsonKind::Number);
    replaced(text, numbers.map(|(_, number)| (number, quote(number.text()))))
}

/// `new` with each number as `old` wrote it, where its value is still the same.
pub(super) fn restore_numbers(old: &str, new: &str) -> String {
    let mut numbers = Vec::new();
    if let (Ok(old), Ok(new)) = (Json::parse(old), Json::parse(new)) {
        collect_same_numbers(old, new, &mut numbers);
    }
    replaced(new, numbers)
}

fn collect_same_numbers<'a>(old: Json<'_>, new: Json<'a>, numbers: &mut Vec<(Json<'a>, String)>) {
    // Reading may have been off in the last bit.
    if old.number().zip(new.number()).is_some_and(|(old, new)| (old - new).abs() <= old.abs() * f64::EPSILON) {
        numbers.push((new, old.text().into()));
    }
    let in_order: Vec<_> = old.children().map(|(_, value)| value).collect();
    let by_key: std::collections::HashMap<_, _> = old.members().0.into_iter().collect();
    for (index, (key, value)) in new.children().enumerate() {
        // A renamed server keeps its place.
        if let Some(&before) = key.and_then(|key| by_key.get(&key.plain())).or(in_order.get(index)) {
            collect_same_numbers(before, value, numbers);
        }
    }
}

/// The values are slices of `text`, in order.
fn replaced<'a>(text: &'a str, replacements: impl IntoIterator<Item = (Json<'a>, String)>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (value, replacement) in replacements {
        let start = value.offset_in(text);
        result.extend([&text[copied..start], &replacement]);
        copied = start + value.text().len();
    }
    result + &text[copied..]
}

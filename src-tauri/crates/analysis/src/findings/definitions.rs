//! Which of a schema's `$defs` it uses.

use std::collections::{HashMap, HashSet};

use merak_wire::Json;
use merak_wire::json::{JsonBuf, quote};

const TABLES: [&str; 2] = ["$defs", "definitions"];
/// With these, a reference can reach a definition by another way than its name.
const OTHER_WAYS: [&str; 4] = ["\"$anchor\"", "\"$dynamicRef\"", "\"$recursiveRef\"", "\"$dynamicAnchor\""];

/// The schema without the definitions that nothing in it refers to. `None` if it has none, or that cannot be told.
pub fn without_unused(schema: Json<'_>) -> Option<JsonBuf> {
    let (tables, rest): (Vec<_>, Vec<_>) =
        schema.members().0.into_iter().partition(|(key, _)| TABLES.contains(&key.as_str()));
    if tables.is_empty() || OTHER_WAYS.iter().any(|keyword| schema.text().contains(keyword)) {
        return None;
    }
    let mut unused = HashMap::new();
    for (table, entries) in &tables {
        unused.extend(entries.members().0.into_iter().map(|(name, definition)| ((table.clone(), name), definition)));
    }
    let mut reached: Vec<_> = rest.iter().map(|(key, value)| (key == "$ref", *value)).collect();
    while let Some((is_reference, part)) = reached.pop() {
        for target in if is_reference { vec![part.string()?] } else { references(part) } {
            let pointer = percent_encoding::percent_decode_str(target.strip_prefix('#')?).decode_utf8_lossy();
            let mut steps = pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"));
            reached
                .extend(steps.next().zip(steps.next()).and_then(|key| unused.remove(&key)).map(|used| (false, used)));
        }
    }
    let unused: HashSet<_> = unused.into_keys().collect();
    let mut members: Vec<_> = rest.iter().map(|(key, value)| format!("{}:{value}", quote(key))).collect();
    for (table, entries) in tables {
        let used = entries.members().0.into_iter().filter(|(name, _)| !unused.contains(&(table.clone(), name.clone())));
        let used: Vec<_> = used.map(|(name, definition)| format!("{}:{definition}", quote(&name))).collect();
        members.extend((!used.is_empty()).then(|| format!("{}:{{{}}}", quote(&table), used.join(","))));
    }
    Json::leading(&format!("{{{}}}", members.join(","))).filter(|_| !unused.is_empty()).map(Json::to_buf)
}

/// Every `$ref` in a value, even one in an example: a definition in doubt counts as used.
fn references(value: Json<'_>) -> Vec<String> {
    let tokens: Vec<_> = value.tokens().collect();
    let targets = tokens.windows(3).filter(|tokens| tokens[0] == "\"$ref\"" && tokens[1] == ":");
    targets.filter_map(|tokens| Json::leading(tokens[2])?.string()).collect()
}

//! Where two JSON values differ. Key order does not count, and a masked secret stands for any text.

use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};
use merak_wire::mask::markers;
use merak_wire::text::clip;
use serde::Serialize;

pub(super) const TRACING_KEYS: [&str; 3] = ["traceparent", "tracestate", "baggage"];
const MOST_DIFFERENCES: usize = 50;
const SHOWN_CHARACTERS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub path: String,
    /// JSON text, cut short. Absent where that side has no such value.
    pub recorded: Option<String>,
    pub live: Option<String>,
}

/// A reply without its envelope, and without what one era adds to every result.
pub fn substance(reply: Json<'_>) -> JsonBuf {
    const OF_THE_ERA: [&str; 4] = ["_meta", "resultType", "ttlMs", "cacheScope"];
    let Some(result) = reply.get("result") else {
        return Object::new().with("error", reply.get("error").unwrap_or(Json::EMPTY_OBJECT)).build();
    };
    let kept = result.members().0.into_iter().filter(|(key, _)| !OF_THE_ERA.contains(&key.as_str()));
    kept.fold(Object::new(), |all, (key, value)| all.with(&key, value)).build()
}

/// With the result's own `_meta`, which may be all that an app shows. The protocol's part of that differs by era and call.
pub fn substance_with_meta(reply: Json<'_>) -> JsonBuf {
    let is_own = |key: &str| !key.starts_with("io.modelcontextprotocol/") && !TRACING_KEYS.contains(&key);
    let members = reply.at(&["result", "_meta"]).map(Json::members).unwrap_or_default().0;
    let own = members
        .into_iter()
        .filter(|(key, _)| is_own(key))
        .fold(Object::new(), |all, (key, value)| all.with(&key, value));
    let substance = substance(reply);
    if own.is_empty() { substance } else { Object::of(substance.json()).with("_meta", own.build().json()).build() }
}

pub fn differences(recorded: Json<'_>, live: Json<'_>) -> Vec<Difference> {
    masked_differences(recorded, live, &str::to_owned)
}

/// What a difference quotes goes through `mask` before it is cut, since half a secret is no longer recognised.
pub(super) fn masked_differences(recorded: Json<'_>, live: Json<'_>, mask: Mask<'_>) -> Vec<Difference> {
    let mut found = Vec::new();
    compare("$", Some(recorded), Some(live), mask, &mut found);
    found
}

type Mask<'a> = &'a dyn Fn(&str) -> String;

fn compare(
    path: &str,
    recorded: Option<Json<'_>>,
    live: Option<Json<'_>>,
    mask: Mask<'_>,
    found: &mut Vec<Difference>,
) {
    if recorded == live || found.len() == MOST_DIFFERENCES {
        return;
    }
    match recorded.zip(live).filter(|(old, new)| old.kind() == new.kind()).map(|(old, new)| (old.kind(), old, new)) {
        Some((JsonKind::Object, old, new)) => {
            let [old, new] =
                [old, new].map(|object| object.members().0.into_iter().collect::<indexmap::IndexMap<_, _>>());
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                let (old, new) = (old.get(key).copied(), new.get(key).copied());
                if old != new {
                    compare(&format!("{path}.{}", clip(&mask(key), 60)), old, new, mask, found);
                }
            }
        }
        Some((JsonKind::Array, old, new)) => {
            let (old, new) = (old.items(), new.items());
            for index in 0..old.len().max(new.len()) {
                compare(&format!("{path}[{index}]"), old.get(index).copied(), new.get(index).copied(), mask, found);
            }
        }
        Some((JsonKind::String, old, new)) if fits(&old.plain(), &new.plain()) => {}
        None if recorded.is_some_and(is_masked) && live.is_some_and(|new| new.kind() == JsonKind::Number) => {}
        Some((JsonKind::Number, old, new)) if trim_zeros(old.text()) == trim_zeros(new.text()) => {}
        _ => {
            let [recorded, live] = [recorded, live].map(|side| side.map(|value| mask(value.text())));
            let shared = recorded.as_ref().zip(live.as_ref()).map_or(0, |(old, new)| shared_start(old, new));
            let lead = if shared > 0 { "…" } else { "" };
            let shown = |text: String| format!("{lead}{}", clip(&text[shared..], SHOWN_CHARACTERS));
            found.push(Difference { path: path.into(), recorded: recorded.map(shown), live: live.map(shown) });
        }
    }
}

/// How much of two long texts can be skipped, so that what is shown includes the place where they part.
fn shared_start(old: &str, new: &str) -> usize {
    let equal = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    if equal < SHOWN_CHARACTERS / 2 { 0 } else { old.floor_char_boundary(equal - SHOWN_CHARACTERS / 4) }
}

/// One client writes 2.0 where another writes 2.
pub(super) fn trim_zeros(number: &str) -> &str {
    let is_plain_fraction = number.contains('.') && !number.contains(['e', 'E']);
    if is_plain_fraction { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// Whether a value is a string that holds a masked secret.
pub(super) fn is_masked(value: Json<'_>) -> bool {
    value.kind() == JsonKind::String && !markers(value.text()).is_empty()
}

/// Whether `live` is `recorded`, with any text in place of its markers.
pub fn fits(recorded: &str, live: &str) -> bool {
    let mut parts = recorded.split("[masked:");
    let Some(mut rest) = live.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let fixed: Vec<_> = parts.map(|part| part.split_once(']').map_or(part, |(_, after)| after)).collect();
    let Some((last, middle)) = fixed.split_last() else { return rest.is_empty() };
    for part in middle {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}
